import type { Check, ToolEntry } from "../../config/rulebook.js";
import { conditionText } from "../forms.js";

/** Why a check steps aside after its read failed, if it does. A server that rejects a guessed read shows the guess wrong. */
export function asideAfter({ guess }: Check, error: string): string | undefined {
  if (guess !== undefined && error.includes(" failed: invalid_arguments:")) return "the server rejected its read";
  return guess === "record" ? "its read failed" : undefined;
}

/** Why each of the tool's checks said nothing of the write. `asides` are by check; one that never ran has none. */
export function describeAsides({ checks }: ToolEntry, asides: ReadonlyMap<number, string>): string[] {
  return checks.flatMap(({ when }, index) => {
    const why = asides.get(index) ?? (when && `its \`when\` does not hold: ${conditionText(when)}`);
    return why ? [`${checks.length > 1 ? `Check ${index + 1}` : "The check"} stepped aside, because ${why}.`] : [];
  });
}
