import { type Command, Option } from "commander";
import { check, type CheckReport } from "../author/check/check.js";
import { checkAnnotations, checkText } from "../author/check/print.js";
import { listingsOf } from "../author/listings.js";
import { withConnections } from "../author/live.js";
import { loadSettingsOffline } from "../author/placeholders.js";
import { paintFor } from "../base/paint.js";
import { ProblemsError } from "../base/problem.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import { configOption, jsonOption, report } from "./options.js";

interface Options {
  config: string;
  offline?: boolean;
  as?: string;
  strict?: boolean;
  json?: boolean;
  github?: boolean;
}

export function define(command: Command): void {
  command
    .addOption(configOption())
    .option("--offline", "start no upstream: take the tools from readback.lock")
    .option("--as <user>", "list the tools of upstreams with user_auth through this user's connections")
    .option("--strict", "fail on warnings too")
    .addOption(jsonOption())
    .addOption(new Option("--github", "print GitHub annotations").conflicts("json"))
    .action(async (options: Options) => {
      const { json, github, strict } = options;
      let result: CheckReport;
      try {
        result = await checkFiles(options);
        if (result.problems.some(({ severity }) => strict || severity === "error")) process.exitCode = 1;
      } catch (error) {
        // Machine-readable output reports load errors in the same format as other problems.
        if (!(error instanceof ProblemsError) || !(json || github)) throw error;
        result = { problems: [...error.problems], upstreams: [], identities: [], writes: [] };
        process.exitCode = 2;
      }
      report(result, json, (value) =>
        github
          ? checkAnnotations(value, process.env.GITHUB_WORKSPACE ?? ".")
          : checkText(value, paintFor(process.stdout)),
      );
    });
}

async function checkFiles({ config, offline, as }: Options): Promise<CheckReport> {
  const settings = offline ? loadSettingsOffline(config) : loadSettings(config);
  const rulebook = loadRulebook(settings);
  const listings = await withConnections(
    settings,
    (connections) => listingsOf(settings, rulebook, connections),
    (upstream) => !offline && "prefix" in upstream,
    as,
  );
  return check(settings, rulebook, listings);
}
