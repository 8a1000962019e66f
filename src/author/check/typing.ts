import type { JsonObject } from "../../base/json.js";
import type { Problem } from "../../base/problem.js";
import type { Rulebook } from "../../config/rulebook.js";
import { SchemaView } from "../../expr/schema.js";
import type { Names } from "../../expr/types.js";
import { ROLES } from "../../model/message.js";
import { OUTCOMES } from "../../model/receipt.js";
import type { CatalogTool } from "../../policy/catalog.js";
import { Inference, type Vars } from "./inference.js";
import { problemsFrom, type Visit } from "./notes.js";
import { ANY, constant, fromSchema, type Type } from "./type.js";

/** The rulebook with the tools that are known, and what has been noted of its expressions so far. */
export class Typing {
  private readonly visits: Visit[] = [];
  private readonly lookupTypes = new Map<string, Type>();
  private readonly standing: Vars;

  constructor(
    readonly rulebook: Rulebook,
    readonly tools: ReadonlyMap<string, CatalogTool>,
    /** The upstreams whose tools are not known. Those are not checked. */
    readonly unlisted: readonly string[],
  ) {
    const text = { type: "string" };
    const tool = unlisted.length > 0 ? text : { ...text, enum: [...tools.keys()] };
    const call = record({
      tool,
      args: {},
      outcome: { ...text, enum: [...OUTCOMES] },
      result: {},
      before: {},
      after: {},
    });
    this.standing = {
      tool: builtin(tool),
      agent: builtin(record({ id: text, roles: { type: "array", items: text } })),
      user: builtin(record({ id: text, roles: { type: "array", items: text } })),
      run: builtin(record({ id: text, subject: { type: "object" } })),
      changes: builtin({
        type: "array",
        items: record({
          table: text,
          kind: { ...text, enum: ["insert", "update", "delete"] },
          key: {},
          before: {},
          after: {},
        }),
      }),
      side_effects: builtin({ type: "object" }),
      history: builtin({ type: "array", items: call }),
      messages: builtin({
        type: "array",
        items: record({ role: { ...text, enum: [...ROLES] }, text, calls_before: { type: "integer" }, source: text }),
      }),
    };
  }

  get problems(): Problem[] {
    return problemsFrom(this.visits);
  }

  /** For the expressions of one file, as they are evaluated for a call of `tool`. */
  inference(names: Names, tool?: CatalogTool, vars: Vars = {}, visits = this.visits): Inference {
    const call = tool && { args: argumentsOf(tool), tool: { ...this.standing.tool, ...constant(tool.id) } };
    return new Inference(names, { ...this.standing, ...call, ...vars }, visits, (...at) => this.lookupType(...at));
  }

  /** For a question about an expression, whose answer must not be reported as a problem. */
  aside(names: Names, tool: CatalogTool, vars: Vars): Inference {
    return this.inference(names, tool, vars, []);
  }

  /** What a lookup gives, as far as its tool's output schema says. */
  lookupType(upstream: string, name: string): Type {
    const key = `${upstream}.${name}`;
    const adapter = this.rulebook.adapters.get(upstream);
    const lookup = adapter?.lookups.get(name);
    if (!adapter || !lookup || this.lookupTypes.has(key)) return this.lookupTypes.get(key) ?? ANY;
    // A `select` may call its own lookup.
    this.lookupTypes.set(key, ANY);
    const result = resultOf(
      lookup.source.kind === "tool" ? this.tools.get(`${upstream}.${lookup.source.tool}`) : undefined,
    );
    const vars = { ...Object.fromEntries(lookup.params.map((param) => [param, ANY])), result };
    const inference = this.inference(adapter.names, undefined, vars);
    if (lookup.truncated) inference.typeOf(lookup.truncated, true, "bool");
    if (lookup.pages) inference.typeOf(lookup.pages.next, true);
    // It is null where there is no such record, so even a constant `select` is not its value.
    const type = { ...(lookup.select ? inference.typeOf(lookup.select, true) : result), constant: undefined };
    this.lookupTypes.set(key, type);
    return type;
  }
}

export function argumentsOf({ id, definition }: CatalogTool): Type {
  return fromSchema(SchemaView.of(definition.inputSchema), { owner: id, role: "arguments" }, true);
}

export function resultOf(tool: CatalogTool | undefined): Type {
  const schema = tool?.definition.outputSchema;
  return tool && schema ? fromSchema(SchemaView.of(schema), { owner: tool.id, role: "output" }) : ANY;
}

function record(properties: JsonObject): JsonObject {
  return { type: "object", properties };
}

function builtin(schema: JsonObject): Type {
  return fromSchema(SchemaView.of(schema), { owner: "readback", role: "builtin" });
}
