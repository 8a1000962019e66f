import { canonical, isObject, type Json } from "../../base/json.js";
import type { Call } from "../../model/call.js";
import type { Finding } from "../../model/receipt.js";
import type { RunFinding } from "../../model/run.js";
import type { Show } from "../../redaction/call.js";
import { differences } from "../../verify/compare.js";
import { describeFinding } from "../../verify/describe-finding.js";
import { type Permit, permittedFields } from "../../verify/may-change.js";
import { covered } from "../../verify/paths.js";

/** Fields outside the run's `may_change` that a call set by name, though no check of its adapter foresaw it. */
export class OutOfScopeChanges {
  private readonly seen = new Map<string, { call: Call; finding: Finding }>();

  constructor(
    private readonly scope: readonly Permit[],
    private readonly show: Show,
  ) {}

  note(call: Call): void {
    for (const evidence of call.evidence) {
      const permitted = permittedFields(this.scope, evidence);
      const { record, before, after } = evidence;
      if (!Array.isArray(permitted) || evidence.adding || before === undefined || after === undefined) continue;
      for (const change of differences(before, after)) {
        if (covered(permitted, change.path) || !names(call.args, change.path.split(".").at(-1) ?? "")) continue;
        const key = `${record} ${change.path}`;
        const expected = (this.seen.get(key)?.finding ?? { expected: change.before }).expected ?? null;
        this.seen.set(key, {
          call,
          finding: { kind: "extra_effect", record, path: change.path, expected, actual: change.after ?? null },
        });
      }
    }
  }

  findings(): RunFinding[] {
    const left = [...this.seen.values()].filter(
      ({ finding }) => canonical(finding.expected ?? null) !== canonical(finding.actual ?? null),
    );
    return left.flatMap(({ call, finding }) =>
      this.show(call, [finding]).map((shown) => ({
        ...shown,
        call: call.id,
        rule: "run.may_change",
        message: `${call.tool} went outside the run's scope: ${describeFinding(shown)}`,
      })),
    );
  }
}

function names(value: Json, field: string): boolean {
  if (Array.isArray(value)) return value.some((item) => names(item, field));
  return isObject(value) && (Object.hasOwn(value, field) || Object.values(value).some((item) => names(item, field)));
}
