import type { Command } from "commander";
import { loadSettings } from "../config/load.js";
import { runProxy } from "../server/lifecycle.js";
import { agentNamed, asOption } from "./agent-option.js";
import { configOption } from "./options.js";

export function define(command: Command): void {
  command
    .addOption(configOption())
    .addOption(asOption())
    .action((options: { config: string; as?: string }) => {
      const settings = loadSettings(options.config);
      const agent = agentNamed(options.as, settings);
      // This process serves no pages, so a link is given only if `public_url` says that another does.
      const served = settings.console.enabled && settings.publicUrl !== undefined;
      return runProxy({ ...settings, console: { ...settings.console, enabled: served } }, async (guard, log) => {
        // The protocol's code loads while the upstreams start.
        const [, { serveStdio }] = await Promise.all([guard.start(), import("../server/stdio.js")]);
        log.info({ agent: agent.id }, "ready on standard input");
        return serveStdio(guard, log, { agent }, process.stdin, process.stdout);
      });
    });
}
