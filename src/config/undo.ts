import { z } from "zod";
import { CALL_VARS, type Compiler } from "./compiler.js";
import { dataMap, expression, filledList, text } from "./fields.js";
import type { UndoDeclaration } from "./rulebook.js";
import type { Path } from "./schema-issues.js";

export const UNDO_VARS = [...CALL_VARS, "result", "result_text", "before", "after", "added", "changes"];

export const undoSchema = filledList(
  z.strictObject({
    when: expression.optional().describe("It applies only if this holds. In a list, the first that applies is used."),
    tool: text.describe("The tool of this upstream that takes the write back."),
    args: z
      .union([dataMap, text])
      .optional()
      .describe("Its arguments. `${…}` sees the write's `args`, `result`, `before`, `after`, `added` and `changes`."),
  }),
);

export function undoOf(compiler: Compiler, path: Path, file: z.output<typeof undoSchema> = []): UndoDeclaration[] {
  return file.map(({ when, tool, args = {} }, index) => ({
    when: compiler.optional([...path, index, "when"], when, UNDO_VARS),
    tool,
    args: compiler.template([...path, index, "args"], args, UNDO_VARS),
    at: compiler.at([...path, index, "tool"]),
  }));
}
