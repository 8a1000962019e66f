import type { Json } from "../base/json.js";
import { visible, visibleJson } from "../base/visible.js";
import type { Approval, Finding, Incident } from "../client/shapes.js";
import { rowTableLines } from "./row-table.js";

/** A hold or an incident as text for Slack or a terminal. No line has a line break or an invisible character. */
export type Section = { title: string; lines: string[] };

function sections(linesByTitle: Record<string, string[]>): Section[] {
  return Object.entries(linesByTitle)
    .filter(([, lines]) => lines.length > 0)
    .map(([title, lines]) => ({ title, lines: lines.map(visible) }));
}

const because = (reason: string | undefined): string => (reason ? `: ${reason}` : "");

export function approvalSections(approval: Approval): Section[] {
  const { summary, agent, user, tool, args, requirements, previews, votes, status, expires_at } = approval;
  const expiry = status === "pending" ? `; the hold expires at ${expires_at}` : "";
  return sections({
    Call: [`${agent} calls ${tool}${user && user !== agent ? ` on behalf of ${user}` : ""}${expiry}`, summary],
    // The agent may choose field names too, and an unquoted one could look like a name and a value.
    Arguments: Object.entries(args).map(
      ([name, value]) => `${/^[\w-]+$/.test(name) ? name : visibleJson(name)}: ${visibleJson(value)}`,
    ),
    "Why it is held": requirements.map(({ rule, message, approvers, quorum, confirm }) => {
      if (confirm) return `${rule} (needs the user's confirmation, or an approval)${because(message)}`;
      const who = approvers ? ` from ${approvers.join(" or ")}` : "";
      return `${rule} (needs ${quorum} ${quorum === 1 ? "approval" : "approvals"}${who})${because(message)}`;
    }),
    "What it would change": approval.rows ? rowTableLines(approval.rows, previews) : previews.flatMap(previewLines),
    "What the user last said": approval.last_said ? saidLines(approval.last_said) : [],
    Votes: votes.map(
      ({ by, decision, reason }) => `${by} ${decision === "approve" ? "approved" : "rejected"}${because(reason)}`,
    ),
  });
}

function saidLines({ text, source }: NonNullable<Approval["last_said"]>): string[] {
  const caution = source === "hook" ? ["(recorded by the client's hook, which an agent with a shell can forge)"] : [];
  return [...caution, visibleJson(text)];
}

function previewLines({ record, change, now, becomes }: Approval["previews"][number]): string[] {
  const [present, future] = [`  now: ${visibleJson(now)}`, visibleJson(becomes)];
  switch (change) {
    case "update":
      return [`${record} is updated`, present, `  becomes: ${future}`];
    case "add":
      return [`${record} gains an item`, `  new: ${future}`];
    case "delete":
      return [`${record} is deleted`, present];
    case "condition":
      return [`${record} changes`, present, `  must then meet: ${future}`];
    case "none":
      return [`${record} must not change`];
  }
}

export function incidentSections(incident: Incident): Section[] {
  const { summary, kind, agent, tool, call, run, findings, resolution, resolved_by, reason } = incident;
  const about = Object.entries({ kind, agent, tool, call, run }).filter(([, value]) => value !== undefined);
  return sections({
    "What happened": [summary, about.map((pair) => pair.join(" ")).join(", ")],
    Findings: findings.flatMap(findingLines),
    Resolution: resolution ? [`${resolution}${resolved_by ? ` by ${resolved_by}` : ""}${because(reason)}`] : [],
  });
}

function findingLines({ kind, rule, record, path, message, error, expected, actual }: Finding): string[] {
  const value = (label: string, json: Json | undefined): string[] =>
    json === undefined ? [] : [`  ${label}: ${visibleJson(json)}`];
  const head = [kind, rule, record, path].filter(Boolean).join(" ");
  return [
    `${head}${because(message)}`,
    ...value("expected", expected),
    ...value("actual", actual),
    ...value("error", error),
  ];
}
