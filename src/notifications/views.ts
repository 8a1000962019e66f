import { instant } from "../base/clock.js";
import type * as shapes from "../client/shapes.js";
import type { Settings } from "../config/settings.js";
import type { Approval } from "../model/approval.js";
import type { Incident } from "../model/incident.js";
import type { Run } from "../model/run.js";

/** Where people and clients reach the proxy, with no slash at the end. */
export function baseUrl({ publicUrl, listen }: Pick<Settings, "publicUrl" | "listen">): string {
  if (publicUrl !== undefined) return publicUrl.replace(/\/+$/, "");
  const host = ["0.0.0.0", "::"].includes(listen.host) ? "localhost" : listen.host;
  return `http://${host.includes(":") ? `[${host}]` : host}:${listen.port}`;
}

export function instantIfAny(epochMs: number | undefined): string | undefined {
  return epochMs === undefined ? undefined : instant(epochMs);
}

export function approvalView(approval: Approval, base: string): shapes.Approval {
  return {
    id: approval.id,
    status: approval.status,
    summary: approval.summary,
    agent: approval.agent,
    user: approval.user ?? approval.agent,
    tool: approval.tool,
    args: approval.args,
    requirements: approval.requirements,
    previews: approval.previews,
    rows: approval.rows,
    last_said: approval.lastSaid && { ...approval.lastSaid, at: instant(approval.lastSaid.at) },
    votes: approval.votes.map(({ by, decision, reason, at }) => ({ by, decision, reason, at: instant(at) })),
    call: approval.call,
    run: approval.run,
    created_at: instant(approval.createdAt),
    expires_at: instant(approval.expiresAt),
    decided_at: instantIfAny(approval.decidedAt),
    url: `${base}/approvals/${approval.id}`,
  };
}

export function incidentView(incident: Incident, base: string): shapes.Incident {
  return {
    id: incident.id,
    status: incident.status,
    kind: incident.kind,
    summary: incident.summary,
    agent: incident.agent,
    tool: incident.tool,
    call: incident.call,
    calls: incident.calls,
    outage: incident.outage && { ...incident.outage, since: instant(incident.outage.since) },
    run: incident.run,
    findings: incident.findings,
    created_at: instant(incident.createdAt),
    resolved_at: instantIfAny(incident.resolvedAt),
    resolution: incident.resolution,
    resolved_by: incident.resolvedBy,
    reason: incident.reason,
    url: `${base}/incidents/${incident.id}`,
  };
}

/** A run without its terms, which have to be redacted. */
export function runSummaryView(run: Run, base: string): Omit<shapes.Run, "terms"> {
  return {
    id: run.id,
    status: run.state,
    agent: run.agent.id,
    user: (run.user ?? run.agent).id,
    opened_by: run.openedBy ?? undefined,
    verdict: run.verdict,
    created_at: instant(run.createdAt),
    finished_at: instantIfAny(run.finishedAt),
    url: `${base}/runs/${run.id}`,
  };
}
