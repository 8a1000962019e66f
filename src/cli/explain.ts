import type { Command } from "commander";
import { explain, type Inquiry } from "../author/explain/explain.js";
import { madeUpInquiry, type MadeUpOptions } from "../author/explain/made-up.js";
import { explanationText } from "../author/explain/print.js";
import { redactExplanation } from "../author/explain/redact.js";
import { saveAsTest } from "../author/explain/save.js";
import { storedInquiry, type StoredOptions } from "../author/explain/stored.js";
import { loadSettingsOffline, loadStoreSettings } from "../author/placeholders.js";
import { withStore } from "../author/with-store.js";
import { didYouMean } from "../base/nearest.js";
import { paintFor } from "../base/paint.js";
import { UserError } from "../base/problem.js";
import { loadSettings } from "../config/load.js";
import { loadParser } from "../sql/parser.js";
import { configOption, jsonOption, report } from "./options.js";

interface Options extends MadeUpOptions, StoredOptions {
  config: string;
  json?: boolean;
  rule?: string;
  save?: string;
  name?: string;
}

export function define(command: Command): void {
  command
    .argument("<call>", "the id of a stored call, or a tool as upstream.tool")
    .addOption(configOption())
    .option("--args <json>", "for a tool: the arguments, as JSON, YAML or a file")
    .option("--as <id>", "for a tool: the agent; by default the only one")
    .option(
      "--given <yaml>",
      "for a tool: facts, history, messages, used, subject, user and now, as in a test; or a file",
    )
    .option("--current", "for a stored call: use today's files, not those that evaluated it")
    .option("--offline", "start no upstream")
    .option("--rule <id>", "show only this rule")
    .option("--save <file>", "add the call to this *.test.yaml")
    .option("--name <text>", "the name of the saved case")
    .addOption(jsonOption())
    .action(async (call: string, options: Options) => {
      await loadParser();
      const inquiry = await inquiryInto(call, options);
      const { secrets } = loadSettingsOffline(options.config);
      const explanation = redactExplanation(explain(inquiry), inquiry, secrets);
      const { rule, save } = options;
      const rules = explanation.rules.filter(({ id }) => rule === undefined || id === rule);
      if (rule !== undefined && rules.length === 0) {
        const ids = explanation.rules.map(({ id }) => id);
        throw new UserError(
          `No rule "${rule}" applies to this call; ${didYouMean(rule, ids) ?? "leave out --rule to see those that do."}`,
        );
      }
      report({ ...explanation, rules }, options.json, (value) => explanationText(value, paintFor(process.stdout)));
      if (save === undefined) return;
      const { keptRedacted } = saveAsTest(save, inquiry, options.name, secrets);
      const kept = keptRedacted ? ", redacted fields included, because the verdict depends on them" : "";
      process.stderr.write(`Added a case to ${save}. Read it before you commit it: it holds real records${kept}.\n`);
    });
}

async function inquiryInto(call: string, options: Options): Promise<Inquiry> {
  const { config, offline, current, args, as, given } = options;
  if (!/^call_[0-9a-z]+$/.test(call)) {
    if (current) throw new UserError("--current requires the id of a stored call.");
    return madeUpInquiry(offline ? loadSettingsOffline(config) : loadSettings(config), call, options);
  }
  if ((args ?? as ?? given) !== undefined)
    throw new UserError("--args, --as and --given apply to a tool, not to a stored call.");
  const settings = offline ? loadStoreSettings(config).settings : loadSettings(config);
  return withStore(settings, (store) => storedInquiry(store, settings, call, options));
}
