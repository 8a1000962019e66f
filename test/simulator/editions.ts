import { buildRulebook } from "../../src/config/load.js";
import type { Rulebook } from "../../src/config/rulebook.js";

/** What an operator may do to the adapter while writes are under way. None changes what a tool does. */
const EDITS: Record<string, (text: string) => string> = {
  "add a lock": (text) => text.replace(/^ {2}(add_credit|refund|charge|add_comment):$/gm, "$&\n    lock: args.account"),
  "change a lock": (text) => text.replaceAll("lock: args.account", `lock: '"account:" + string(args.account)'`),
  "rename lookups": (text) => text.replace(/\b(account|credit|card|refunds|charges|tickets|comments)\(/g, "$1_of("),
};

/** The files as they are, and after each edit. */
export function editionsOf(rulebook: Rulebook): Rulebook[] {
  const { sources } = rulebook;
  const adapter = sources.adapters.bank!;
  const edited = Object.entries(EDITS).map(([name, edit]) => {
    const text = edit(adapter.text);
    if (text === adapter.text) throw new Error(`"${name}" no longer changes adapter.yaml`);
    return buildRulebook({ ...sources, adapters: { bank: { ...adapter, text } } });
  });
  return [rulebook, ...edited];
}
