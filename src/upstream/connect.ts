import type { UpstreamSettings } from "../config/settings.js";
import type { Connection } from "./connection.js";
import type { ConnectionDeps } from "./deps.js";
import { maskingTokens } from "./mask-tokens.js";
import { McpClient } from "./mcp/client.js";
import { remoteDialer, stdioDialer } from "./mcp/dial.js";
import { HttpSource } from "./records/http.js";
import { SqlSource } from "./records/sql.js";
import { sqliteDriver } from "./records/sqlite.js";

/** A connection that is not yet started. A database's driver is loaded only if it is needed. */
export async function connect(settings: UpstreamSettings, deps: ConnectionDeps): Promise<Connection> {
  switch (settings.kind) {
    case "stdio":
      return new McpClient(settings, stdioDialer(settings, deps), deps);
    case "remote":
      return maskingTokens(deps, (own) => new McpClient(settings, remoteDialer(settings, own), own));
    case "http":
      if (!("openapi" in settings)) return new HttpSource(settings, deps);
      return new (await import("./openapi/rest-api.js")).RestApi(settings, deps);
    case "sql": {
      const { database } = settings;
      if ("prefix" in settings && database.kind === "postgres")
        return new (await import("./sql/database.js")).SqlDatabase(settings, database.url, deps);
      const driver =
        database.kind === "sqlite"
          ? sqliteDriver(settings.name, database.path, deps)
          : (await import("./records/postgres.js")).postgresDriver(database.url, deps);
      return new SqlSource(settings, driver, deps);
    }
  }
}
