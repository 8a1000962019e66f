import { Option } from "commander";
import { didYouMean } from "../base/nearest.js";
import { UserError } from "../base/problem.js";
import { listedAgents, LOCAL_AGENT } from "../config/agents.js";
import type { Settings } from "../config/settings.js";
import type { Identity } from "../model/receipt.js";

export function asOption(): Option {
  return new Option("--as <identity>", 'the agent to act as (default: the only agent, else "local")');
}

export function agentNamed(id: string | undefined, settings: Settings): Identity {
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
