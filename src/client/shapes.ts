import { z } from "zod";
import type { Json } from "../base/json.js";
import { MAX_MESSAGE_CHARS, ROLES } from "../model/message.js";
import { ERROR_CLASSES, OUTCOMES } from "../model/receipt.js";

// The output of routes, webhooks and commands. It is a released format: never rename or remove a field.

const json = z.custom<Json>();
const object = z.record(z.string(), json);
const time = z.iso.datetime();
const link = z.string().describe("Its page in the console.");
const user = z.string().describe("On whose behalf: the user that the run names, or else the agent.");

const REJECTIONS = ["refused", "expired", "stale", "withdrawn"] as const;
const MISMATCHES = ["wrong_value", "extra_effect", "missing_effect"] as const;
const decision = z.enum(["approve", "reject"]);
const resolution = z.enum(["applied", "not_applied", "accepted"]);
const reason = z.string().max(2000).optional();

export const Decision = z.strictObject({ decision, reason: reason.describe("A refusal's reason goes to the agent.") });
export const Resolution = z.strictObject({
  resolution,
  reason,
  calls: z
    .array(z.string())
    .optional()
    .describe("The incident's `calls` as you saw them. It is refused if others have joined since."),
});

export const Finding = z.object({
  kind: z.enum([...MISMATCHES, "end_state", "unknown", "held", "withdrawn", "deferred"]),
  message: z.string().optional(),
  rule: z.string().optional(),
  error: z.string().optional().describe("Why the rule could not be evaluated."),
  unreadable: z.literal(true).optional().describe("It says only that something could not be read."),
  call: z.string().optional(),
  record: z.string().optional().describe("The lookup that was read."),
  path: z.string().optional().describe("The field, dotted; empty for the whole record."),
  expected: json.optional(),
  actual: json.optional(),
});

export const NewMessage = z.strictObject({ role: z.enum(ROLES), text: z.string().max(MAX_MESSAGE_CHARS) });

const said = z.object({
  text: z.string(),
  source: z
    .literal("hook")
    .optional()
    .describe("It came through `readback hook`, which an agent with a shell can forge."),
  at: time,
});

export const Message = said.extend({
  role: z.enum(ROLES),
  after_call: z.string().optional().describe("The last call before it."),
});

const Preview = z.object({
  record: z.string(),
  change: z.enum(["update", "add", "delete", "condition", "none"]),
  now: json,
  becomes: json,
});

export const Approval = z.object({
  id: z.string(),
  status: z.enum(["pending", "approved", ...REJECTIONS]),
  summary: z.string(),
  agent: z.string(),
  user,
  tool: z.string(),
  args: object,
  requirements: z
    .array(
      z.object({
        rule: z.string(),
        message: z.string(),
        approvers: z.array(z.string()).optional().describe("Roles or identities; absent if any approver will do."),
        quorum: z.int(),
        confirm: z.literal(true).optional().describe("The call's own user may decide it too."),
      }),
    )
    .describe("Why the call is held. Each one has to be met."),
  previews: z.array(Preview).describe("The present values that the call would change."),
  rows: z
    .object({
      table: z.string(),
      count: z.int(),
      key: z.array(z.string()),
      generated: z.array(z.string()).describe("Columns whose values will differ when it runs."),
      side_effects: z.record(z.string(), z.int()).describe("Rows that cascades and triggers touch, by table."),
    })
    .optional()
    .describe("For a SQL write, whose first 200 rows are the previews."),
  last_said: said.optional().describe("The user's last message before the hold."),
  votes: z.array(z.object({ by: z.string(), decision, reason: z.string().optional(), at: time })),
  call: z.string(),
  run: z.string(),
  created_at: time,
  expires_at: time,
  decided_at: time.optional(),
  url: link,
});

export const Incident = z.object({
  id: z.string(),
  status: z.enum(["open", "resolved"]),
  kind: z.enum(["mismatch", "unknown", "recheck_failed", "not_run", "run_failed", "drift"]),
  summary: z.string(),
  agent: z.string().optional(),
  tool: z.string().optional(),
  call: z.string().optional(),
  calls: z.array(z.string()).optional().describe("All the calls that share it. Its resolution applies to each."),
  outage: z
    .object({ id: z.string(), upstream: z.string(), since: time, count: z.int() })
    .optional()
    .describe("The outage that it may be part of. `id` is the first incident's, and `count` includes this one."),
  run: z.string().optional(),
  findings: z.array(Finding),
  created_at: time,
  resolved_at: time.optional(),
  resolution: z
    .enum([...resolution.options, "cleared"])
    .optional()
    .describe("`cleared` if no person was needed."),
  resolved_by: z.string().optional(),
  reason: z.string().optional(),
  url: link,
});

