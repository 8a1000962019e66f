import type { Command } from "commander";
import { didYouMean } from "../base/nearest.js";
import { UserError } from "../base/problem.js";
import { listedAgents, LOCAL_AGENT } from "../config/agents.js";
import { loadSettings } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import type { Identity } from "../model/receipt.js";
import { runProxy } from "../server/lifecycle.js";
import { configOption } from "./options.js";

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option("--as <identity>", 'the agent to act as (default: the only agent, else "local")')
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

function agentNamed(id: string | undefined, settings: Settings): Identity {
  const agents = listedAgents(settings);
  if (id === undefined) return (agents.length === 1 && agents[0]) || LOCAL_AGENT;
  const named = [...agents, LOCAL_AGENT].find((agent) => agent.id === id);
  if (named) return named;
  const ids = agents.map((agent) => agent.id);
  if (settings.identities.has(id)) throw new UserError(`--as ${id}: this identity does not have the role "agent".`);
  throw new UserError(
    `--as ${id}: there is no such identity; ${didYouMean(id, ids) ?? `the agents are ${[...ids, LOCAL_AGENT.id].join(", ")}.`}`,
  );
}
