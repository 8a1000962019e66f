import type { Effect } from "../../model/receipt.js";
import { isReading, type Tool } from "./tool.js";

/** What reaches other people, moves money or grants access is not undone by deleting its record. */
const OUTWARD =
  /^(payment|payout|refund|charge|credit|invoice|order|transfer|transaction|subscription|email|mail|message|sms|invite|invitation|notification|release|deployment|migration|permission|member|role|key|token|secret|password|webhook)$/;

/** A tool that calls itself read-only may still save to a file that its caller names. */
const SAVES_LOCALLY = /^(local|output|out|save|dest|destination)_?(path|file|dir|directory|folder|to)/i;

const TAKES_A_PROGRAM = /^(sql|statement|command|script|code|action|operation|method)$/i;

export function isRead({ definition, kind, params }: Tool): boolean {
  const { readOnlyHint, destructiveHint } = definition.annotations ?? {};
  if (params.some(({ name }) => SAVES_LOCALLY.test(name))) return false;
  if (readOnlyHint === true) return kind === undefined || isReading(kind);
  if (readOnlyHint === false || destructiveHint === true) return false;
  return isReading(kind) && !params.some(({ name }) => TAKES_A_PROGRAM.test(name));
}

/** In doubt it is irreversible, which costs an approval and nothing worse. */
export function effectOf(tool: Tool, isChecked: boolean): Effect {
  if (isRead(tool)) return "read";
  const { destructiveHint } = tool.definition.annotations ?? {};
  const isMild = tool.kind === "create" || tool.kind === "update" || tool.kind === "upsert";
  const isOutward =
    tool.noun.some((word) => OUTWARD.test(word)) ||
    tool.params.some(({ words }) => words.some((word) => /^(cost|amount|payment)$/.test(word)));
  if (!isMild || isOutward || destructiveHint === true) return "irreversible";
  return isChecked || destructiveHint === false ? "write" : "irreversible";
}
