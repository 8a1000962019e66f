import type { Ajv, FuncKeywordDefinition } from "ajv";

const TIME = String.raw`(?:[01]\d|2[0-3]):[0-5]\d(?::(?:[0-5]\d|60)(?:[.,]\d+)?)?(?:Z|[+-]\d\d(?::?\d\d)?)?`;
const TIME_OF_DAY = new RegExp(`^${TIME}$`, "i");

/** Replaces the formats that Ajv holds to their RFC, and that zod, pydantic and Jackson read more freely. */
export function relaxFormats(ajv: Ajv): void {
  const date = ajv.compile({ type: "string", format: "date" });
  const formats: Record<string, (text: string) => boolean> = {
    uri: (text) => URL.canParse(text),
    url: (text) => URL.canParse(text),
    "uri-reference": (text) => URL.canParse(text, "https://example.com"),
    email: (text) => /^[^@\s]+@[^@\s]+$/.test(text),
    uuid: (text) => /^(?:urn:uuid:)?[\da-f]{32}$/i.test(text.replaceAll("-", "")),
    time: (text) => TIME_OF_DAY.test(text),
    "date-time": (text) => date(text.slice(0, 10)) && /[T ]/i.test(text.charAt(10)) && TIME_OF_DAY.test(text.slice(11)),
    duration: (text) => /^[+-]?P[\d.,YMWDTHS-]+$/i.test(text),
  };
  for (const [name, validate] of Object.entries(formats)) {
    const strict = ajv.formats[name];
    const compare = typeof strict === "object" && "compare" in strict ? strict.compare : undefined;
    ajv.addFormat(name, { validate, compare: compare as (a: string, b: string) => number | undefined });
  }
}

/** Ajv divides doubles and wants an integer, which 19.99 / 0.01 is not. */
export const MULTIPLE_OF: FuncKeywordDefinition = {
  keyword: "multipleOf",
  type: "number",
  errors: false,
  error: { message: ({ schema }) => `must be multiple of ${String(schema)}` },
  validate(step: number, value: number): boolean {
    if (Number.isInteger(step)) return value % step === 0;
    const steps = value / step;
    return Math.abs(steps - Math.round(steps)) <= 2 * Number.EPSILON * Math.abs(steps);
  },
};
