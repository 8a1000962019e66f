import type { Json, JsonObject } from "../base/json.js";
import { type Connection, hasRecords, type RecordSource } from "./connection.js";
import { type Attempt, type CallOptions, hasTools, type RequestOptions, type ToolProvider } from "./provider.js";

export interface Interceptor {
  call(provider: ToolProvider, name: string, args: JsonObject, options: CallOptions): Promise<Attempt>;
  read(source: RecordSource, target: string, values: Json[], options: RequestOptions): Promise<Attempt>;
}

/** The same connection, with every tool call and record read going through `interceptor`. */
export function intercept(connection: Connection, interceptor: Interceptor): Connection {
  const intercepted: Partial<ToolProvider & RecordSource> = {};
  if (hasTools(connection)) intercepted.call = (...sent) => interceptor.call(connection, ...sent);
  if (hasRecords(connection)) intercepted.read = (...sent) => interceptor.read(connection, ...sent);
  return new Proxy(connection, {
    get(target, key): unknown {
      if (key === "call" || key === "read") return intercepted[key];
      const value: unknown = Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  });
}
