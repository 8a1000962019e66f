import { z } from "zod";
import { ERROR_CLASSES } from "../model/receipt.js";
import { count, data, dataMap, duration, expression, filledList, group, lets, list } from "./fields.js";
import { listSection, mapSection, name, positiveDuration, signature, text } from "./fields.js";
import { undoSchema } from "./undo.js";

const lookup = z.strictObject({
  tool: text.optional().describe("A tool of this upstream that has `effect: read`."),
  args: z.union([dataMap, text]).optional().describe("The tool's arguments. `${…}` sees the lookup's parameters."),
  get: text.optional().describe("For an `http` upstream: a path under its base URL. Values in `${…}` are encoded."),
  sql: text.optional().describe("For a `sql` upstream: a query. The parameters are bound as $1, $2 and so on."),
  select: expression.optional().describe("What to make of `result`. Default: all of it."),
  cache: duration.optional().describe("How long a rule may reuse an answer. Read-back never does."),
  pages: z
    .strictObject({
      next: expression.describe("The cursor of the following page, from `result`; null on the last."),
      param: text.describe("The argument or query parameter that takes the cursor."),
      max: count.default(50).describe("A list with more pages than this fails."),
    })
    .optional()
    .describe("How to read a list that comes in pages."),
  truncated: expression.optional().describe("True of a `result` that was cut off, which makes the lookup fail."),
});

const check = z.strictObject({
  when: expression.optional().describe("The check applies only if this holds."),
  for_each: expression.optional().describe("A list. The check is made once for each entry, which it sees as `item`."),
  read: expression.describe("A lookup, read before the write and after it. Alone, it says that nothing changes."),
  expect: data.optional().describe("What the record must now hold. Maps match as subsets, lists item by item."),
  adds: data.optional().describe("Exactly one new item of the list must match this."),
  key: text.default("id").describe("The field that tells the list's items apart."),
  gone: z.boolean().default(false).describe("The record must no longer exist."),
  require: expression.optional().describe("A condition over `before` and `after`."),
  unordered: z
    .union([z.boolean(), list(name)])
    .optional()
    .describe("The lists, by field, whose order does not matter; true for all."),
  guess: z
    .enum(["values", "fields", "record"])
    .optional()
    .describe("What a draft had to guess. Where that leaves doubt, the write is `unverified` and not a `mismatch`."),
  may_change: list(name).optional().describe("The only other fields that may differ."),
});

const toolSettings = {
  effect: z
    .enum(["read", "write", "irreversible"])
    .optional()
    .describe("An irreversible call is held for approval. Needed, unless `defaults` gives it."),
  verify: z
    .union([z.literal("none"), filledList(check)])
    .optional()
    .describe("How to read a write back, or `none`. Every write needs it."),
  unchecked: list(name).optional().describe("Arguments, dotted, that no check reads and that need no note."),
  idempotent: z.boolean().optional().describe("Whether it is safe to send twice. Default: false."),
  idempotency_key: text.optional().describe("An argument that the proxy fills and hides, so that a re-send is safe."),
  lock: expression.optional().describe("One write at a time for each value. Default: the first check's record."),
  summary: text.optional().describe("The line that an approver reads first."),
  settle: duration.optional().describe("How long to keep re-reading before calling it a mismatch. Default: 1s."),
  recheck: list(positiveDuration).optional().describe("When to read again, to see that the write lasted."),
  repeat_window: duration.optional().describe("How long an identical write counts as a repeat. Default: 10m."),
  retry: z
    .strictObject({ attempts: count.describe("Sends in all, the first included. Default: 3.") })
    .optional()
    .describe("For what is safe to send again."),
  extra_args: z
    .enum(["refuse", "pass"])
    .optional()
    .describe("What to do with arguments that the tool's schema does not declare. Default: refuse."),
  secret_args: list(name).optional().describe("Arguments, dotted, that are stored only encrypted and never shown."),
};

const entry = z.strictObject({
  when: expression.optional().describe("In a list of entries, the first whose `when` holds applies."),
  ...toolSettings,
  undo: undoSchema.optional().describe("The call that takes this write back."),
  expose: z
    .strictObject({
      name: text.optional(),
      description: z.string().optional(),
      fix: dataMap.default({}).describe("Arguments that are set here and hidden from the agent."),
    })
    .optional()
    .describe("Changes what the agent sees."),
});

export const adapterSchema = z
  .strictObject({
    description: z.string().nullish(),
    defaults: group(toolSettings).describe("Settings for every tool that does not give its own."),
    let: lets,
    errors: listSection(
      z.strictObject({
        when: expression.describe("A condition over `result`."),
        class: z.enum(ERROR_CLASSES),
        guess: z.boolean().optional().describe("It gives the class, and proves neither a refusal nor an absence."),
      }),
    ).describe("How this system spells errors. Tried in order, before the built-in classifier."),
    lookups: mapSection(signature, lookup).describe("Ways to read a record, named like ticket(id)."),
    tools: mapSection(text, filledList(entry)).describe("What each tool does. Any other counts as irreversible."),
  })
  .meta({ title: "Readback adapter", description: "Facts about one system: its tools, its records and its errors." });

export type AdapterFile = z.output<typeof adapterSchema>;
export type LookupFile = z.output<typeof lookup>;
export type EntryFile = z.output<typeof entry>;
export type CheckFile = z.output<typeof check>;
