import type { Json, JsonObject } from "../../base/json.js";
import { SchemaView } from "../../expr/schema.js";
import type { Operation } from "../../upstream/openapi/operations.js";
import { mapText, member, quoted } from "../init/spelling.js";
import { paramsOf, typesOf } from "../init/tool.js";
import { isSameForm, storedName, VERSION_FIELD } from "./fields.js";
import { fieldLike, plain } from "./shapes.js";
import { template, variablesOf, type Write } from "./write.js";

/** An undo by an operation that needs nothing but its path, such as a DELETE. */
export function undoBy(operation: Operation | undefined, keys: readonly string[], when?: string): JsonObject[] {
  if (!operation || operation.parameters.some((each) => each.required && each.in !== "path")) return [];
  if (operation.body?.required || (operation.body && operation.method === "DELETE")) return [];
  return [{ ...(when && { when }), tool: operation.tool.name, args: pathArguments(operation, keys) }];
}

/** A record's id may be a number where the path takes text, since a name would do there too. */
export function asKeyOf(operation: Operation | undefined, id: string): string {
  const variable = operation && variablesOf(operation).at(-1);
  const types = variable ? typesOf(SchemaView.of(operation.tool.inputSchema).field(variable.argument)) : [];
  return types.join() === "string" ? `string(${id})` : id;
}

/** The same operation with the old values. It does not apply to a call that sent a field which cannot be put back. */
export function undoUpdate(write: Write, record: SchemaView, nameField: string | undefined): JsonObject[] {
  const { operation, route, keys, sent, routes } = write;
  const removal = operation.method === "PATCH" ? [] : undoBy(routes.find("DELETE", route), keys, "before == null");
  const params = paramsOf(sent.view);
  const versions = params.flatMap(({ name }) => {
    const stored = VERSION_FIELD.test(plain(name)) ? fieldLike(record, name) : undefined;
    return stored === undefined ? [] : [[name, member("after", stored)] as const];
  });
  const restorable = params.filter(({ name, view }) => {
    const stored = storedName(name, sent, record);
    const shown = stored !== undefined && plain(stored) === plain(name) && record.field(stored);
    return view && shown && isSameForm(view, shown);
  });
  const lost = params.filter((each) => !restorable.includes(each) && !versions.some(([name]) => name === each.name));
  if (restorable.length === 0 || lost.some(({ required }) => required)) return removal;

  const when = [
    operation.method !== "PATCH" && "before != null",
    lost.length > 0 && `sends_none(${sent.at}, ${quoted(lost.map(({ name }) => name))})`,
    nameField !== undefined && `${member("before", nameField)} == ${member("after", nameField)}`,
  ].filter(Boolean);
  const parts = [
    `old_values(${sent.at}, before)`,
    // A PUT also resets what it leaves out.
    ...(operation.method === "PUT" ? [`fields_of(before, ${quoted(restorable.map(({ name }) => name))})`] : []),
    ...(versions.length > 0 ? [mapText(versions)] : []),
  ];
  const fields = template(parts.length > 1 ? `merge([${parts.join(", ")}])` : parts.join(""));
  const body: Json = sent.wrapper === undefined ? fields : { [sent.wrapper]: fields };
  const carried = operation.parameters
    .filter((each) => each.in === "query" || each.required)
    .map(({ argument }) => [argument, template(member("args", argument))] as const);
  const args = { ...Object.fromEntries(carried), body };
  return [{ ...(when.length > 0 && { when: when.join(" && ") }), tool: operation.tool.name, args }, ...removal];
}

function pathArguments(operation: Operation, keys: readonly string[]): JsonObject {
  return Object.fromEntries(variablesOf(operation).map(({ argument }, at) => [argument, template(keys[at] ?? "null")]));
}
