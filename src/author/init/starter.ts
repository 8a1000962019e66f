import type { Json, JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { Adapter } from "../../config/rulebook.js";
import { SchemaView } from "../../expr/schema.js";
import type { Effect } from "../../model/receipt.js";
import { compileValidator } from "../../policy/validator.js";
import { typesOf } from "./tool.js";
import { yamlText } from "./yaml-text.js";

export type Described = {
  adapter: Adapter;
  /** Without those that the client had turned off. */
  tools: readonly ToolDefinition[];
  /** If so, the policy names each tool that it allows. */
  isFiltered: boolean;
};

const LIMIT = "runaway-writes";
const WRITES_AN_HOUR = 200;

/** In a policy, any other name would be a pattern. */
const PLAIN_NAME = /^[^*]+$/;

const EXAMPLES: Record<string, Json> = { integer: 1, number: 1, boolean: false, array: [], object: {} };

export function starterPolicy(upstreams: readonly Described[]): string {
  const writes = upstreams.flatMap(({ adapter, tools }) =>
    [...adapter.tools]
      .filter(([name]) => tools.some((tool) => tool.name === name))
      .filter(([name, entries]) => PLAIN_NAME.test(name) && entries.some(({ effect }) => effect === "write"))
      .map(([name]) => `${adapter.upstream}.${name}`),
  );
  const irreversible = upstreams.flatMap(({ adapter, tools }) =>
    tools
      .filter(
        ({ name }) =>
          PLAIN_NAME.test(name) && (adapter.tools.get(name) ?? []).every(({ effect }) => effect === "irreversible"),
      )
      .map(({ name }) => `${adapter.upstream}.${name}`),
  );
  const confirm = {
    id: "ask-me-first",
    tools: irreversible,
    then: "confirm",
    unless: "auto_approve",
    message: "This cannot be undone.",
  };
  const limit = { id: LIMIT, tools: writes, max: WRITES_AN_HOUR, per: "1h", by: "agent.id", then: "hold" };
  const policy = {
    description: "Starter policy",
    allow: upstreams.flatMap(allowedTools),
    ...(irreversible.length > 0 && { rules: [confirm] }),
    ...(writes.length > 0 && { limits: [limit] }),
  };
  const heading = [
    "Drafted by `readback init`. A rule looks like this:",
    "",
    "rules:",
    "  - id: large-refunds",
    "    tools: [billing.refund]",
    "    when: args.amount > 500",
    "    then: hold",
  ];
  return yamlText(policy, heading, [
    [["allow"], ["REVIEW: narrow this to what the agent needs. An irreversible tool always waits for approval."]],
    [["rules"], ["Your client asks you before these run. Before you serve bots, remove this or add `for`."]],
    [["limits"], ["An agent that is stuck in a loop is stopped until a person has looked."]],
  ]);
}

function allowedTools({ adapter, tools, isFiltered }: Described): string[] {
  const names = isFiltered ? tools.map(({ name }) => name).filter((name) => PLAIN_NAME.test(name)) : ["*"];
  return names.map((name) => `${adapter.upstream}.${name}`);
}

export function starterTests(upstreams: readonly Described[]): string {
  const cases = upstreams.flatMap((described) => {
    const { upstream } = described.adapter;
    const [read, write, irreversible] = (["read", "write", "irreversible"] as const).map((effect) =>
      exampleCall(described, effect),
    );
    const overLimit = { used: { [LIMIT]: WRITES_AN_HOUR }, expect: "hold", rules: [LIMIT] };
    return [
      read && { name: `reading from ${upstream} is allowed`, ...read, expect: "allow" },
      write && { name: `writing to ${upstream} is allowed`, ...write, expect: "allow" },
      write && { name: `one write too many to ${upstream} is held`, ...write, ...overLimit },
      irreversible && { name: `an irreversible call to ${upstream} is held`, ...irreversible, expect: "hold" },
    ].filter((each) => each !== undefined);
  });
  const stranger = {
    name: "a tool that no adapter describes does not run",
    call: `${upstreams[0]?.adapter.upstream}.new_tool`,
    expect: upstreams[0]?.isFiltered ? "deny" : "hold",
  };
  return yamlText({ cases: cases.length > 0 ? cases : [stranger] }, ["Run these with `readback test`."]);
}

/** Its arguments fit the schema, so that the test still passes once `readback pin` makes the schema known. */
function exampleCall({ adapter, tools }: Described, effect: Effect): JsonObject | undefined {
  for (const { name, inputSchema } of tools) {
    const [entry, other] = adapter.tools.get(name) ?? [];
    if (entry?.effect !== effect || other || !PLAIN_NAME.test(name)) continue;
    const required = Array.isArray(inputSchema.required)
      ? inputSchema.required.filter((key) => typeof key === "string")
      : [];
    const args = Object.fromEntries(required.map((key) => [key, exampleOf(SchemaView.of(inputSchema).field(key))]));
    if (fits(inputSchema, args)) return { call: `${adapter.upstream}.${name}`, args };
  }
  return undefined;
}

function exampleOf(view: SchemaView | undefined): Json {
  const [choice] = view?.parts.flatMap((part) => part.enum ?? part.const ?? []) ?? [];
  return choice ?? EXAMPLES[typesOf(view)[0] ?? ""] ?? "example";
}

function fits(schema: JsonObject, args: JsonObject): boolean {
  try {
    return compileValidator(schema)(args).length === 0;
  } catch {
    // `readback check` is the one to say that a schema is broken.
    return false;
  }
}
