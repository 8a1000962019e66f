import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../scripts/local.js";

export const UPSTREAM = join(ROOT, "bench/upstream.mjs");
export const KEYS = { agent: "bench-agent-key-0123456789abcdef", workflow: "bench-workflow-key-0123456789abc" };

const RULES_ON_THE_CALLED_TOOL = 20;

/** Four kinds of condition. None matches, so every one is evaluated on every call. */
const CONDITIONS = [
  (n: number) => `args.text == "blocked-${n}"`,
  (n: number) => `size(args.text) > ${10_000 + n}`,
  (n: number) => `args.text.startsWith("secret-${n}") && "agent" in agent.roles`,
  (n: number) => `args.text.matches("^drop [a-z]+ ${n}$")`,
];

export interface Setup {
  tools?: number;
  rules?: number;
  upstream?: { delayMs?: number; recordBytes?: number };
  /** Every write counts against one limit, which it never reaches. */
  budget?: boolean;
  /** A rule looks up the record of every write. */
  lookupRule?: boolean;
  /** Anything else goes into readback.yaml. */
  [setting: string]: unknown;
}

const BUDGET = { id: "budget", tools: ["notes.set_note"], max: 1e9, per: "24h", then: "deny" };
const LOOKUP_RULE = {
  id: "frozen",
  tools: ["notes.set_note"],
  when: 'notes.note(args.id).text == "frozen"',
  then: "deny",
};

/** Writes Readback's three files for so many tools and rules, and returns the path of readback.yaml. */
export function writeFiles(dir: string, setup: Setup): string {
  const { tools = 3, rules = RULES_ON_THE_CALLED_TOOL, upstream, budget, lookupRule, ...settings } = setup;
  const args = [UPSTREAM, tools, upstream?.delayMs ?? 0, upstream?.recordBytes ?? 0].map(String);
  const others = Array.from({ length: tools - 3 }, (_, n) => `other_${n + 3}`);
  const files = {
    "readback.yaml": {
      policies: ["policy.yaml"],
      upstreams: { notes: { command: process.execPath, args, adapter: "adapter.yaml" } },
      identities: {
        bot: { key: KEYS.agent, roles: ["agent"] },
        workflow: { key: KEYS.workflow, roles: ["orchestrator"] },
      },
      ...settings,
    },
    "adapter.yaml": {
      lookups: { "note(id)": { tool: "get_note", args: { id: "${id}" } } },
      tools: {
        ...Object.fromEntries(["echo", "get_note", ...others].map((name) => [name, { effect: "read" }])),
        set_note: { effect: "write", verify: [{ read: "note(args.id)", expect: { text: "${args.text}" } }] },
      },
    },
    "policy.yaml": {
      allow: ["notes.*"],
      limits: budget ? [BUDGET] : [],
      rules: [
        ...Array.from({ length: rules }, (_, n) => ({
          id: `rule-${n}`,
          tools:
            n < RULES_ON_THE_CALLED_TOOL ? ["notes.echo", "notes.set_note"] : [`notes.${others[n % others.length]}`],
          when: CONDITIONS[n % CONDITIONS.length]?.(n),
          then: "deny",
        })),
        ...(lookupRule ? [LOOKUP_RULE] : []),
      ],
    },
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), JSON.stringify(content, null, 1));
  return join(dir, "readback.yaml");
}
