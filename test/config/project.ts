import { join } from "node:path";
import { type Problem, ProblemsError } from "../../src/base/problem.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { folder } from "../support/program.js";

export const CONFIG = "policies: policy.yaml\nupstreams:\n  desk: { command: desk, adapter: adapter.yaml }\n";
export const ADAPTER =
  'lookups:\n  ticket(id): { tool: get, args: { id: "${id}" } }\ntools:\n  get: { effect: read }\n';

/** Loads a working project with some of its files replaced. */
export function load(files: Record<string, unknown> = {}, env: Record<string, string> = {}) {
  const dir = folder({ "readback.yaml": CONFIG, "adapter.yaml": ADAPTER, "policy.yaml": "allow: desk.*", ...files });
  const settings = loadSettings(join(dir, "readback.yaml"), env);
  return { dir, settings, rulebook: loadRulebook(settings) };
}

export function refusal(attempt: () => unknown): ProblemsError {
  try {
    attempt();
  } catch (error) {
    if (error instanceof ProblemsError) return error;
    throw error;
  }
  throw new Error("it was accepted");
}

export const underlined = ({ at }: Problem) => at?.text?.slice(at.column - 1, at.column - 1 + (at.length ?? 1));
