import type { JsonObject } from "../../base/json.js";
import { isThread, type Pairing } from "./pairing.js";
import { type Param, type Tool, wordsOf } from "./tool.js";

// A server chooses the names below. They reach an expression only as plain words or as quoted text.

const CEL_WORDS =
  /^(as|break|const|continue|else|false|for|function|if|import|in|let|loop|package|namespace|null|return|true|var|void|while|result|now|today|list|map|string|int|type)$/;

export function member(of: string, name: string): string {
  return /^[A-Za-z_]\w*$/.test(name) && !CEL_WORDS.test(name) ? `${of}.${name}` : `${of}[${JSON.stringify(name)}]`;
}

export function arg({ name, place, required }: Param): string {
  if (place === undefined) return member("args", name);
  if (place === "item") return "item";
  return required ? member("item", name) : `field_of(item, ${quoted([name])})`;
}

export function mapText(entries: (readonly [key: string, value: string])[]): string {
  return `{${entries.map(([key, value]) => `${JSON.stringify(key)}: ${value}`).join(", ")}}`;
}

export function quoted(texts: readonly string[]): string {
  return `[${texts.map((text) => JSON.stringify(text)).join(", ")}]`;
}

export function identifier(name: string): string {
  const plain = wordsOf(name).join("_");
  return /^[a-z]/.test(plain) && !CEL_WORDS.test(plain) ? plain : `the_${plain}`;
}

/** The `let` that finds the id of the record that a write made, if the lookup needs it. */
export function newIdOf({ reader: { noun }, bindings, idNames }: Pairing): [name: string, body: string] | undefined {
  const param = bindings.find(({ from }) => !from)?.param;
  if (!param) return undefined;
  const sort = param.words.at(-1) ?? "id";
  if (idNames) return [identifier(`made ${idNames[0]}`), `field_of(${recordIn(noun)}, ${quoted(idNames)})`];
  const names = [param.name, `${noun.at(-1)}_${sort}`, sort, ...(sort === "index" ? ["number"] : [])];
  return [identifier(`new ${noun.join(" ")} ${sort}`), `field_of(${recordIn(noun)}, ${quoted([...new Set(names)])})`];
}

function recordIn(noun: readonly string[]): string {
  return `record_in(result, ${quoted([...new Set([noun.join("_"), noun.at(-1) ?? ""])])})`;
}

const lookupName = ({ name, part = "" }: Tool): string => identifier(`${name} ${part}`);

function selectOf({ kind, noun, part }: Tool): string {
  if (part !== undefined) return member("result", part);
  // With `dyn`, JSON in the middle of a file's text is not taken for the answer.
  if (kind !== "list" && noun.at(-1) === "file") return recordIn(noun).replace("result", "dyn(result)");
  if (kind !== "list") return recordIn(noun);
  return isThread(noun) ? "posts_in(items_in(result))" : "items_in(result)";
}

export function callOf(pairing: Pairing): string {
  const values = pairing.params.map((param) => {
    const binding = pairing.bindings.find((each) => each.param === param);
    if (!binding) return "null";
    const { from } = binding;
    const value = from ? arg(from) : newIdOf(pairing)?.[0];
    const [type, other] = param.types;
    if (other !== undefined || (from && (!from.required || from.types.join() === type))) return value;
    return type === "string" ? `string(${value})` : type === "integer" || type === "number" ? `int(${value})` : value;
  });
  return `${lookupName(pairing.reader)}(${values.join(", ")})`;
}

export function lookupOf({ reader, params }: Pairing): [signature: string, lookup: JsonObject] {
  const names = params.map(({ name }) => [name, identifier(name)] as const);
  const args = params.every(({ required }) => required)
    ? Object.fromEntries(names.map(([name, variable]) => [name, `\${${variable}}`]))
    : `\${without_nulls(${mapText(names)})}`;
  const signature = `${lookupName(reader)}(${names.map(([, variable]) => variable).join(", ")})`;
  return [
    signature,
    {
      tool: reader.name,
      ...(names.length > 0 && { args }),
      select: selectOf(reader),
      ...(reader.kind === "list" && { truncated: "false" }),
    },
  ];
}
