import { isObject, type Json } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { Failure } from "../attempt.js";
import { unusable } from "./message.js";
import { METHOD_NOT_FOUND } from "./protocol.js";
import type { Session } from "./session.js";

const MAX_PAGES = 1000;

/** Every page of `tools/list`. An entry that is no tool is left out, and so is a second one of the same name. */
export async function readTools(session: Session, timeoutMs: number): Promise<ToolDefinition[] | Failure> {
  const tools = new Map<string, ToolDefinition>();
  const cursors = new Set<Json>();
  for (let cursor: Json | undefined; cursors.size < MAX_PAGES; cursors.add(cursor)) {
    const attempt = await session.request("tools/list", cursor === undefined ? {} : { cursor }, { timeoutMs });
    if (attempt.end !== "answered") {
      // Some servers have tools without declaring them, so all are asked.
      const hasNone =
        attempt.end === "rpc_error" && (attempt.error.code === METHOD_NOT_FOUND || !session.capabilities.tools);
      return hasNone && cursor === undefined ? [] : attempt;
    }
    const { tools: page, nextCursor } = attempt.result;
    if (!Array.isArray(page)) return unusable("tools/list gave no list");
    for (const tool of page) {
      if (!isObject(tool) || typeof tool.name !== "string" || tools.has(tool.name)) continue;
      tools.set(tool.name, {
        ...tool,
        name: tool.name,
        inputSchema: isObject(tool.inputSchema) ? tool.inputSchema : { type: "object" },
      });
    }
    if (!nextCursor || cursors.has(nextCursor)) return [...tools.values()];
    cursor = nextCursor;
  }
  return unusable(`tools/list has more than ${MAX_PAGES} pages`);
}
