import type { Command } from "commander";
import { loadSettings } from "../config/load.js";
import { startServer } from "../server/app.js";
import { runProxy } from "../server/lifecycle.js";
import { configOption } from "./options.js";

export function define(command: Command): void {
  command.addOption(configOption()).action(({ config }: { config: string }) =>
    runProxy(loadSettings(config), async (guard, log) => {
      const server = await startServer(guard, log, () => guard.start());
      log.info({ url: server.url }, `ready: agents connect to ${server.url}/mcp`);
      return server;
    }),
  );
}
