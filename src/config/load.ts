import { existsSync } from "node:fs";
import { canonical, sha256 } from "../base/json.js";
import { type Problem, ProblemsError } from "../base/problem.js";
import { declaredLookups, readAdapter } from "./adapter.js";
import { collectProblems } from "./compiler.js";
import { Document } from "./document.js";
import { checkPolicyApplies } from "./lapsed-policy.js";
import { lockPath, readLock } from "./lock.js";
import { policyFiles } from "./paths.js";
import { readPolicy, withShadowLimitsApart } from "./policy.js";
import { readSettings } from "./read-settings.js";
import type { Adapter, Policy, Rulebook, RulebookSources, SourceFile } from "./rulebook.js";
import { servesTools, type Settings, sqlToolUpstreams } from "./settings.js";
import { readSource, shownPath } from "./source.js";
import type { Environment } from "./variables.js";

const SOURCE_OF_KIND = { stdio: "tool", remote: "tool", http: "get", sql: "sql" };

export function loadSettings(file: string, env: Environment = process.env): Settings {
  if (!existsSync(file)) {
    const hint = "name one with --config, or draft one with `readback init`";
    throw new ProblemsError([{ severity: "error", message: `there is no file ${shownPath(file)}`, hint }]);
  }
  return readSettings(readSource(file), env);
}

export function loadRulebook(settings: Settings): Rulebook {
  const problems: Problem[] = [];
  const read = (file: string): SourceFile | undefined => collectProblems({ problems }, () => readSource(file));
  const lock = existsSync(lockPath(settings.file)) ? read(lockPath(settings.file)) : undefined;
  const sources: RulebookSources = {
    adapters: Object.fromEntries(
      [...settings.upstreams].map(([name, { adapterPath }]) => [
        name,
        adapterPath ? (read(adapterPath) ?? null) : null,
      ]),
    ),
    policies: policyFiles(settings.policyPaths).flatMap((file) => read(file) ?? []),
    ...(lock && { lock }),
    sqlTools: sqlToolUpstreams(settings),
  };
  if (problems.length > 0) throw new ProblemsError(problems);
  return build(sources, settings);
}

/** Does no I/O. The hash depends on what the files say, not on where they are. */
export function buildRulebook(sources: RulebookSources): Rulebook {
  return build(sources);
}

/** Files from the store come without `settings`, and so skip the checks that an earlier release did not make. */
function build(sources: RulebookSources, settings?: Settings): Rulebook {
  const adapterDocuments = Object.entries(sources.adapters).map(
    ([upstream, source]) => [upstream, new Document(source ?? { path: upstream, text: "" })] as const,
  );
  const policyDocuments = sources.policies.map((source) => new Document(source));
  const documents = [...adapterDocuments.map(([, document]) => document), ...policyDocuments];
  const problemsSoFar = (): Problem[] => documents.flatMap((document) => document.summary());
  // With an adapter unread, every use of its lookups would be reported as well.
  if (adapterDocuments.some(([, document]) => document.value === undefined)) throw new ProblemsError(problemsSoFar());

  const lookups = new Map(adapterDocuments.map(([upstream, document]) => [upstream, declaredLookups(document)]));
  const adapters = new Map<string, Adapter>();
  for (const [upstream, document] of adapterDocuments) {
    const adapter = readAdapter(document, upstream, lookups, sources.sqlTools?.includes(upstream));
    if (!adapter) continue;
    if (settings && document.problems.length === 0) document.problems.push(...checkAdapterFits(settings, adapter));
    // An emptied adapter loses its fixed and secret arguments.
    if (settings && sources.adapters[upstream]?.text.trim() === "") {
      document.report([], "this adapter is empty", `restore its content, or remove "adapter" from ${upstream}`);
    }
    adapters.set(upstream, adapter);
  }
  const policies: Policy[] = [];
  for (const document of policyDocuments) {
    const policy = readPolicy(document, lookups);
    if (!policy) continue;
    if (settings && document.problems.length === 0) {
      document.problems.push(...checkPolicyApplies(settings, policy, document));
    }
    policies.push(policy);
  }
  const problems = problemsSoFar();
  const { lock } = sources;
  const pins = (lock && collectProblems({ problems }, () => readLock(lock))) ?? new Map();
  if (problems.length > 0) throw new ProblemsError(problems);
  return {
    hash: hashOf(sources),
    sources,
    adapters,
    policies: withShadowLimitsApart(policies),
    pins,
    names: { lets: new Map(), lookups },
  };
}

function hashOf({ adapters, policies, lock, sqlTools = [] }: RulebookSources): string {
  const adapterTexts = Object.entries(adapters).map(([upstream, source]) => [upstream, source?.text ?? null] as const);
  return sha256(
    canonical([Object.fromEntries(adapterTexts), policies.map(({ text }) => text), lock?.text ?? null, ...sqlTools]),
  );
}

/** What an adapter asks for and readback.yaml does not give. */
function checkAdapterFits({ upstreams, secretKey }: Settings, adapter: Adapter): Problem[] {
  const problems: Problem[] = [];
  const upstream = upstreams.get(adapter.upstream);
  const wanted = SOURCE_OF_KIND[upstream?.kind ?? "stdio"];
  for (const { name, source, at } of adapter.lookups.values()) {
    if (source.kind === wanted || (source.kind === "tool" && upstream && servesTools(upstream))) continue;
    const message = `the lookup ${name} uses "${source.kind}", which the upstream ${adapter.upstream} cannot serve`;
    problems.push({
      severity: "error",
      message,
      hint: `use "${wanted}", or move it to another upstream's adapter`,
      at,
    });
  }
  const withSecrets = [...[...adapter.tools.values()].flat(), adapter.undescribed].find(
    (each) => each.secretArgs.length,
  );
  if (withSecrets && secretKey === undefined) {
    const message = `the adapter of ${adapter.upstream} has secret_args, but there is no key to encrypt them with`;
    problems.push({ severity: "error", message, hint: "set secret_key in readback.yaml", at: withSecrets.at });
  }
  return problems;
}
