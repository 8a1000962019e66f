import { isObject } from "../../base/json.js";
import { messageOf } from "../../base/problem.js";
import type { Rulebook } from "../../config/rulebook.js";
import type { Call } from "../../model/call.js";
import { findCall } from "../../store/calls.js";
import { getRun } from "../../store/queries.js";
import type { Purpose } from "../../upstream/connection.js";
import type { CheckContext } from "./checks.js";
import { type FactDeps, FactLoader } from "./loader.js";
import type { ToolRegistry } from "./registry.js";

/** The checks that a stored call began with, whatever has been reloaded since. */
export async function contextFromStoredCall(
  deps: FactDeps & { registry: ToolRegistry },
  call: Call,
  purpose: Purpose,
): Promise<CheckContext | { error: string }> {
  if (call.undecryptable) return { error: "the call was stored under another secret_key" };
  try {
    const rulebook = await deps.registry.rulebookOf(call.rulebook);
    const dot = call.tool.indexOf(".");
    const adapter = rulebook.adapters.get(call.tool.slice(0, dot));
    const entry =
      call.entry === null ? adapter?.undescribed : adapter?.tools.get(call.tool.slice(dot + 1))?.[call.entry];
    if (!adapter || !entry) return { error: `the stored files do not describe ${call.tool}` };
    const own = { entry, names: adapter.names, facts: await factsForStoredCall(deps, call, rulebook, purpose) };
    if (call.undoOf === undefined) return own;
    const write = await findCall(deps.store, call.undoOf);
    if (!write) return { error: "the call that it undoes is no longer stored" };
    const checks = await contextFromStoredCall(deps, write, purpose);
    return "error" in checks ? checks : { ...own, undone: { call: write, checks } };
  } catch (error) {
    return { error: messageOf(error) };
  }
}

export async function factsForStoredCall(
  deps: FactDeps & { registry: ToolRegistry },
  call: Call,
  rulebook: Rulebook,
  purpose: Purpose,
): Promise<FactLoader> {
  const { registry, store, clock, settings } = deps;
  const subject = (await getRun(store.db, call.run))?.terms.subject;
  return new FactLoader(deps, {
    rulebook,
    agent: call.agent,
    user: call.user,
    run: { id: call.run, subject: isObject(subject) ? subject : {}, isolated: call.isolationKey !== "" },
    call: {
      tool: call.tool,
      args: call.args,
      argsSchema: (await registry.toolOf(call))?.definition.inputSchema,
    },
    history: { before: call.id, atMs: call.createdAt },
    purpose,
    deadline: { untilMs: clock.now() + settings.deadlineMs },
  });
}
