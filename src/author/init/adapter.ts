import type { JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { Effect } from "../../model/receipt.js";
import { choosePairing, type Draft, draftChecks } from "./checks.js";
import { effectOf, isRead } from "./effect.js";
import { guardsFor } from "./guards.js";
import { lookupOf, newIdOf } from "./spelling.js";
import { type Tool, toolOf } from "./tool.js";
import { type Comment, yamlText } from "./yaml-text.js";

export type DraftedTool = { tool: Tool; effect: Effect; draft: Draft | undefined };

/** Longer than the 30 seconds that a grace period usually is, and within a call's deadline. */
const GRACEFUL_SETTLE = "40s";

const HEADING = [
  "Drafted by `readback init` from the tools' names, schemas and annotations. No tool was called.",
  "Every line is a guess: check that the reads only read, and go through each REVIEW.",
  "A check whose `when` fails steps aside, and the write is `unverified`. Once you know a record's shape, drop the `when`.",
];

export function draftTools(definitions: readonly ToolDefinition[]): DraftedTool[] {
  const tools = definitions.map(toolOf);
  const choices = tools.map((tool) => (isRead(tool) ? undefined : choosePairing(tool, tools)));
  const used = new Set(choices.flatMap((choice) => choice?.pairing.params ?? []));
  return tools.map((tool, index) => {
    const choice = choices[index];
    const params = choice?.pairing.reader.params.filter((param) => used.has(param)) ?? [];
    const draft = choice && draftChecks(choice.writer, { ...choice.pairing, params }, tools);
    const keys = draft?.pairing.bindings.flatMap(({ from }) => (from?.required ? [from.name] : []));
    return { tool, effect: effectOf(tool, keys), draft };
  });
}

/** The sections of an adapter that describe these tools, and the comments that go above their keys. */
export function sectionsFor(drafted: readonly DraftedTool[]) {
  const [reads, writes] = [
    drafted.filter(({ effect }) => effect === "read"),
    drafted.filter(({ effect }) => effect !== "read"),
  ];
  const isGraceful = writes.some(({ tool }) => tool.params.some(({ words }) => words.includes("grace")));
  const lookups = Object.fromEntries(writes.flatMap(({ draft }) => (draft ? [lookupOf(draft.pairing)] : [])));
  const tools = Object.fromEntries([...reads, ...writes].map((each) => [each.tool.name, entryOf(each, isGraceful)]));
  const ids = writes.flatMap(({ draft }) => [draft && newIdOf(draft.pairing)]).filter((id) => id !== undefined);
  const guards = guardsFor(JSON.stringify([lookups, tools, ids]));
  const lets = Object.fromEntries([...ids, ...guards.map(([signature, , body]) => [signature, body] as const)]);
  const comments = [
    ...writes.map((each): Comment => [["tools", each.tool.name], reviewOf(each)]),
    ...guards.map(([signature, comment]): Comment => [["let", signature], [comment]]),
  ];
  return { lookups, tools, lets, comments };
}

export function draftAdapter(upstream: string, definitions: readonly ToolDefinition[]): string {
  const { lookups, tools, lets, comments } = sectionsFor(draftTools(definitions));
  const file = {
    description: `The tools of ${upstream}`,
    ...(Object.keys(lookups).length > 0 && { lookups }),
    tools,
    ...(Object.keys(lets).length > 0 && { let: lets }),
  };
  return yamlText(file, HEADING, [...Object.keys(file).map((key): Comment => [[key], []]), ...comments]);
}

function entryOf({ tool, effect, draft }: DraftedTool, isGraceful: boolean): JsonObject {
  if (effect === "read") return { effect };
  if (!draft) return { effect, verify: "none" };
  // An idempotent write is verified even if it met its checks beforehand, so they have to cover all of it.
  const isIdempotent =
    tool.kind === "update" && tool.definition.annotations?.idempotentHint === true && draft.unread.length === 0;
  return {
    effect,
    ...(isIdempotent && { idempotent: true }),
    ...(isGraceful && tool.kind === "delete" && { settle: GRACEFUL_SETTLE }),
    ...(draft.lock && { lock: draft.lock }),
    verify: draft.checks,
  };
}

function reviewOf({ draft }: DraftedTool): string[] {
  if (!draft) return ["REVIEW: no way to read this back was found."];
  const unread = draft.unread.length > 0 ? [`Not read back: ${draft.unread.join(", ")}.`] : [];
  return [`REVIEW: paired with ${draft.pairing.reader.name} by name.`, ...unread];
}
