import type { Json, JsonObject } from "../base/json.js";
import type { Limit, Policy, Rule, Rulebook, ToolEntry } from "../config/rulebook.js";
import { settingsSchema } from "../config/settings-schema.js";
import { type FactTable, NO_ROWS } from "../expr/facts.js";
import type { Context } from "../expr/types.js";
import type { Effect, Identity, RuleHit } from "../model/receipt.js";
import { actorVars } from "../model/user.js";
import { type Access, accessFor, type ToolPolicy } from "../policy/access.js";
import { admitArguments } from "../policy/arguments.js";
import { buildCatalog, type Catalog, type CatalogTool, catalogTool } from "../policy/catalog.js";
import { entryFor } from "../policy/entry.js";
import { type Assessment, evaluateRules, type Charge } from "../policy/rules.js";
import { computeVerdict, type Verdict } from "../policy/verdict.js";
import { refusalOf } from "../sql/statement.js";
import { SQL_TOOLS } from "../sql/tools.js";
import { textOf } from "../sql/tree.js";
import { GivenFacts } from "./given-facts.js";

/** All that the live pipeline would have read from the world. */
export interface Situation {
  agent: Identity;
  user?: Identity | undefined;
  run: { id: string; subject: JsonObject };
  nowMs: number;
  /** Later tables are laid over earlier ones. `history` is a fact too. */
  facts: readonly FactTable[];
  /** How much of a charge's limit is used already. */
  used(charge: Charge): number;
}

export type OfflineCall = { tool: string; args: JsonObject };

export type OfflineContext = Context & { facts: GivenFacts };

/** A call that has passed the schema, and what its adapter says of it. */
export type Described = { tool: CatalogTool; context: OfflineContext } & (
  { entry: ToolEntry; effect: Effect } | { error: string }
);

export type Invalid = { action: "invalid"; problems: string[] };

/** Nothing in it can be relied on if `context.facts.lacking` holds anything. */
export type OfflineResult =
  | { action: "hidden" }
  | Invalid
  | (Verdict & { access: Access; tool: CatalogTool; effect: Effect; assessment: Assessment; context: OfflineContext });

const UNCHECKED = { type: "object", additionalProperties: true };
const DEFAULT_STEPS = settingsSchema.shape.bounds.parse(undefined).steps;

/** Evaluates calls on given facts, through the same functions as the live pipeline, with no upstream. */
export class OfflineEvaluator {
  private readonly catalog: Catalog;
  private readonly tools = new Map<string, CatalogTool>();

  /** An upstream that is not in `definitions` has every tool, and its arguments are not checked. */
  constructor(
    readonly rulebook: Rulebook,
    readonly definitions: Rulebook["pins"] = rulebook.pins,
    private readonly maxSteps = DEFAULT_STEPS,
  ) {
    this.catalog = buildCatalog(rulebook, []);
  }

  access(agent: Identity): Access {
    return accessFor(this.rulebook, this.catalog, agent);
  }

  /** Undefined if there is no such upstream, or its definitions have no such tool. */
  tool(id: string): CatalogTool | undefined {
    const known = this.tools.get(id);
    if (known) return known;
    const adapter = [...this.rulebook.adapters.values()].find(({ upstream }) => id.startsWith(`${upstream}.`));
    if (!adapter) return undefined;
    const name = id.slice(adapter.upstream.length + 1);
    const listed = (adapter.sqlTools ? SQL_TOOLS : this.definitions.get(adapter.upstream)) ?? [
      { name, inputSchema: UNCHECKED },
    ];
    const definition = listed.find((each) => each.name === name);
    if (definition) this.tools.set(id, catalogTool(adapter, definition));
    return this.tools.get(id);
  }

  /** For hints: the tools that are defined, else those that an adapter describes. */
  toolIds(): string[] {
    return [...this.rulebook.adapters].flatMap(([upstream, { tools }]) =>
      (this.definitions.get(upstream)?.map(({ name }) => name) ?? [...tools.keys()]).map(
        (name) => `${upstream}.${name}`,
      ),
    );
  }

