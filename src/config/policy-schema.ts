import { z } from "zod";
import {
  count,
  expression,
  filledList,
  lets,
  listSection,
  name,
  positiveDuration,
  text,
  toolPattern,
} from "./fields.js";

const tools = filledList(toolPattern).describe("Tools as upstream.tool; `*` stands for any text.");

const mode = z.enum(["enforce", "shadow"]).optional();

const consequence = {
  id: text.describe("Names it in receipts. Unique within the file."),
  tools,
  mode: mode.describe("With shadow it is recorded in receipts and not enforced. Default: the policy's."),
  when: expression.optional().describe("It applies only if this holds. Default: always."),
  message: text.optional().describe("What the agent or the approver is told. `${…}` holds CEL."),
  approvers: filledList(name)
    .optional()
    .describe("Roles or identities that may decide its hold. Default: any approver."),
  quorum: count.optional().describe("How many different people must approve. Default: 1."),
};

const rule = z.strictObject({
  ...consequence,
  then: z
    .enum(["deny", "hold", "confirm", "defer", "auto_approve", "warn"])
    .describe("deny beats hold, and hold beats auto_approve. confirm asks the call's own user."),
  unless: z
    .literal("auto_approve")
    .optional()
    .describe("A confirm with this gives way to an auto_approve that matches."),
});

const limit = z.strictObject({
  ...consequence,
  sum: expression.optional().describe("What one call uses up. Default: 1."),
  max: z.number().min(0).describe("The most that may be used."),
  per: z.union([z.literal("run"), positiveDuration]).describe("`run`, or a sliding window such as 24h."),
  by: expression.optional().describe("Each value of this has a budget of its own."),
  then: z.enum(["deny", "hold", "warn"]).default("deny").describe("What happens to a call that would pass `max`."),
});

export const endStateSchema = z.strictObject({
  id: text.optional().describe("Names it in findings. Default: its place, such as end_state[0]."),
  when: expression.optional().describe("It applies only if this holds."),
  for_each: expression.optional().describe("A list. `require` must hold of each entry, which it sees as `item`."),
  require: expression.describe("What must be true when the run finishes."),
  message: text.optional().describe("What is reported if it is not."),
});

export const policySchema = z
  .strictObject({
    description: z.string().nullish(),
    mode: mode.describe("With shadow its rules and limits are recorded and not enforced, and it allows nothing."),
    for: filledList(name).optional().describe("The identities or roles that it applies to. Default: every agent."),
    allow: listSection(toolPattern).describe("The tools that they may see and call, as upstream.tool."),
    resources: listSection(text).describe("The resources that they may read, as upstream.<uri>."),
    prompts: listSection(text).describe("The prompts that they may get, as upstream.<name>."),
    let: lets,
    rules: listSection(rule).describe("What is denied, held, approved or warned of. Order does not matter."),
    limits: listSection(limit).describe("Budgets over a run or a window of time."),
    end_state: listSection(endStateSchema).describe("Checked against the live system when a run finishes."),
    redact: listSection(
      z.strictObject({ tools, fields: filledList(name).describe("Fields, dotted, that the agent never sees.") }),
    ).describe("What is redacted from results, findings and notifications."),
  })
  .meta({ title: "Readback policy", description: "Who may use what, and what is denied, held or required." });

export type ConsequenceFile = z.output<typeof rule>;
export type EndStateFile = z.output<typeof endStateSchema>;