export const Resolutions = Resolution.omit({ calls: true }).extend({ ids: z.array(z.string()).min(1).max(1000) });
export type Resolutions = z.infer<typeof Resolutions>;

export const ResolvedIncidents = z.object({
  resolved: z.array(Incident),
  refused: z.array(z.object({ id: z.string(), message: z.string() })),
});
export type ResolvedIncidents = z.infer<typeof ResolvedIncidents>;

export const AuditEntry = z.object({
  seq: z.int(),
  time,
  type: z.string(),
  prev: z.string(),
  hash: z.string(),
  data: z.record(z.string(), z.unknown()),
});
export type AuditEntry = z.infer<typeof AuditEntry>;

export const AuditPage = z.object({
  items: z.array(AuditEntry),
  next: z.int().optional().describe("The `after` of the next page, if there are more entries now."),
});
export type AuditPage = z.infer<typeof AuditPage>;

const claim = z.boolean().nullable();

export const Call = z.object({
  id: z.string(),
  run: z.string(),
  tool: z.string(),
  outcome: z.enum(OUTCOMES),
  attempts: z.int(),
  class: z.enum(ERROR_CLASSES).optional(),
  reason: z.enum(REJECTIONS).optional(),
  claims: z.object({ tried: claim, changed: claim, safe: claim, persists: claim }),
  findings: z.array(Finding),
  rules: z.array(
    z.object({
      id: z.string(),
      mode: z.literal("shadow").optional().describe("It was recorded and not enforced."),
      then: z.enum(["deny", "hold", "confirm", "defer", "auto_approve", "warn"]),
      message: z.string().optional(),
      error: z.string().optional(),
      approvers: z.array(z.string()).optional(),
      quorum: z.int().optional(),
    }),
  ),
  other_changes: z.array(z.string()).optional(),
  unchecked: z.array(z.string()).optional(),
  approval: z.string().optional(),
  incident: z.string().optional(),
  repeat_of: z.string().optional(),
  undo_of: z.string().optional().describe("The write that this call takes back."),
  asked_by: z.string().optional().describe("The approver who asked for this undo."),
  undone_by: z.string().optional().describe("The call that took this write back."),
  mode: z.literal("shadow").optional(),
  agent: z.string(),
  user,
  args: object,
  effect: z.enum(["read", "write", "irreversible"]),
  running: z.boolean().describe("While true, `outcome` is provisional: what it would be if nothing more happened."),
  unsettled: z.boolean().describe("It may yet take effect, so other writes under its lock are denied."),
  why: z.string().optional().describe("Why it has this outcome, where rules and findings do not say."),
  rulebook: z.string().describe("The hash of the files that evaluated the call."),
  evidence: z.array(
    z.object({
      record: z.string().optional(),
      before: json.optional(),
      after: json.optional(),
      expected: json.optional(),
      changed: z.array(z.string()),
    }),
  ),
  tries: z.array(
    z.object({ at: time, took_ms: z.number(), class: z.enum(ERROR_CLASSES), detail: z.string().optional() }),
  ),
  rechecks: z.array(
    z.object({
      at: time,
      result: z.enum(["agreed", "disagreed", "unreadable"]),
      findings: z.array(Finding),
      error: z.string().optional(),
    }),
  ),
  resolution: resolution.optional(),
  superseded_by: z.string().optional(),
  created_at: time,
  sent_at: time.optional(),
  answered_at: time.optional(),
  url: link,
});

const undoing = {
  call: z.string(),
  tool: z.string(),
  why: z.string().optional().describe("Why it was not, or would not be, restored."),
  findings: z.array(Finding).optional(),
};

const UndoEntry = z.object({
  ...undoing,
  undo: z.string().optional().describe("The call that undid it, or that tried to."),
  outcome: z.enum(OUTCOMES).optional().describe("That call's outcome."),
});

