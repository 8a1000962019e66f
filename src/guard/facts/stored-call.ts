import { isObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { ToolEntry } from "../../config/rulebook.js";
import type { Evaluated, Names } from "../../expr/types.js";
import type { Call } from "../../model/call.js";
import { getRun } from "../../store/queries.js";
import type { Purpose } from "../../upstream/connection.js";
import type { GuardDeps } from "../deps.js";
import { Reading } from "./loader.js";

export interface Revisited {
  entry: ToolEntry;
  names: Names;
  reading: Reading;
}

/** The checks that a stored call began with, whatever has been reloaded since, and a way to read for them. */
export async function revisit(
  deps: GuardDeps,
  call: Call,
  purpose: Purpose,
): Promise<Revisited | Extract<Evaluated, { error: string }>> {
  const { registry, store, clock, settings } = deps;
  if (call.undecryptable) return { error: "the call was stored under another secret_key" };
  try {
    const rulebook = await registry.rulebookOf(call.rulebook);
    const dot = call.tool.indexOf(".");
    const adapter = rulebook.adapters.get(call.tool.slice(0, dot));
    const entry =
      call.entry === null ? adapter?.undescribed : adapter?.tools.get(call.tool.slice(dot + 1))?.[call.entry];
    if (!adapter || !entry) return { error: `the stored files do not describe ${call.tool}` };
    const subject = (await getRun(store.db, call.run))?.terms.subject;
    const reading = new Reading(deps, {
      rulebook,
      agent: call.agent,
      run: { id: call.run, subject: isObject(subject) ? subject : {}, isolated: call.isolationKey !== "" },
      call: {
        tool: call.tool,
        args: call.args,
        argsSchema: registry.catalog.byId.get(call.tool)?.definition.inputSchema,
      },
      history: { before: call.id },
      purpose,
      untilMs: clock.now() + settings.deadlineMs,
    });
    return { entry, names: adapter.names, reading };
  } catch (error) {
    return { error: messageOf(error) };
  }
}
