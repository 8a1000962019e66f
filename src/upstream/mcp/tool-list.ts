import { isObject, type JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { Failure } from "../attempt.js";
import { METHOD_NOT_FOUND } from "./protocol.js";
import { failureOf, type SdkClient, type SdkOptions } from "./sdk-client.js";

/** `ttlMs` is how long the upstream says that the list stays fresh. */
export type ToolList = { tools: ToolDefinition[]; ttlMs: number | undefined };

/** Every page of `tools/list`. An entry that is not a tool is left out, and so is a second one of the same name. */
export async function listTools(client: SdkClient, declared: boolean, timeoutMs: number): Promise<ToolList | Failure> {
  const seen = new Map<string, ToolDefinition>();
  const cursors = new Set<string>();
  let lastCursor: string | undefined;
  const adapt = ({ tools: entries, nextCursor, ttlMs }: JsonObject): JsonObject => {
    if (!Array.isArray(entries)) throw new Error("tools/list gave no list");
    const tools = entries.flatMap((entry) => {
      if (!isObject(entry) || typeof entry.name !== "string" || seen.has(entry.name)) return [];
      const inputSchema = isObject(entry.inputSchema) ? entry.inputSchema : { type: "object" };
      const tool = { ...entry, name: entry.name, inputSchema };
      seen.set(tool.name, tool);
      return [tool];
    });
    const page = { tools, ...(typeof ttlMs === "number" && { ttlMs }) };
    if (typeof nextCursor !== "string" || cursors.has(nextCursor)) return page;
    cursors.add((lastCursor = nextCursor));
    return { ...page, nextCursor };
  };
  const options: SdkOptions = { rpc: { timeoutMs }, adapt };
  try {
    return (await client.listTools(undefined, { ...options, cacheMode: "bypass" })) as unknown as ToolList;
  } catch (error) {
    const failure = failureOf(error);
    if (failure.end !== "rpc_error") return failure;
    // An empty string is a cursor, but some servers mark their last page with it and then refuse it.
    if (lastCursor === "") return { tools: [...seen.values()], ttlMs: undefined };
    const hasNone = lastCursor === undefined && (failure.error.code === METHOD_NOT_FOUND || !declared);
    return hasNone ? { tools: [], ttlMs: undefined } : failure;
  }
}
