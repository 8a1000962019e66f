import { z } from "zod";
import { count, data, dataMap, list, name, text, toolPattern } from "../config/fields.js";
import { ROLES } from "../model/message.js";
import { ERROR_CLASSES, OUTCOMES } from "../model/receipt.js";
import { givenRows } from "./given-rows.js";

/** What a case expects also says what kind of case it is. */
export const EXPECTATIONS = {
  verdict: ["allow", "defer", "hold", "deny", "hidden", "invalid"],
  endState: ["met", "unmet"],
  effect: ["read", "write", "irreversible"],
  outcome: ["verified", "unverified", "mismatch", "failed", "unknown"],
  undo: ["undoable", "not_undoable"],
  class: ERROR_CLASSES,
} as const;

const facts = z.record(text, data);

const earlierCall = z.strictObject({
  tool: toolPattern,
  args: dataMap.default({}),
  outcome: z.enum(OUTCOMES).optional().describe("Default: ok for a read, else verified."),
  result: data.optional(),
  before: data.optional(),
  after: data.optional(),
});

const message = z.strictObject({
  role: z.enum(ROLES),
  text: z.string(),
  calls_before: z.int().min(0).optional().describe("How many calls of `history` came before it. Default: all."),
  source: z.literal("hook").optional().describe("It came through `readback hook`."),
});

const reply = z.union([
  z.literal("lost"),
  z.strictObject({
    result: data.optional().describe("A reply that is not marked as an error: text, or structured data."),
    error: data.optional().describe("A reply with isError: text, or structured data."),
    rpc_error: z.strictObject({ code: z.number().int(), message: z.string(), data: data.optional() }).optional(),
    http_error: z.strictObject({ status: count, body: z.string().default("") }).optional(),
  }),
]);

/** A file passes these on to its groups and cases, and a group to its own. */
const given = {
  agent: z
    .union([name, z.strictObject({ id: name, roles: list(name).default([]) })])
    .optional()
    .describe("An identity, or an id with roles. Default: the only agent, else one that every policy is for."),
  user: z
    .union([text, z.strictObject({ id: text, roles: list(text).default([]) })])
    .optional()
    .describe("The person that the agent acts for: a name, or an id with roles. Default: the agent itself."),
  now: text.optional().describe("Default: 2025-01-01T12:00:00Z, a Wednesday."),
  subject: dataMap.optional().describe("The run's subject."),
  call: toolPattern.optional().describe("The tool, as upstream.tool."),
  args: dataMap.optional().describe("Laid over those given further out."),
  facts: facts
    .optional()
    .describe('What lookups answer, such as desk.ticket("17"). Laid over those given further out.'),
  ...givenRows,
  unreadable: list(text).optional().describe("Lookups that fail."),
  history: list(earlierCall).optional().describe("The run's earlier calls."),
  messages: list(message).optional().describe("What the user and the agent have said."),
  used: z.record(text, z.number().min(0)).optional().describe("How much of each limit is used already, by its id."),
  reply: reply.optional().describe("What the upstream answers. Default: an empty success."),
  after: facts.optional().describe("What the write changes, laid over the facts. Default: nothing."),
  since: facts.optional().describe("What others change between the write and its undo. Default: nothing."),
};

const expected = {
  expect: z.enum(Object.values(EXPECTATIONS).flat()),
  rules: list(name).optional().describe("The rules, limits or end states that fire."),
  errors: list(name).optional().describe("Those that cannot be evaluated."),
  message: list(text).optional().describe("Text that the messages hold."),
  approvers: list(name).optional().describe("Every role or identity that the hold names."),
  quorum: count.optional().describe("The largest quorum of the hold."),
  undo: z.strictObject({ call: toolPattern, args: dataMap }).optional().describe("The call that undoes the write."),
  findings: list(
    z.strictObject({
      kind: z.enum(["wrong_value", "extra_effect", "missing_effect"]).optional(),
      path: z.string().optional(),
      expected: data.optional(),
      actual: data.optional(),
    }),
  )
    .optional()
    .describe("One entry for each finding of the read-back."),
};

const testCase = z.strictObject({ name: text, ...given, ...expected, expect: expected.expect.optional() });

export type CaseFile = z.output<typeof testCase> & { cases?: CaseFile[] | undefined };

const caseOrGroup: z.ZodType<CaseFile> = testCase.extend({
  cases: z
    .array(z.lazy(() => caseOrGroup))
    .min(1)
    .optional()
    .describe("Makes this a group, which may hold groups."),
});

export const testFileSchema = z
  .strictObject({
    description: z.string().optional(),
    adapters: z
      .record(name, text.nullable())
      .optional()
      .describe("By upstream: a path, a shipped adapter's name, or nothing. Default: those of readback.yaml."),
    policies: list(text)
      .optional()
      .describe("Default: with `adapters`, the policy of the same name beside this file; else those of readback.yaml."),
    schemas: z
      .record(name, z.union([text, z.record(text, dataMap)]))
      .optional()
      .describe("By upstream: a file with its tools/list result, or input schemas by tool. Default: readback.lock."),
    ...given,
    cases: z.array(caseOrGroup).min(1),
  })
  .meta({ title: "Readback tests", description: "Cases for policies and adapters, evaluated on given facts." });

export type TestFile = z.output<typeof testFileSchema>;
export type GivenFile = Pick<CaseFile, keyof typeof given>;
export type Expected = z.output<z.ZodObject<typeof expected>>;
export type Reply = z.output<typeof reply>;

export const EXPECTED_KEYS = Object.keys(expected) as (keyof Expected)[];
