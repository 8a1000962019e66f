import type { Json, JsonObject } from "../../base/json.js";
import { SchemaView } from "../../expr/schema.js";
import type { Operation } from "../../upstream/openapi/operations.js";
import type { Parameter } from "../../upstream/openapi/parameters.js";
import { identifier, member } from "../init/spelling.js";
import { nounOf, type Routes } from "./routes.js";
import { fieldLike, itemsIn, plain, recordIn } from "./shapes.js";

/** A way to read a record or a list: its schema, and the expression that reads it for these path variables. */
export interface Reader {
  operation: Operation;
  view: SchemaView;
  call(keys: readonly string[]): string;
}

export interface ListReader extends Reader {
  /** For a list that comes in pages: the condition under which its first page is all of it, with room for one more. */
  isWhole(keys: readonly string[]): string | undefined;
}

const PAGE_SIZE = /^(?:limit|perpage|pagesize|pagelimit|max(?:results|items)?|top|size|count)$/;
const PAGE = /^(?:page(?:number|token)?|offset|skip|start(?:at|ingafter)?|cursor|after|continue|marker|nexttoken)$/;
const ASKED_PAGE_SIZE = 50;
/** Servers cap a page below what is asked for, and choose its size if nothing is, but seldom below these. */
const SURE_PAGE_SIZE = { asked: 25, unasked: 10 };
const DELETED_FLAGS = ["deleted", "is_deleted"];

/** The lookups of one adapter. Only those that a check calls are written. */
export class Lookups {
  readonly sections = new Map<string, JsonObject>();
  private readonly names = new Map<string, string>();

  constructor(private readonly routes: Routes) {}

  record(route: readonly string[], writer: Operation): Reader | undefined {
    const operation = this.routes.find("GET", route);
    const given = operation && sharedArguments(operation, writer, this.routes.body(writer), true);
    if (!operation || !given) return undefined;
    const { wrapper, view } = recordIn(this.routes.answer(operation), nounOf(operation));
    const record = wrapper === undefined ? "result" : member("result", wrapper);
    const flag = DELETED_FLAGS.map((name) => fieldLike(view, name)).find((name) => name !== undefined);
    const select = flag ? `default(${member(record, flag)}, false) == true ? null : ${record}` : record;
    // A list inside a record may be cut off without the record being so.
    const lookup = { ...(select !== "result" && { select }), truncated: "false" };
    return { operation, view, call: (keys) => this.call(operation, "record", keys, given, lookup) };
  }

  list(route: readonly string[], writer: Operation): ListReader | undefined {
    const operation = this.routes.find("GET", route);
    const given = operation && sharedArguments(operation, writer, this.routes.body(writer), false);
    const items = operation && itemsIn(this.routes.answer(operation), nounOf(operation));
    if (!operation || !given || !items) return undefined;
    const query = operation.parameters.filter((each) => each.in === "query");
    const sizer = query.find(({ name }) => PAGE_SIZE.test(plain(name)));
    const limits = (sizer ? schemaOf(operation, sizer).parts : []).map(({ maximum }) => maximum);
    const size = Math.min(ASKED_PAGE_SIZE, ...limits.filter((limit) => typeof limit === "number"));
    if (sizer) given.fixed[sizer.argument] = size;
    for (const each of query) if (hidesSome(each, schemaOf(operation, each))) given.fixed[each.argument] = "all";

    const isPaged = sizer !== undefined || query.some(({ name }) => PAGE.test(plain(name)));
    const list = items.wrapper === undefined ? "result" : member("result", items.wrapper);
    const whole = `default(${list}, [])`;
    const lookup: JsonObject = isPaged
      ? { select: `has_more ? null : ${whole}`, truncated: "false" }
      : { select: whole };
    const call = (keys: readonly string[]): string => this.call(operation, "list", keys, given, lookup);
    const sure = sizer ? Math.min(size, SURE_PAGE_SIZE.asked) : SURE_PAGE_SIZE.unasked;
    return {
      operation,
      view: items.view,
      call,
      isWhole: (keys) => (isPaged ? `fewer_than(${sure}, ${call(keys)})` : undefined),
    };
  }

  private call(operation: Operation, form: string, keys: readonly string[], given: Given, rest: JsonObject): string {
    const variables = operation.parameters.filter((each) => each.in === "path").map(({ argument }) => argument);
    const args = [...variables, ...given.passed.keys()];
    const params = args.map(identifier).map((name, at, all) => (all.indexOf(name) < at ? `${name}_${at}` : name));
    const identity = JSON.stringify([operation.tool.name, form, args]);
    let name = this.names.get(identity);
    if (name === undefined) {
      // A name of one word could be a built-in function's.
      const stem = identifier(operation.tool.name).replace(/^[^_]*$/, "read_$&");
      const taken = new Set(this.names.values());
      name = stem;
      for (let n = 2; taken.has(name); n++) name = `${stem}_${n}`;
      this.names.set(identity, name);
      const values = { ...Object.fromEntries(args.map((arg, at) => [arg, `\${${params[at]}}`])), ...given.fixed };
      const lookup = { tool: operation.tool.name, ...(Object.keys(values).length > 0 && { args: values }), ...rest };
      this.sections.set(`${name}(${params.join(", ")})`, lookup);
    }
    return `${name}(${[...keys.slice(0, variables.length), ...given.passed.values()].join(", ")})`;
  }
}

/** A read's arguments beside its path: those that come from the write, and constants. */
type Given = { passed: Map<string, string>; fixed: JsonObject };

/** Undefined if the read needs an argument that the write does not give. */
function sharedArguments(
  reader: Operation,
  writer: Operation,
  body: SchemaView,
  optionalToo: boolean,
): Given | undefined {
  const given: Given = { passed: new Map(), fixed: {} };
  for (const wanted of reader.parameters) {
    if (wanted.in === "path" || !(wanted.required || (optionalToo && wanted.in === "query"))) continue;
    const same = writer.parameters.find(({ name, in: place }) => name === wanted.name && place === wanted.in);
    // What is written to a branch is read at that ref.
    const branches =
      wanted.name === "ref" ? ["new_branch", "branch"].filter((name) => body.fieldNames.includes(name)) : [];
    const constant = onlyValueOf(schemaOf(reader, wanted));
    if (same) given.passed.set(wanted.argument, member("args", same.argument));
    else if (branches.length > 0) {
      const values = branches.map((name) => member("args.body", name));
      given.passed.set(wanted.argument, values.length > 1 ? `default(${values.join(", ")})` : values.join(""));
    } else if (wanted.required && constant === undefined) return undefined;
    else if (wanted.required) given.fixed[wanted.argument] = constant ?? null;
  }
  return given;
}

function schemaOf({ tool }: Operation, { argument }: Parameter): SchemaView {
  return SchemaView.of(tool.inputSchema).field(argument) ?? SchemaView.of();
}

function onlyValueOf(view: SchemaView): Json | undefined {
  const choices = view.parts.flatMap((part) => part.enum ?? part.const ?? []);
  return view.default ?? (choices.length === 1 ? choices[0] : undefined);
}

/** As in `state`, which lists only what is open unless it is "all". */
function hidesSome({ name, description }: Parameter, view: SchemaView): boolean {
  const choices = view.parts.flatMap((part) => part.enum ?? []);
  const isState = /^(?:state|status)$/i.test(name);
  if (choices.length === 0) return isState && /[,"'`] ?all\b|\b(?:and|or) all\b/.test(description);
  return choices.includes("all") && view.default !== "all" && (isState || view.default !== undefined);
}
