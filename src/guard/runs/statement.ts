import { canonical, isObject, type Json } from "../../base/json.js";
import { cut, visible } from "../../base/visible.js";
import type { Call } from "../../model/call.js";
import type { Evidence } from "../../model/evidence.js";
import type { Finding } from "../../model/receipt.js";
import { redactCall } from "../../redaction/call.js";
import { differences } from "../../verify/compare.js";
import { agentFindings, type Audience } from "../response/receipt.js";

const MAX_SENTENCES = 100;
const MAX_VALUES = 12;
const MAX_VALUE_CHARS = 200;

/** How each sentence starts, in the order of the statement. Bad news comes first, so that it is never what is cut off. */
const OPENINGS = {
  mismatch: "Not confirmed, because the records do not show it",
  unknown: "Not confirmed, and it may or may not have happened",
  unverified: "Sent, but not confirmed",
  held: "Waiting for a person's approval",
  deferred: "Not done yet, and due once the task has been checked",
  running: "Still in progress",
  rejected: "Not done, because it was not approved",
  failed: "Not done",
  undone: "Done, and then taken back",
  applied: "Done, as a person has confirmed",
  verified: "Done and verified",
};
type Standing = keyof typeof OPENINGS;

/**
 * What became of a run's writes, in sentences for the customer. It quotes no rule, no error and no word of the agent's,
 * and no value that the agent could not have told the customer itself.
 */
export class Statement {
  private readonly sentences: { standing: Standing; text: string; request: string }[] = [];
  private readonly counts = new Map<Standing, number>();

  constructor(private readonly audience: Audience) {}

  /** Call it in the run's order. `unreadable`: the write's record could not be read again just now. */
  note(call: Call, unreadable: boolean): void {
    if (call.fixedByLaterWrite && call.undoneBy === undefined) return;
    // The write that it takes back says how things stand, unless the undo itself is in doubt.
    if (call.undoOf !== undefined && call.outcome !== "mismatch" && call.outcome !== "unknown") return;
    const standing = standingOf(call, unreadable);
    const request = canonical([call.tool, call.args]);
    // An attempt that did nothing is of no interest once the same thing has been asked for again.
    const retried = this.sentences.findIndex(
      (each) => each.request === request && (each.standing === "failed" || each.standing === "rejected"),
    );
    for (const dropped of retried < 0 ? [] : this.sentences.splice(retried, 1)) this.count(dropped.standing, -1);
    if (this.count(standing, 1) > MAX_SENTENCES) return;
    const later = standing === "verified" && call.supersededBy !== undefined ? " It was changed again later." : "";
    this.sentences.push({
      standing,
      request,
      text: `${OPENINGS[standing]}: ${this.describe(call, standing)}.${later}`,
    });
  }

  text(): string {
    const lines = (Object.keys(OPENINGS) as Standing[]).flatMap((standing) => {
      const listed = this.sentences.filter((each) => each.standing === standing).map(({ text }) => text);
      const more = (this.counts.get(standing) ?? 0) - listed.length;
      return more > 0 ? [...listed, `${OPENINGS[standing]}: ${more} more.`] : listed;
    });
    return lines.join("\n") || "Nothing was changed.";
  }

  private count(standing: Standing, by: number): number {
    const count = (this.counts.get(standing) ?? 0) + by;
    this.counts.set(standing, count);
    return count;
  }

  private describe(call: Call, standing: Standing): string {
    const values = agentFindings(call, call.evidence.flatMap(valuesOf), this.audience).filter(
      ({ expected }) => expected !== undefined,
    );
    const records = [...new Set(values.flatMap(({ record }) => record ?? []))];
    const pairs: [string, Json][] =
      records.length > 0
        ? values.map(({ path, expected = null }) => [path, expected])
        : argumentsOf(call, standing === "verified");
    const listed = pairs.slice(0, MAX_VALUES).map(([name, value]) => `${words(name) || "value"} ${shown(value)}`);
    if (pairs.length > MAX_VALUES) listed.push(`${pairs.length - MAX_VALUES} more`);
    const action = words(call.tool.slice(call.tool.indexOf(".") + 1));
    const about = records.length > 0 ? ` (${cut(records.map(recordName).join(", "), MAX_VALUE_CHARS)})` : "";
    return visible(`${action}${about}${listed.length > 0 ? `, with ${listed.join(", ")}` : ""}`);
  }
}

function standingOf(call: Call, unreadable: boolean): Standing {
  if (call.state === "held") return "held";
  if (call.state === "deferred") return "deferred";
  if (call.state !== "answered") return "running";
  if (call.undoneBy !== undefined) return "undone";
  if (call.deferredAt !== undefined && call.outcome === "rejected") return "failed";
  if (call.resolution === "applied") return "applied";
  if (call.resolution === "not_applied") return "failed";
  switch (call.outcome) {
    case "verified":
      if (call.findings.length > 0 || call.claims.persists === false) return "mismatch";
      return unreadable ? "unverified" : "verified";
    case "ok":
      return "unverified";
    case "denied":
      return "failed";
    default:
      return call.outcome;
  }
}

/** What one check says was to be written, as findings, so that they are redacted and withheld like findings. */
function valuesOf({ record, expected, before, after, findings }: Evidence): Finding[] {
  const value = (path: string, written: Json): Finding => ({ kind: "wrong_value", record, path, expected: written });
  if (isObject(expected)) return Object.entries(expected).map(([path, written]) => value(path, written));
  if (expected !== undefined) return expected === null ? [] : [value("", expected)];
  // A check with only a `require` names no value, so the record has to say what was written.
  if (before === undefined || after === undefined || after === null || findings.length > 0) return [];
  return differences(before, after).flatMap((change) =>
    change.after === undefined ? [] : value(change.path, change.after),
  );
}

/** For a write whose checks name no value. Beside "verified", an argument that no check read would be a false claim. */
function argumentsOf(call: Call, onlyChecked: boolean): [string, Json][] {
  const unchecked = onlyChecked ? (call.unchecked ?? []).map((path) => path.split(".")[0]) : [];
  return Object.entries(redactCall(call).value(call.args)).filter(
    ([name, value]) => value !== null && !call.fixed?.includes(name) && !unchecked.includes(name),
  );
}

/** `updateTicket` and `update_ticket` are both "update ticket". */
function words(name: string): string {
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})|[_.-]+/gu, " ");
  return cut(spaced.trim().toLowerCase(), MAX_VALUE_CHARS);
}

/** `desk.ticket("17")` is "ticket 17". */
function recordName(record: string): string {
  const [, lookup = record, key = ""] = /^[^.]*\.(\w+)\((.*)\)$/s.exec(record) ?? [];
  return `${words(lookup)} ${key.replace(/^"([\w-]+)"$/, "$1")}`.trim();
}

/** Text keeps its quotation marks, so that it cannot pass for the statement's own words. */
function shown(value: Json): string {
  return cut(inWords(value), MAX_VALUE_CHARS);
}

function inWords(value: Json): string {
  if (value === null || (typeof value === "object" && Object.keys(value).length === 0)) return "empty";
  if (Array.isArray(value)) return value.map(inWords).join(" and ");
  if (!isObject(value)) return JSON.stringify(value);
  const fields = Object.entries(value).map(([name, item]) => `${words(name)} ${inWords(item)}`);
  return `(${fields.join(", ")})`;
}
