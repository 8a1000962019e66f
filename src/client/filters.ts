import { z } from "zod";
import { Approval, Call, Incident, Run } from "./shapes.js";

const LARGEST_PAGE = 500;

const time = z.union([z.iso.datetime({ offset: true }), z.iso.date()], "expected a time such as 2025-10-01T13:00:00Z");
const name = z.string().optional();
const words = z.string().max(500).optional();

const Paging = z.strictObject({
  limit: z.coerce.number<number>().int().min(1).max(LARGEST_PAGE).optional().describe("50 by default."),
  cursor: z.string().optional().describe("The `next` of the page before."),
  since: time.optional().describe("Recorded at or after this time."),
  until: time.optional().describe("Recorded before this time."),
  order: z.enum(["newest", "oldest"]).optional().describe("Which come first; `newest` by default."),
});

export const ApprovalFilter = Paging.extend({ status: Approval.shape.status.optional(), agent: name, run: name });
export const IncidentFilter = Paging.extend({ status: Incident.shape.status.optional() });
export const CallFilter = Paging.extend({
  outcome: Call.shape.outcome.optional(),
  agent: name,
  tool: name,
  run: name,
  q: words.describe("Words that must all be among its arguments, its result and the records that it read."),
  record: name.describe('A record that its rules or checks read, such as `desk.ticket("17")`.'),
});
export const RunFilter = Paging.extend({
  status: Run.shape.status.optional(),
  agent: name,
  q: words.describe("Words that must all be in its subject."),
});
export const AuditFilter = z.strictObject({
  after: z.coerce.number<number>().int().min(0).optional().describe("The `seq` of the last entry that you have."),
  limit: z.coerce.number<number>().int().min(1).max(1000).optional().describe("500 by default."),
});

export type AuditFilter = z.infer<typeof AuditFilter>;
export type Paging = z.infer<typeof Paging>;
export type ApprovalFilter = z.infer<typeof ApprovalFilter>;
export type IncidentFilter = z.infer<typeof IncidentFilter>;
export type CallFilter = z.infer<typeof CallFilter>;
export type RunFilter = z.infer<typeof RunFilter>;
