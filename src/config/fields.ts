import { z } from "zod";
import { DURATION_PATTERN, parseDuration } from "../base/duration.js";
import type { Json } from "../base/json.js";

const SIZE_PATTERN = /^(\d+(?:\.\d+)?) ?(?:([KkMmGg])i?)?[Bb]?$/;

export const text = z.string().min(1);

export const count = z.number().int().min(1);

/** Any data. It was parsed from YAML or JSON, so there is nothing to check. */
export const data = z.unknown() as z.ZodType<Json>;

export const dataMap = z.record(z.string(), data);

/** CEL as a string, or JSON Logic as a map. */
export const expression = z.union([text, dataMap]);

/** In milliseconds. */
export const duration = z
  .string()
  .regex(new RegExp(`^0$|${DURATION_PATTERN.source}`), "must be a duration; write it like 250ms, 30s, 10m, 24h or 7d")
  .transform((value) => parseDuration(value) ?? 0);

export const positiveDuration = duration.refine((ms) => ms > 0, "must be longer than zero");

/** In bytes. A KB is 1,024 of them. */
export const size = z
  .union([count, z.string().regex(SIZE_PATTERN, "must be a size; write it like 512KB or 32MB")])
  .transform((value) => {
    const [, amount, unit = " "] = SIZE_PATTERN.exec(String(value)) ?? [];
    return Math.round(Number(amount) * 1024 ** " KMG".indexOf(unit.toUpperCase()));
  })
  .refine((bytes) => bytes > 0, "must be more than zero");

/** One entry of a list of names. `a, b` with no brackets is a single string to YAML, and would match nothing. */
export const name = text.regex(/^[^,]*$/, "holds a comma; write a list as [a, b]");

export const toolPattern = text.regex(/^[^,\s]*$/, "holds a comma or a space; write a list as [a, b]");

/** A list, or a lone value that stands for a list of one. */
export function list<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.union([z.array(item), item]).transform((value) => (Array.isArray(value) ? value : [value]));
}

export function filledList<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return list(item).refine((items) => items.length > 0, "must not be empty");
}

/** A list that may be left out, or left with nothing under its key. */
export function listSection<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return list(item)
    .nullish()
    .transform((items) => items ?? []);
}

/** A map that may be left out, or left with nothing under its key. */
export function mapSection<T>(key: z.ZodString, value: z.ZodType<T>): z.ZodType<Record<string, T>> {
  return z
    .record(key, value)
    .nullish()
    .transform((entries) => entries ?? {});
}

/** Settings that all have defaults, under a key that may be left out or left empty. */
export function group<Shape extends z.ZodRawShape>(shape: Shape) {
  const settings = z.strictObject(shape);
  return settings.nullish().transform((value) => value ?? settings.parse({}));
}

/** `name`, or `name(a, b)`. */
export const signature = z
  .string()
  .regex(
    /^[A-Za-z_]\w*\s*(\(\s*([A-Za-z_]\w*\s*(,\s*[A-Za-z_]\w*\s*)*)?\))?$/,
    "cannot be used in an expression; write it like open_tickets or ticket(id), in letters, digits and _",
  );

export const lets = mapSection(signature, expression).describe(
  "Named values, computed only when needed. With parameters, as in is_open(t), a function.",
);