export const RunUndo = z
  .object({ restored: z.array(UndoEntry), not_restored: z.array(UndoEntry) })
  .describe("Newest first. A call that changed nothing is in neither list.");

export const UndoPreview = z.object({
  ...undoing,
  sends: z.object({ tool: z.string(), args: object }).optional().describe("Absent if the undo would be refused."),
  previews: z.array(Preview),
});

export const Verdict = z.object({
  passed: z.boolean(),
  undo: RunUndo.optional(),
  findings: z.array(Finding.extend({ message: z.string() })),
  calls: z.int().describe("How many calls the run made."),
  records_read: z
    .int()
    .optional()
    .describe("Writes that were read again, and lookups for end states. With 0, nothing was checked."),
  statement: z.string().optional().describe("What became of the run's writes, in sentences for the customer."),
  changes: z.array(
    z.object({
      call: z.string(),
      tool: z.string(),
      outcome: z.enum(OUTCOMES),
      record: z.string().optional(),
      path: z.string().optional(),
      before: json.optional(),
      after: json.optional(),
    }),
  ),
});

export const CheckedVerdict = Verdict.extend({
  feedback: z.string().optional().describe("If it did not pass: the findings as text that the agent may see."),
});

export const Run = z.object({
  id: z.string(),
  status: z.enum(["open", "closed", "finished"]).describe("`closed` takes no more calls and has no verdict yet."),
  agent: z.string(),
  user,
  opened_by: z.string().optional().describe("Absent for an implicit run."),
  terms: object,
  verdict: Verdict.optional(),
  created_at: time,
  finished_at: time.optional(),
  url: link,
});

export const OpenedRun = z.object({ id: z.string(), token: z.string().describe("The agent's credential for /mcp.") });

export const ConnectionToken = z.strictObject({
  token: z.string().describe("The caller's own token for the upstream."),
});

export const Connection = z.object({
  upstream: z.string(),
  user: z.string(),
  method: z.enum(["oauth", "token", "exchange"]),
  connected: z.boolean(),
  connected_at: time.optional(),
  url: link,
});

export const Failure = z.object({
  error: z.object({
    code: z.enum(["invalid", "unauthenticated", "forbidden", "not_found", "conflict", "too_large", "internal"]),
    message: z.string(),
    findings: z.array(Finding).optional().describe("How a record differs from what a write left in it."),
    problems: z
      .array(
        z.object({
          message: z.string(),
          hint: z.string().optional(),
          path: z.string().optional().describe("The field of the request, such as `end_state[0].require`."),
          column: z.int().optional().describe("Where in that field's expression, in characters from 1."),
          length: z.int().optional(),
        }),
      )
      .optional(),
  }),
});

export type Decision = z.infer<typeof Decision>;
export type Resolution = z.infer<typeof Resolution>;
export type Finding = z.infer<typeof Finding>;
export type Approval = z.infer<typeof Approval>;
export type Incident = z.infer<typeof Incident>;
export type Call = z.infer<typeof Call>;
export type RunUndo = z.infer<typeof RunUndo>;
export type UndoPreview = z.infer<typeof UndoPreview>;
export type Verdict = z.infer<typeof Verdict>;
export type CheckedVerdict = z.infer<typeof CheckedVerdict>;
export type NewMessage = z.infer<typeof NewMessage>;
export type Message = z.infer<typeof Message>;
export type Run = z.infer<typeof Run>;
export type OpenedRun = z.infer<typeof OpenedRun>;
export type Connection = z.infer<typeof Connection>;
export type Failure = z.infer<typeof Failure>;

/** `next` is the `cursor` of the following page. */
/** `incomplete`: a search ran before all stored records had been indexed. */
export type Page<T> = { items: T[]; next?: string; incomplete?: true };

/** The body of a webhook. */
export type WebhookEvent =
  | { type: "approval.requested" | "approval.decided"; timestamp: string; data: Approval }
  | { type: "incident.opened" | "incident.resolved"; timestamp: string; data: Incident }
  | { type: "run.finished"; timestamp: string; data: Omit<Run, "terms"> };

/** What people are told of, in Slack and by email too. */
export type PeopleEvent = Exclude<WebhookEvent, { type: "run.finished" }>;
