import { dirname, resolve } from "node:path";
import { isObject, type Json, type JsonObject, sha256 } from "../base/json.js";
import { didYouMean } from "../base/nearest.js";
import { ProblemsError } from "../base/problem.js";
import { agentsOf } from "../config/agents.js";
import { Document } from "../config/document.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import type { Rulebook, RunTerms } from "../config/rulebook.js";
import { parseRunTerms } from "../config/run-terms.js";
import type { Settings } from "../config/settings.js";
import { readSource } from "../config/source.js";
import type { FaultRates } from "./faults.js";
import { trialSchema } from "./trial-schema.js";

export interface Task {
  id: string;
  reset: string | undefined;
  command: string;
  prompt: string;
  timeoutMs: number;
  /** As they are sent to open a run. */
  terms: JsonObject;
  /** The ids of the end states that apply only `when` something holds. */
  conditional: string[];
}

export interface Trial {
  /** As a person would type it. */
  name: string;
  folder: string;
  note: string | undefined;
  settings: Settings;
  rulebook: Rulebook;
  attempts: number;
  holds: "approve" | "reject";
  faults: FaultRates | undefined;
  tasks: Task[];
  /** Of all the files that it was read from. */
  fingerprint: string;
}

/** Reads a trial and the files that it names. Throws ProblemsError. */
export function loadTrial(file: string, overrides: { config?: string; attempts?: number }): Trial {
  const source = readSource(file);
  const document = new Document(source);
  const { note, config, attempts, holds, faults, tasks } = document.finish(document.parse(trialSchema));
  const folder = dirname(resolve(file));
  const settings = loadSettings(overrides.config ?? resolve(folder, config));
  const rulebook = loadRulebook(settings);
  const policyStates = rulebook.policies.flatMap(({ endState }) => endState);

  const loaded = tasks.map(({ id, reset, command, prompt, timeout, run }, index): Task => {
    if (tasks.findIndex((task) => task.id === id) < index) {
      document.report(["tasks", index, "id"], `another task has the id "${id}"`);
    }
    checkAgent(document, index, run.agent, settings);
    const terms = { ...termsAsWritten(document.value, index), isolated: true };
    const states = [...policyStates, ...(compile(document, index, terms, rulebook)?.endState ?? [])];
    const conditional = states.filter(({ when }) => when).map((state) => state.id);
    return { id, reset, command, prompt, timeoutMs: timeout, terms, conditional };
  });

  return document.finish({
    name: source.path,
    folder,
    note,
    settings,
    rulebook,
    attempts: overrides.attempts ?? attempts,
    holds,
    faults,
    tasks: loaded,
    fingerprint: sha256(JSON.stringify([source.text, readSource(settings.file).text, rulebook.hash])),
  });
}

function termsAsWritten(file: Json | undefined, index: number): JsonObject {
  const task = isObject(file) && Array.isArray(file.tasks) ? file.tasks[index] : undefined;
  return isObject(task) && isObject(task.run) ? task.run : {};
}

function checkAgent(document: Document, index: number, agent: string, settings: Settings): void {
  const agents = agentsOf(settings).map(({ id }) => id);
  if (settings.jwt || agents.includes(agent)) return;
  const hint = didYouMean(agent, agents) ?? `the agents are ${agents.join(", ")}`;
  document.report(["tasks", index, "run", "agent"], `there is no agent "${agent}"`, hint);
}

/** A problem in the terms names a path such as `end_state[0].require`, which is turned into a place in the file. */
function compile(document: Document, index: number, terms: JsonObject, rulebook: Rulebook): RunTerms | undefined {
  try {
    return parseRunTerms(terms, rulebook.names);
  } catch (error) {
    if (!(error instanceof ProblemsError)) throw error;
    for (const { message, hint, at } of error.problems) {
      const steps = at?.file.match(/\w+/g)?.map((step) => (/^\d+$/.test(step) ? Number(step) : step)) ?? [];
      const path = ["tasks", index, "run", ...steps];
      document.report(path, message, hint, at?.length ? document.locate(path)(at.column - 1, at.length) : undefined);
    }
    return undefined;
  }
}
