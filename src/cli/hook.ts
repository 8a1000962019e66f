import { text } from "node:stream/consumers";
import type { Command } from "commander";
import { z } from "zod";
import { silentLog } from "../base/log.js";
import { messageOf, UserError } from "../base/problem.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import { openGuard } from "../guard/create.js";
import { agentNamed, asOption } from "./agent-option.js";
import { configOption } from "./options.js";

type Options = { config: string; as?: string };

/** The fields that Claude Code and Codex have in common. */
const eventSchema = z.object({
  hook_event_name: z.string(),
  session_id: z.string().default(""),
  prompt: z.string().optional(),
  stop_hook_active: z.boolean().nullish(),
  last_assistant_message: z.string().nullish(),
});

/** Both clients read exit code 2 as "block". A mistake here must not erase each prompt, or block each stop for ever. */
const NON_BLOCKING_ERROR = 1;

export function define(command: Command): void {
  command
    .addOption(configOption())
    .addOption(asOption())
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : NON_BLOCKING_ERROR))
    .action(async (options: Options) => {
      try {
        const reason = await handle(await readEvent(), options);
        if (reason !== undefined) console.log(JSON.stringify({ decision: "block", reason }));
      } catch (error) {
        console.error(`readback hook: ${messageOf(error)}`);
        process.exitCode = NON_BLOCKING_ERROR;
      }
    });
}

async function readEvent(): Promise<z.output<typeof eventSchema>> {
  const expected = "Standard input must be the JSON of a Claude Code or Codex hook event";
  if (process.stdin.isTTY) throw new UserError(`${expected}.`);
  try {
    return eventSchema.parse(JSON.parse(await text(process.stdin)));
  } catch (error) {
    throw new UserError(`${expected}: ${error instanceof z.ZodError ? z.prettifyError(error) : "it is not JSON"}`);
  }
}

/** Returns the reason to block, if there is one. */
async function handle(event: z.output<typeof eventSchema>, options: Options): Promise<string | undefined> {
  const isPrompt = event.hook_event_name === "UserPromptSubmit";
  // `stop_hook_active` says that this turn has been blocked once already.
  if (!isPrompt && (event.hook_event_name !== "Stop" || event.stop_hook_active)) return undefined;
  const settings = loadSettings(options.config);
  const session = { agent: agentNamed(options.as, settings), id: event.session_id };
  const rulebook = loadRulebook(settings);
  try {
    const guard = await openGuard(settings, rulebook, { log: silentLog });
    try {
      if (!isPrompt) return await guard.hook.whyNotStop(session, event.last_assistant_message ?? undefined);
      await guard.hook.recordPrompt(session, event.prompt ?? "");
      return undefined;
    } finally {
      await guard.stop();
    }
  } catch (error) {
    if (isPrompt) throw error;
    console.error(`readback hook: ${messageOf(error)}`);
    return "Readback could not check this turn's writes. Tell the user so, and report as done only what was verified.";
  }
}
