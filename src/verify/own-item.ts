import type { ToolResult } from "../base/mcp.js";
import type { Evidence } from "../model/evidence.js";
import { idText } from "./items.js";
import { leaves } from "./paths.js";

/**
 * Whether the new item that an `adds` found wrong may be someone else's, so that the write's own is still to come.
 * It is the write's own if the reply gives its id, or if most of its fields are as they were sent.
 */
export function mayBeAnothersItem(evidence: Evidence, reply: ToolResult | undefined): boolean {
  const { adding, expected = null, findings, lasting } = evidence;
  const wrong = findings.filter(({ kind }) => kind === "wrong_value").length;
  if (!adding || wrong === 0 || 2 * wrong < leaves(expected).length) return false;
  const said = wordsIn(JSON.stringify([reply?.content, reply?.structuredContent]));
  return !lasting.some(
    (each) => each.kind === "item" && each.key !== null && said.includes(wordsIn(idText(each.value))),
  );
}

function wordsIn(text: string): string {
  return ` ${text.replaceAll(/\\[nt]|[^\p{L}\p{N}_\\-]+|\\/gu, " ")} `.replaceAll(/ +/g, " ");
}
