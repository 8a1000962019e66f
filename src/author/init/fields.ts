import { SchemaView } from "../../expr/schema.js";
import { FIELD_MAPS, WRAPPERS } from "../../expr/shapes.js";
import { isBound, type Pairing } from "./pairing.js";
import { type Param, type Tool, typesOf } from "./tool.js";

/** An argument, and the field of the record that should hold its value afterwards. */
export type Field = { name: string; param: Param };

/** Arguments that steer a call, and are not stored as they came. */
const STEERING =
  /^(dry|force|include|notify|send|skip|should|allow|create|remove|delete|add|return|full|confirm|auto|initialize|with|previous|last|expected|commit|in_reply|resolve|old|new)_|(^|_)(mode|format|method|action|operation|event|encoding|password|secret|token|version|path|slug|option)$|^(force|notify|after|before|position|ref|sha|query|sql|patch|reason|verbose|overwrite|append|recursive)$/;

/** These steer even where the record has a field of the name. */
const PRECONDITION = /(^|_)(version|sha|ref|path|encoding|format|password|secret|token)$/;

const SECRET = /password|secret|token/i;

const RELATIVE = /\b(increment|decrement|delta|append|prepend|to add|adjust)/i;

export const isScalar = (types: string[]): boolean =>
  types.length > 0 && !types.some((type) => /array|object/.test(type));

export const isStored = ({ name, description }: Param): boolean => !SECRET.test(name) && !RELATIVE.test(description);

/** In a batch, what stands beside the list is about the call and not about an item. */
const ownParams = ({ params, batch }: Tool): Param[] => params.filter(({ place }) => !batch || place);

/** The arguments that the paired read can be expected to give back unchanged. */
export function fieldsOf(writer: Tool, pairing: Pairing): Field[] {
  const { reader, bindings } = pairing;
  const record = recordSchema(reader);
  const isReadBy = (field: string): boolean => bindings.some(({ param }) => param.words.at(-1) === field);
  return ownParams(writer).flatMap((param) => {
    const plain = param.name.replace(/^new(?:_(.)|([A-Z]))/, (_, a?: string, b?: string) =>
      (a ?? b ?? "").toLowerCase(),
    );
    const isRenamed = plain !== param.name && !isReadBy(plain);
    const name = isRenamed ? plain : param.name;
    const spelt = param.words.slice(isRenamed ? 1 : 0).join("_");
    const isDeclared = record?.fieldNames.includes(name) === true;
    const steers = isDeclared ? !param.place && PRECONDITION.test(spelt) : STEERING.test(spelt);
    if (isBound(pairing, param) || steers || !isStored(param) || param.place === "item") return [];
    return record && !isDeclared ? [] : { name, param };
  });
}

/** An argument that holds the record's fields as a map, as in update_item(id, fields). */
export function payloadOf(writer: Tool): Param | undefined {
  const names = [writer.noun.at(-1), "updates", "changes", "values", ...FIELD_MAPS, ...WRAPPERS];
  return ownParams(writer).find(
    ({ name, types, required }) => required && types.join() === "object" && names.includes(name),
  );
}

/** An answer with no key of its own that holds a map, or only a `result`, may keep the record in there. */
function mayWrap(root: SchemaView): boolean {
  const names = root.fieldNames;
  const holdsMap = names.some((name) => typesOf(root.field(name)).includes("object"));
  return names.join() === "result" || (holdsMap && !names.some((name) => /id$/i.test(name)));
}

/** What the read tool's output schema says of one record, if it lists its fields. */
export function recordSchema({ definition, kind, noun, part }: Tool): SchemaView | undefined {
  const root = SchemaView.of(definition.outputSchema);
  const inner = (names: string[], type: string): SchemaView | undefined =>
    names.map((name) => root.field(name)).find((view) => typesOf(view).includes(type));
  const view =
    kind === "list"
      ? inner(part ? [part] : root.fieldNames, "array")?.item()
      : (inner([...noun, ...WRAPPERS], "object") ?? (mayWrap(root) ? undefined : root));
  return view?.fieldNames.length && !FIELD_MAPS.some((name) => view.fieldNames.includes(name)) ? view : undefined;
}
