import { SchemaView } from "../../expr/schema.js";
import { isId, type Pairing } from "./pairing.js";
import { type Param, type Tool, typesOf } from "./tool.js";

/** An argument, and the field of the record that should hold its value afterwards. */
export type Field = { name: string; param: Param };

export const WRAPPERS = ["data", "result", "item", "record"];

/** Arguments that steer a call, and are not stored as they came. */
const STEERING =
  /^(dry|force|include|notify|send|skip|should|allow|create|remove|delete|add|return|full|confirm|auto|initialize|with|previous|last|expected|commit|in_reply|resolve|old|new)_|(^|_)(type|mode|format|method|event|encoding|password|secret|token|version|path|slug|at|option)$|^(force|notify|after|before|position|ref|sha|query|sql|patch|reason|verbose|overwrite|append|recursive)$/;

/** These go in as a name, and come back as an object or an id. */
const REFERENCE = /(^|_)(assignee|owner|user|author|milestone|project|team|parent|cycle|group|namespace|branch|level)$/;

const RELATIVE = /\b(increment|decrement|delta|append|prepend|to add|adjust)/i;

export const isScalar = (types: string[]): boolean =>
  types.length > 0 && !types.some((type) => /array|object/.test(type));

/** The arguments that the paired read can be expected to give back unchanged. */
export function fieldsOf(writer: Tool, { reader, bindings }: Pairing): Field[] {
  const record = recordSchema(reader);
  return writer.params.flatMap((param) => {
    const isRenamed = param.required && /^new_(?!name$|path$|id$|key$|slug$)/.test(param.name);
    const name = isRenamed ? param.name.slice("new_".length) : param.name;
    const spelt = param.words.slice(isRenamed ? 1 : 0).join("_");
    const isBound = bindings.some(({ from }) => from === param);
    if (isBound || !isScalar(param.types) || STEERING.test(spelt) || RELATIVE.test(param.description)) return [];
    if (record) return record.fieldNames.includes(name) && isScalar(typesOf(record.field(name))) ? { name, param } : [];
    const isTheSubject = writer.noun.slice(-2).join("_") === spelt;
    return isId(param) || (REFERENCE.test(spelt) && !isTheSubject) ? [] : { name, param };
  });
}

/** An argument that holds the record's fields as a map, as in update_item(id, fields). */
export function payloadOf({ params, noun }: Tool): Param | undefined {
  const names = [noun.at(-1), "fields", "updates", "changes", "values", "attributes", ...WRAPPERS];
  return params.find(({ name, types, required }) => required && types.join() === "object" && names.includes(name));
}

/** What the read tool's output schema says of one record, if it lists its fields. */
export function recordSchema({ definition, kind, noun }: Tool): SchemaView | undefined {
  const root = SchemaView.of(definition.outputSchema);
  const inner = (names: string[], type: string): SchemaView | undefined =>
    names.map((name) => root.field(name)).find((view) => typesOf(view).includes(type));
  const view =
    kind === "list" ? inner(root.fieldNames, "array")?.item() : (inner([...noun, ...WRAPPERS], "object") ?? root);
  return view?.fieldNames.length ? view : undefined;
}
