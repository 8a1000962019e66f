import { type Command, Option } from "commander";
import { silentLog } from "../base/log.js";
import { UserError } from "../base/problem.js";
import { visible } from "../base/visible.js";
import type { Call } from "../client/shapes.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import { openGuard } from "../guard/create.js";
import type { Guard } from "../guard/guard.js";
import { UndoRefusal } from "../guard/undo/refusals.js";
import type { Identity } from "../model/receipt.js";
import type { RunUndo, UndoPreview } from "../model/undo.js";
import { baseUrl } from "../notifications/views.js";
import { calls } from "../server/routes/calls.js";
import { failureOf } from "../server/routes/failure.js";
import { oneOf } from "../server/routes/reading.js";
import { describeFinding } from "../verify/describe-finding.js";
import { approver, type AuthFlags, type Flags, withInbox } from "./inbox.js";
import { configOption, jsonOption, report } from "./options.js";

type Options = Flags & AuthFlags & { preview?: boolean };

export function define(command: Command): void {
  const key = new Option("--key <key>", "your API key or JWT; other users can see a flag, so prefer the variable");
  command
    .argument("<id>", "a call or a run")
    .option("--preview", "show what would be sent, and send nothing")
    .addOption(key.env("READBACK_KEY"))
    .addOption(configOption())
    .addOption(jsonOption())
    .action(undo);
}

/** It reaches the upstreams itself, as a replica would, so no proxy has to be up. */
async function undo(id: string, options: Options): Promise<void> {
  if (!/^(call|run)_/.test(id)) throw new UserError("Give the id of a call (call_…) or of a run (run_…).");
  const by = await withInbox(options, (inbox) => approver(inbox, options));
  const settings = loadSettings(options.config);
  const guard = await openGuard(settings, loadRulebook(settings), { log: silentLog });
  try {
    await guard.start();
    const act = options.preview ? preview : id.startsWith("run_") ? undoRun : undoCall;
    if (!(await act(guard, id, options.json, by))) process.exitCode = 1;
  } finally {
    await guard.stop();
  }
}

async function preview(guard: Guard, id: string, json: boolean | undefined): Promise<boolean> {
  const isRun = id.startsWith("run_");
  const items = isRun ? await guard.previewRunUndo(id) : [await guard.previewCallUndo(id)];
  report(isRun ? { items } : items[0], json, () => lines(items.flatMap(previewLines)));
  return items.every(({ sends }) => sends);
}

async function undoCall(guard: Guard, id: string, json: boolean | undefined, by: Identity): Promise<boolean> {
  try {
    const { id: sent } = await guard.undoCall(id, by);
    const call = await oneOf(calls, { source: guard, base: baseUrl(guard.settings) }, sent);
    report(call, json, () => lines(callLines(id, call)));
    return call.outcome === "verified";
  } catch (error) {
    if (!(error instanceof UndoRefusal)) throw error;
    report({ error: failureOf(error) }, json, () => lines([`${id} was not undone. ${error.message}`]));
    return false;
  }
}

async function undoRun(guard: Guard, id: string, json: boolean | undefined, by: Identity): Promise<boolean> {
  const result = await guard.undoRun(id, by);
  report(result, json, () => lines(runLines(result)));
  return result.not_restored.length === 0;
}

function lines(all: string[]): string {
  return all.map((line) => visible(line)).join("\n") || "The run changed nothing.";
}

function previewLines({ call, tool, sends, previews, why }: UndoPreview): string[] {
  if (!sends) return [`${tool} (${call}) cannot be undone. ${why}`];
  return [
    `${tool} (${call}) would be undone by ${sends.tool} ${JSON.stringify(sends.args)}`,
    ...previews.map(({ record, now, becomes }) => `  ${record}: ${JSON.stringify(now)} → ${JSON.stringify(becomes)}`),
  ];
}

function callLines(write: string, { id, outcome, approval, why, rules, findings }: Call): string[] {
  if (outcome === "verified") return [`${write} is undone, and its record was read back (${id}).`];
  if (outcome === "held") return [`The undo of ${write} is held for a further approval (${approval}).`];
  const denials = rules.flatMap((rule) => (rule.then === "deny" ? `${rule.id}: ${rule.message ?? "denied"}` : []));
  const found = findings.map(({ path = "", ...finding }) =>
    describeFinding({ ...finding, path, kind: finding.kind === "extra_effect" ? finding.kind : "wrong_value" }),
  );
  const reasons = [...denials, ...found, ...(why ? [why] : [])];
  return [`The undo of ${write} ended ${outcome} (${id}).`, ...reasons.map((reason) => `  ${reason}`)];
}

function runLines({ restored, not_restored }: RunUndo): string[] {
  return [
    ...restored.map(({ call, tool }) => `restored      ${tool} (${call})`),
    ...not_restored.map(({ call, tool, why }) => `not restored  ${tool} (${call}): ${why}`),
  ];
}
