import type { Check, RunTerms, ToolEntry } from "../config/rulebook.js";
import { fieldsOf } from "../expr/mentions.js";
import { targetOf } from "../expr/target.js";
import type { Context, Evaluated, Names } from "../expr/types.js";
import type { Evidence } from "../model/evidence.js";
import { covered } from "./paths.js";
import { expectedFields } from "./plan.js";
import { gather, intendsChange } from "./scope.js";

/** A record that a run may change; with `fields`, only those. */
export interface Permit {
  record: string;
  part: string;
  fields: readonly string[] | undefined;
}

export function scopeOf(
  mayChange: NonNullable<RunTerms["mayChange"]>,
  names: Names,
  context: Context,
): Evaluated<Permit[]> {
  return gather(
    mayChange.map(({ read, fields }) => {
      const target = targetOf(read, names, context);
      return "error" in target ? target : { value: [{ record: target.value.record, part: target.value.part, fields }] };
    }),
  );
}

/** The fields of this record that the run may change: undefined for none, "all" for any. */
export function permittedFields(scope: readonly Permit[], { record, part }: Evidence): string[] | "all" | undefined {
  const permits = scope.filter(
    (permit) => permit.record === record && (permit.part === part || (permit.part === "" && !permit.fields)),
  );
  if (permits.length === 0) return undefined;
  return permits.some(({ fields }) => fields === undefined) ? "all" : permits.flatMap(({ fields }) => fields ?? []);
}

/** What to tell the agent if the write's checks reach outside the run's `may_change`. */
export function outOfScope(
  scope: readonly Permit[],
  entry: ToolEntry,
  names: Names,
  planned: Evidence[],
): string | undefined {
  const describe = ({ record, fields }: Permit): string => (fields ? `${fields.join(", ")} of ${record}` : record);
  const allowed =
    scope.length > 0 ? `This run may change only ${scope.map(describe).join("; ")}.` : "This run may change nothing.";
  // A record that only the result names is a new one. Some other check has to say where it is added.
  const changes = planned.flatMap((evidence) => {
    const check = entry.checks[evidence.check];
    return check && intendsChange(check) && check.guess !== "record" && evidence.record !== undefined
      ? [{ check, evidence }]
      : [];
  });
  if (changes.length === 0) return `${allowed} This call has no check that shows beforehand what it would change.`;

  for (const { check, evidence } of changes) {
    const permitted = permittedFields(scope, evidence);
    if (permitted === undefined) return `${allowed} This call would change ${evidence.record}.`;
    if (permitted === "all") continue;
    const beyond = intendedFields(check, names, evidence).filter((field) => !covered(permitted, field));
    if (beyond.length > 0)
      return `${allowed} This call would change ${beyond.map((field) => field || "the whole").join(", ")} of ${evidence.record}.`;
  }
  return undefined;
}

function intendedFields(check: Check, names: Names, evidence: Evidence): string[] {
  const required = check.require ? (fieldsOf(check.require, names, "after") ?? [""]) : [];
  return [...expectedFields(evidence), ...required, ...(check.gone || check.guess === "fields" ? [""] : [])];
}
