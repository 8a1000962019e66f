import type { JsonObject } from "../../base/json.js";
import type { Pairing } from "./pairing.js";
import { wordsOf } from "./tool.js";

// A server chooses the names below. They reach an expression only as plain words or as quoted text.

const CEL_WORDS =
  /^(as|break|const|continue|else|false|for|function|if|import|in|let|loop|package|namespace|null|return|true|var|void|while|result|now|today|list|map|string|int|type)$/;

export function arg(name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) && !CEL_WORDS.test(name) ? `args.${name}` : `args[${JSON.stringify(name)}]`;
}

export function quoted(texts: readonly string[]): string {
  return `[${texts.map((text) => JSON.stringify(text)).join(", ")}]`;
}

function identifier(name: string): string {
  const plain = wordsOf(name).join("_");
  return /^[a-z]/.test(plain) && !CEL_WORDS.test(plain) ? plain : `the_${plain}`;
}

/** The `let` that finds the id of the record that a write made, if the look-up needs it. */
export function newIdOf({ reader: { noun }, bindings }: Pairing): [name: string, body: string] | undefined {
  const param = bindings.find(({ from }) => !from)?.param;
  if (!param) return undefined;
  const sort = param.words.at(-1) ?? "id";
  const names = quoted([...new Set([param.name, `${noun.at(-1)}_${sort}`, sort])]);
  return [identifier(`new ${noun.join(" ")} ${sort}`), `field_of(${recordIn(noun)}, ${names})`];
}

function recordIn(noun: readonly string[]): string {
  return `record_in(result, ${quoted([...new Set([noun.join("_"), noun.at(-1) ?? ""])])})`;
}

export function callOf(pairing: Pairing): string {
  const values = pairing.params.map((param) => {
    const binding = pairing.bindings.find((each) => each.param === param);
    if (!binding) return "null";
    const { from } = binding;
    const value = from ? arg(from.name) : newIdOf(pairing)?.[0];
    const [type, other] = param.types;
    if (other !== undefined || (from && (!from.required || from.types.join() === type))) return value;
    return type === "string" ? `string(${value})` : type === "integer" || type === "number" ? `int(${value})` : value;
  });
  return `${identifier(pairing.reader.name)}(${values.join(", ")})`;
}

export function lookupOf({ reader, params }: Pairing): [signature: string, lookup: JsonObject] {
  const names = params.map(({ name }) => [name, identifier(name)] as const);
  const args = params.every(({ required }) => required)
    ? Object.fromEntries(names.map(([name, variable]) => [name, `\${${variable}}`]))
    : `\${without_nulls({${names.map(([name, variable]) => `${JSON.stringify(name)}: ${variable}`).join(", ")}})}`;
  const select = reader.kind === "list" ? "items_in(result)" : recordIn(reader.noun);
  const signature = `${identifier(reader.name)}(${names.map(([, variable]) => variable).join(", ")})`;
  return [
    signature,
    {
      tool: reader.name,
      ...(names.length > 0 && { args }),
      select,
      ...(reader.kind === "list" && { truncated: "false" }),
    },
  ];
}