  /** With no `vars`, it is what an end state sees. */
  context({ agent, user, run, nowMs, facts }: Situation, vars: Record<string, Json> = {}): OfflineContext {
    return {
      vars: { ...actorVars({ agent, user }), run, ...vars },
      nowMs,
      facts: new GivenFacts(facts),
      maxSteps: this.maxSteps,
    };
  }

  /** `sent` is as the agent sends it, without the fixed arguments. */
  describe(tool: CatalogTool, sent: JsonObject, situation: Situation): Described | Invalid {
    const admitted = admitArguments(tool, sent);
    if ("problems" in admitted) return { action: "invalid", problems: admitted.problems };
    const { inputSchema } = tool.definition;
    const reads = tool.adapter.sqlTools && tool.name !== "execute";
    const facts = reads ? [NO_ROWS, ...situation.facts] : situation.facts;
    const context = {
      ...this.context({ ...situation, facts }, { tool: tool.id, args: admitted.args }),
      ...(inputSchema !== UNCHECKED && { argsSchema: inputSchema }),
    };
    const chosen = entryFor(tool, context);
    if ("error" in chosen) return { tool, context, error: chosen.error };
    return { tool, context, entry: chosen.value.entry, effect: chosen.value.entry.effect };
  }

  evaluate(call: OfflineCall, situation: Situation): OfflineResult {
    const access = this.access(situation.agent);
    const tool = this.tool(call.tool);
    if (!tool || !access.allowsTool(tool.id)) return { action: "hidden" };
    const described = this.describe(tool, call.args, situation);
    if ("problems" in described) return described;

    const { context } = described;
    const effect = "error" in described ? "irreversible" : described.effect;
    const assessment =
      "error" in described
        ? undescribable(described.error)
        : (refusedStatement(tool, call) ?? evaluateRules(access, tool.id, context));
    const usage = Object.fromEntries(assessment.charges.map((charge) => [charge.key, situation.used(charge)]));
    return { ...computeVerdict(assessment, effect, usage), access, tool, effect, assessment, context };
  }
}

/** One rule's or limit's result for a call. */
export type Ruling = { policy: Policy; item: Rule | Limit; hit: RuleHit | undefined; charge: Charge | undefined };

/** Ids are unique only within a file, so each rule and limit is evaluated separately. */
export function rulingsOf(
  { access, tool, context }: Exclude<OfflineResult, Invalid | { action: "hidden" }>,
  situation: Situation,
): Ruling[] {
  const terms = access.terms(tool.id);
  const ask = (policy: Policy, item: Rule | Limit, own: Partial<ToolPolicy>): Ruling => {
    const assessment = evaluateRules({ terms: () => ({ ...terms, rules: [], limits: [], ...own }) }, tool.id, context);
    const [charge] = assessment.charges;
    const [hit] = computeVerdict(assessment, "read", charge ? { [charge.key]: situation.used(charge) } : {}).hits;
    return { policy, item, hit, charge };
  };
  return [
    ...terms.rules.map(({ policy, rule }) => ask(policy, rule, { rules: [{ policy, rule }] })),
    ...terms.limits.map(({ policy, limit }) => ask(policy, limit, { limits: [{ policy, limit }] })),
  ];
}

/** What a statement could call or reveal takes a database to tell, so only its text is judged here. */
function refusedStatement({ adapter, name }: CatalogTool, { args }: OfflineCall): Assessment | undefined {
  if (!adapter.sqlTools || (name !== "query" && name !== "execute")) return undefined;
  const message = refusalOf(name, textOf(args.sql));
  return message === undefined ? undefined : { hits: [{ id: "sql", then: "deny", message }], charges: [] };
}

function undescribable(error: string): Assessment {
  const message = "The adapter cannot tell what this call would do.";
  return { hits: [{ id: "adapter.when", then: "deny", message, error }], charges: [] };
}
