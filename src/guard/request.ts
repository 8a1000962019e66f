import type { JsonObject } from "../base/json.js";
import type { Peer, ToolResult } from "../base/mcp.js";
import type { RunTerms } from "../config/rulebook.js";
import type { Call, RequestSource } from "../model/call.js";
import type { Identity } from "../model/receipt.js";

/** An agent, and the run whose token it presented, if it did. */
export interface Caller {
  agent: Identity;
  /** The user that its run names. Read it through `userOf`, since otherwise the agent is the user. */
  user?: Identity | undefined;
  run?: { id: string; terms: RunTerms };
}

export interface CallRequest {
  caller: Caller;
  /** The tool's name as the agent sees it. */
  name: string;
  args: JsonObject;
  /** The request's `_meta`, less the progress token and the protocol's own keys. It is passed on to the upstream. */
  meta?: JsonObject | undefined;
  /** Aborts when the client cancels or disconnects. */
  signal?: AbortSignal | undefined;
  peer?: Peer | undefined;
  source?: (() => RequestSource) | undefined;
}

export interface Answered {
  call: Call;
  result: ToolResult;
}

/** A hidden tool and a tool that does not exist get this same answer. */
export class UnknownTool extends Error {
  constructor(name: string) {
    super(`Unknown tool: ${name}`);
  }
}
