import { z } from "zod";
import { count, positiveDuration, text } from "../config/fields.js";
import { runTermsSchema } from "../config/run-terms.js";
import { FAULT_KINDS } from "./results.js";

const rate = (what: string) => z.number().min(0).max(1).default(0).describe(what);

const faults = z
  .strictObject({
    seed: z.number().int().default(1),
    lost_reply: rate("The share of requests that are carried out, but whose reply is lost."),
    dropped_write: rate("The share of writes that are acknowledged and never sent."),
    unavailable: rate("The share of requests that get HTTP 503."),
    rate_limited: rate("The share of requests that get HTTP 429."),
  })
  .refine(
    (rates) => FAULT_KINDS.reduce((sum, kind) => sum + rates[kind], 0) <= 1 + 1e-9,
    "has rates that add up to more than 1; a request meets one fault at most",
  );

const task = z.strictObject({
  id: text,
  reset: text.optional().describe("A shell command that puts the backend back, run before every attempt."),
  command: text.describe("A shell command that runs the agent."),
  prompt: z.string().default("").describe("Given to the agent as READBACK_PROMPT."),
  timeout: positiveDuration.prefault("5m").describe("For the agent's command."),
  run: runTermsSchema.describe("The terms of each attempt's run, as for POST /v1/runs."),
});

export const trialSchema = z
  .strictObject({
    note: text.optional().describe("Shown with the figures in every report."),
    config: text.default("readback.yaml"),
    attempts: count.default(20).describe("For each task."),
    holds: z.enum(["approve", "reject"]).default("approve").describe("How every hold is decided."),
    faults: faults.optional(),
    tasks: z.array(task).min(1),
  })
  .meta({ title: "Readback trial", description: "Tasks that an agent attempts many times from a clean state." });
