import { isObject, type Json } from "../../base/json.js";
import { cut } from "../../base/visible.js";
import type { Call } from "../../model/call.js";
import type { Evidence, Preview } from "../../model/evidence.js";
import type { Incident } from "../../model/incident.js";
import type { RunFinding } from "../../model/run.js";
import { REDACTED } from "../../redaction/fields.js";
import { isNamedRecord } from "../../store/search/words.js";
import { differences, same } from "../../verify/compare.js";
import { listChange } from "../../verify/items.js";
import { leaves, overlaps, valueAt } from "../../verify/paths.js";
import { type Content, type Html, html } from "../html.js";
import { withQuery } from "../links.js";
import { code, link, note } from "./blocks.js";
import { fieldName, fields, collapsed, leftOut, MAX_ROWS, value } from "./values.js";
import { plural } from "./words.js";

/** A longer name would not fit in an address. */
const MAX_LINKED_LENGTH = 1000;

type Row = { path: string; before?: Json; after?: Json; wrong?: boolean; hidden?: boolean };

/** Two values of each field, side by side. */
function comparison(heads: [string, string], rows: readonly Row[]): Html {
  const lines = rows.slice(0, MAX_ROWS).map(
    ({ path, before, after, wrong, hidden }) =>
      html`<tr class="${wrong ? "fault" : !hidden && same(before ?? null, after ?? null) ? "same" : "change"}">
        <th scope="row">${path === "" ? "record" : fieldName(path)}</th>
        <td>${value(before)}</td>
        <td>${hidden ? "changed; its value is redacted" : value(after)}</td>
      </tr>`,
  );
  return html`<table class="comparison">
      <thead>
        <tr>
          ${["Field", ...heads].map((head) => html`<th scope="col">${head}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${lines}
      </tbody>
    </table>
    ${leftOut(rows.length, "field")}`;
}

export function historyPath(name: string): string | undefined {
  return isNamedRecord(name) && name.length <= MAX_LINKED_LENGTH ? withQuery("records", { record: name }) : undefined;
}

function record(name: string, what: Content, content?: Content, linked = true): Html {
  const path = linked && historyPath(name);
  return html`<div class="record">
    <h3>${path ? link(path, code(cut(name, 300))) : code(cut(name, 300))} <span>${what}</span></h3>
    ${content}
  </div>`;
}

const item = (fate: "added" | "removed", json: Json): Html => html`<div class="item ${fate}">${fields(json)}</div>`;

function limited<T>(all: readonly T[], noun: string, show: (each: T) => Content): Content {
  return [...all.slice(0, MAX_ROWS).map(show), leftOut(all.length, noun)];
}

/** Each record as it is, beside what a held call would make of it. `linked`: its reader may see histories. */
export function previews(all: readonly Preview[], [present, future]: [string, string], linked = true): Content {
  return limited(all, "record", ({ record: name, change, now, becomes }) => {
    const shown = (what: string, content?: Content): Html => record(name, what, content, linked);
    switch (change) {
      case "update": {
        const rows = leaves(becomes).map(({ path, value: after }) => ({ path, before: valueAt(now, path), after }));
        return shown("would be updated", rows.length > 0 && comparison([present, future], rows));
      }
      case "add": {
        const twins = Array.isArray(now) ? now.length : 0;
        const warning = html`<strong class="caution">It already has ${plural(twins, "item")} like this.</strong>`;
        return shown("would gain an item", [item("added", becomes), twins > 0 && collapsed(warning, fields(now))]);
      }
      case "delete":
        return shown("would be deleted", now === null ? note("It does not exist now.") : item("removed", now));
      case "condition":
        return shown("would change", [fields(now), note(html`Afterwards this must hold: ${value(becomes)}`)]);
      case "none":
        return shown("must not change");
    }
  });
}

export const wasReadBack = ({ evidence }: Call): boolean => evidence.some(({ after }) => after !== undefined);

/** What was read before a write and after it. */
export function changes(call: Pick<Call, "evidence">, heads: [string, string] = ["Before", "After"]): Content {
  return limited(call.evidence, "record", (each) => {
    if (each.record === undefined || (each.before === undefined && each.after === undefined)) return undefined;
    const { record: name, before, after } = each;
    if (after === undefined)
      return record(name, "was read only before", collapsed("As it was", fields(before ?? null)));
    if (before === undefined) return record(name, "was read only afterwards", fields(after));
    const whole = collapsed(heads[1] === "After" ? "The whole record afterwards" : "All that was read", fields(after));
    const visible = differences(before, after);
    const hidden = (isObject(before) && isObject(after) ? each.changed : [])
      .filter(
        (path) =>
          path !== "" &&
          !overlaps(
            visible.map((row) => row.path),
            path,
          ),
      )
      .map((path) => ({ path, before: REDACTED, hidden: true }));
    if (same(before, after) && hidden.length === 0)
      return record(name, each.changed.length > 0 ? "changed only in what is redacted" : "did not change", whole);
    if (after === null) return record(name, "was deleted", item("removed", before));
    if (before === null && isObject(after)) return record(name, "was created", item("added", after));
    if (Array.isArray(before) && Array.isArray(after)) return listChanges(name, before, after, each, heads, whole);
    const faults = each.findings.map(({ path }) => path);
    const rows = [...visible, ...hidden].map((row) => ({ ...row, wrong: overlaps(faults, row.path) }));
    return record(name, "changed", [comparison(heads, rows), whole]);
  });
}

function listChanges(
  name: string,
  before: Json[],
  after: Json[],
  { lasting }: Evidence,
  heads: [string, string],
  whole: Html,
): Html {
  const key = lasting.find((each) => each.kind === "item")?.key ?? "id";
  const { added, removed, edited } = listChange(before, after, key);
  const what = [
    added.length > 0 && `gained ${plural(added.length, "item")}`,
    removed.length > 0 && `lost ${plural(removed.length, "item")}`,
  ];
  const edits = edited.map((edit) => ({ ...edit, path: `${edit.id}.${edit.path}` }));
  return record(name, what.filter(Boolean).join(" and ") || "changed", [
    limited(added, "item", (each) => item("added", each)),
    limited(removed, "item", (each) => item("removed", each)),
    edits.length > 0 && comparison(heads, edits),
    whole,
  ]);
}

type Finding = Incident["findings"][number];

const FINDINGS: Record<Finding["kind"], string> = {
  wrong_value: "has a wrong value",
  extra_effect: "changed in a way that was not asked for",
  missing_effect: "lacks the expected change",
  end_state: "is not met",
  unknown: "may or may not have happened",
  deferred: "a deferred call did not succeed",
  held: "was still held",
  withdrawn: "was withdrawn",
};

/** What was expected, beside what the system of record has. Findings of one kind about one record share a table. */
export function findings(all: readonly Finding[], otherwise = "The record", actual = "Actual"): Content {
  const groups = new Map<string, { subject: string; kind: Finding["kind"]; members: RunFinding[] }>();
  for (const finding of all) {
    const member: RunFinding = { message: "", ...finding };
    const { kind, record: name, rule, call } = member;
    const subject = name ?? rule ?? call ?? otherwise;
    const group = groups.get(kind + subject) ?? { subject, kind, members: [] };
    groups.set(kind + subject, group);
    group.members.push(member);
  }
  return limited([...groups.values()], "record", ({ subject, kind, members }) => {
    const rows = members.flatMap(faultRows).map((row) => ({ ...row, wrong: true }));
    const remarks = [...new Set(members.flatMap(({ message, error }) => [message, error ?? ""]))].filter(Boolean);
    return record(subject, FINDINGS[kind], [
      rows.length > 0 && comparison(["Expected", actual], rows),
      limited(remarks, "finding", (text) => html`<p class="remark">${cut(text, 2000)}</p>`),
    ]);
  });
}

function faultRows({ path = "", expected, actual }: RunFinding): Row[] {
  if (actual !== undefined) return [{ path, before: expected, after: actual }];
  return leaves(expected, path).map((leaf) => ({ path: leaf.path, before: leaf.value }));
}
