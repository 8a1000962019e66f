import type { Json, JsonObject } from "../base/json.js";
import type { Attempt, Connection, McpConnection, RecordSource, RequestOptions } from "./connection.js";

export interface Interceptor {
  request(connection: McpConnection, method: string, params: JsonObject, options: RequestOptions): Promise<Attempt>;
  read(source: RecordSource, target: string, values: Json[], options: RequestOptions): Promise<Attempt>;
}

/** The same connection, with `interceptor` in the way of all that is sent. */
export function intercept(connection: Connection, interceptor: Interceptor): Connection {
  const shared = {
    name: connection.name,
    health: () => connection.health(),
    start: () => connection.start(),
    close: () => connection.close(),
  };
  if (connection.kind !== "mcp") {
    return { ...shared, kind: connection.kind, read: (...sent) => interceptor.read(connection, ...sent) };
  }
  return {
    ...shared,
    kind: "mcp",
    tools: () => connection.tools(),
    capabilities: () => connection.capabilities(),
    instructions: () => connection.instructions(),
    listen: (listener) => connection.listen(listener),
    request: (...sent) => interceptor.request(connection, ...sent),
  };
}
