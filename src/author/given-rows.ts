import { z } from "zod";
import { dataMap, text } from "../config/fields.js";
import type { FactTable } from "../expr/facts.js";

const change = z.strictObject({
  table: text.describe("As schema.name."),
  kind: z.enum(["insert", "update", "delete"]).optional().describe("Default: what `before` and `after` imply."),
  key: dataMap.default({}),
  before: dataMap.nullable().default(null),
  after: dataMap.nullable().default(null),
});

/** What a test gives in place of a SQL write's rehearsal. */
export const givenRows = {
  changes: z.array(change).optional().describe("The rows that a SQL write changes."),
  side_effects: z
    .record(text, z.int().min(0))
    .optional()
    .describe("Rows that it touches besides, by table. Default: none."),
};

type GivenRows = z.output<z.ZodObject<typeof givenRows>>;

export function rowFactsOf({ changes, side_effects }: GivenRows): FactTable {
  const rows = changes?.map(({ kind, ...row }) => ({
    kind: kind ?? (row.before === null ? "insert" : row.after === null ? "delete" : "update"),
    ...row,
  }));
  return { ...(rows && { changes: { value: rows } }), ...(side_effects && { side_effects: { value: side_effects } }) };
}
