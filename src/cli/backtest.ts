import { resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { backtest } from "../author/backtest.js";
import { backtestText } from "../author/backtest-report.js";
import { loadStoreSettings } from "../author/placeholders.js";
import { withStore } from "../author/with-store.js";
import { parseDuration } from "../base/duration.js";
import { paintFor } from "../base/paint.js";
import { loadRulebook } from "../config/load.js";
import { attempt } from "../expr/evaluate.js";
import { parseTimestamp } from "../expr/time.js";
import { loadParser } from "../sql/parser.js";
import { configOption, jsonOption, report, wholeNumber } from "./options.js";

type Options = {
  config: string;
  json?: boolean;
  since?: number;
  agent?: string;
  tool?: string;
  examples: number;
  exitCode?: boolean;
};

export function define(command: Command): void {
  command
    .argument("[policies...]", "policy files or folders to try (default: those of readback.yaml, as they are now)")
    .addOption(configOption())
    .addOption(jsonOption())
    .option("--since <when>", "only calls since a time, or from the last 24h, 7d…", since)
    .option("--agent <id>", "only this agent's calls")
    .option("--tool <name>", "only calls to this upstream.tool; * is a wildcard")
    .option("--examples <count>", "how many calls to list for each kind of difference", wholeNumber, 5)
    .option("--exit-code", "exit 1 if any call would differ or cannot be evaluated")
    .action(async (paths: string[], options: Options) => {
      await loadParser();
      const { settings } = loadStoreSettings(options.config);
      const policyPaths = paths.length > 0 ? paths.map((path) => resolve(path)) : settings.policyPaths;
      const rulebook = loadRulebook({ ...settings, policyPaths });
      const results = await withStore(settings, (store) =>
        backtest(store, settings, rulebook, { ...options, sinceMs: options.since }),
      );
      report(results, options.json, (value) => backtestText(value, paintFor(process.stdout)));
      if (options.exitCode && results.groups.length > 0) process.exitCode = 1;
    });
}

function since(text: string): number {
  const agoMs = parseDuration(text);
  if (agoMs !== undefined) return Date.now() - agoMs;
  const time = attempt(() => parseTimestamp(text).getTime());
  if ("error" in time) throw new InvalidArgumentError("Write it like 24h, 7d or 2025-10-01T13:00:00Z.");
  return time.value;
}
