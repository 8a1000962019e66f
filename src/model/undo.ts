import type { JsonObject } from "../base/json.js";
import type { Preview } from "./evidence.js";
import type { Finding, Outcome } from "./receipt.js";

/** What became of one write when its run was undone. */
export type UndoEntry = {
  call: string;
  tool: string;
  /** The call that undid it, or that tried to, and its outcome. */
  undo?: string;
  outcome?: Outcome;
  /** Why it was not restored. */
  why?: string;
  findings?: Finding[];
};

/** Newest first. A call that changed nothing is in neither list. */
export type RunUndo = { restored: UndoEntry[]; not_restored: UndoEntry[] };

/** What undoing a write would do now, or why it would be refused. */
export type UndoPreview = {
  call: string;
  tool: string;
  sends?: { tool: string; args: JsonObject };
  previews: Preview[];
  why?: string;
  findings?: Finding[];
};
