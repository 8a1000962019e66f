import { Refusal } from "../../base/refusal.js";
import { type Identity, READERS } from "../../model/receipt.js";
import { getRun, type RecordSource } from "../../store/records.js";

// An orchestrator reads the runs that it opened, and their calls. Any other is, to it, one that does not exist.

export const READERS_AND_ORCHESTRATORS = [...READERS, "orchestrator"] as const;

export function readsAll({ roles }: Identity): boolean {
  return READERS.some((role) => roles.includes(role));
}

export async function opened(source: RecordSource, by: Identity, run: string): Promise<boolean> {
  return (await getRun(source, run))?.openedBy === by.id;
}

export async function requireOwnRun(source: RecordSource, by: Identity, run: string | undefined): Promise<void> {
  if (run === undefined)
    throw new Refusal("forbidden", 'An orchestrator lists the calls of one of its runs: give "run".');
  if (!(await opened(source, by, run))) throw new Refusal("not_found", "There is no such run.");
}
