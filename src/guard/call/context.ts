import type { JsonObject } from "../../base/json.js";
import type { Peer } from "../../base/mcp.js";
import type { Rulebook, ToolEntry } from "../../config/rulebook.js";
import type { Approval, Voter } from "../../model/approval.js";
import type { Call, CallDetails, EarlyResult } from "../../model/call.js";
import type { Access } from "../../policy/access.js";
import type { CatalogTool } from "../../policy/catalog.js";
import type { GuardDeps } from "../deps.js";
import type { CheckContext, UndoneWrite } from "../facts/checks.js";
import { FactLoader } from "../facts/loader.js";
import type { Caller } from "../request.js";
import type { Deadline } from "./deadline.js";
import type { Progress } from "./progress.js";

/** What is fixed for a call when it begins, from a request or from an approval. Steps read it and return values. */
export interface CallContext {
  readonly deps: GuardDeps;
  /** `observe` is a trial's baseline: the call is sent once as it came, and read back only for its run's verdict. */
  readonly mode: "enforce" | "shadow" | "observe";
  readonly caller: Caller;
  readonly rulebook: Rulebook;
  readonly access: Access;
  readonly tool: CatalogTool;
  readonly facts: FactLoader;
  readonly deadline: Deadline;
  readonly progress: Progress;
  /** The approval that it is being run on. */
  readonly approval?: Approval | undefined;
  readonly undo?: UndoContext | undefined;
  readonly meta?: JsonObject | undefined;
  readonly signal?: AbortSignal | undefined;
  readonly peer?: Peer | undefined;
}

/** What makes a call an undo. */
export interface UndoContext {
  readonly write: UndoneWrite;
  /** The write's locks, which its undo takes besides its own. */
  readonly locks: readonly string[];
  readonly askedBy: Voter | undefined;
  /** Reads the write's records again. Stops the undo if they have changed, and otherwise adds them to its evidence. */
  compare(undo: Call): Promise<{ details: CallDetails; stop?: EarlyResult }>;
}

export function createContext(parts: Omit<CallContext, "facts">, call: Call): CallContext {
  const { deps, mode, caller, rulebook, tool, deadline } = parts;
  const facts = new FactLoader(deps, {
    rulebook,
    agent: caller.agent,
    user: caller.user,
    run: { id: call.run, subject: caller.run?.terms.subject ?? {}, isolated: call.isolationKey !== "" },
    call: { tool: tool.id, args: call.args, argsSchema: tool.definition.inputSchema },
    history: { without: call.id },
    purpose: mode === "observe" ? "run_verdict" : "lookup",
    deadline,
  });
  return { facts, ...parts };
}

/** What the adapter says of this call. */
export function entryOf({ tool }: CallContext, { entry }: Call): ToolEntry {
  return (entry === null ? undefined : tool.entries[entry]) ?? tool.adapter.undescribed;
}

export function checksOf(context: CallContext, call: Call): CheckContext {
  return {
    entry: entryOf(context, call),
    names: context.tool.adapter.names,
    facts: context.facts,
    undone: context.undo?.write,
  };
}
