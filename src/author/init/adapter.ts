import type { JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { Effect } from "../../model/receipt.js";
import { chooseReads, type Draft, draftChecks } from "./checks.js";
import { effectOf, isRead } from "./effect.js";
import { draftErrors, ERRORS_COMMENT } from "./errors.js";
import { exposedNames } from "./exposed-names.js";
import { guardsFor } from "./guards.js";
import type { Pairing } from "./pairing.js";
import { lookupOf, newIdOf } from "./spelling.js";
import { type Tool, toolOf } from "./tool.js";
import { type Comment, yamlText } from "./yaml-text.js";

export type DraftedTool = { tool: Tool; effect: Effect; draft: Draft | undefined };

/** Longer than the 30 seconds that a grace period usually is, and within a call's deadline. */
const GRACEFUL_SETTLE = "40s";

const HEADING = [
  "Drafted by `readback init` from the tools' names, schemas and annotations. No tool was called.",
  "Every line is a guess: check that the reads only read, and go through each REVIEW.",
  "Where a `guess` or a `when` leaves doubt, the write is `unverified`, with the reason. Drop them once you know the record.",
];

export function draftTools(definitions: readonly ToolDefinition[]): DraftedTool[] {
  const tools = definitions.map(toolOf);
  const choices = tools.map((tool) => (isRead(tool) ? undefined : chooseReads(tool, tools)));
  const used = new Set(choices.flatMap((choice) => choice?.pairings.flatMap(({ params }) => params) ?? []));
  const shared = (pairing: Pairing): Pairing => ({
    ...pairing,
    params: pairing.reader.params.filter((param) => used.has(param)),
  });
  return tools.map((tool, index) => {
    const choice = choices[index];
    const draft = choice && draftChecks({ ...choice, pairings: choice.pairings.map(shared) }, tools);
    // A read that may not show the write is no reason to let it through unapproved.
    const bindings = draft?.isByKey ? undefined : draft?.pairings[0]?.bindings;
    const keys = bindings?.flatMap(({ from }) => (from?.required ? [from.name] : []));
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
  const pairings = writes.flatMap(({ draft }) => draft?.pairings ?? []);
  const lookups = Object.fromEntries(pairings.map(lookupOf));
  const tools = Object.fromEntries([...reads, ...writes].map((each) => [each.tool.name, entryOf(each, isGraceful)]));
  const ids = pairings.map(newIdOf).filter((id) => id !== undefined);
  const guards = guardsFor(JSON.stringify([lookups, tools, ids]));
  const lets = Object.fromEntries([...ids, ...guards.map(([signature, , body]) => [signature, body] as const)]);
  const comments = [
    ...writes.map((each): Comment => [["tools", each.tool.name], reviewOf(each)]),
    ...guards.map(([signature, comment]): Comment => [["let", signature], [comment]]),
  ];
  return { lookups, tools, lets, comments };
}

export function draftAdapter(upstream: string, definitions: readonly ToolDefinition[], prefix = ""): string {
  const drafted = draftTools(definitions);
  const { lookups, tools, lets, comments } = sectionsFor(drafted);
  const renamed = exposedNames(Object.keys(tools), prefix);
  const entries = Object.entries(tools).map(([tool, entry]) => {
    const name = renamed.get(tool);
    return [tool, name === undefined ? entry : { ...entry, expose: { name } }] as const;
  });
  const readsOfFiles = drafted
    .filter(({ tool, effect }) => effect === "read" && /^(file|object|blob)$/.test(tool.noun.at(-1) ?? ""))
    .map(({ tool }) => tool.name);
  const file = {
    description: `The tools of ${upstream}`,
    ...(Object.keys(lookups).length > 0 && { lookups }),
    tools: Object.fromEntries(entries),
    errors: draftErrors(readsOfFiles),
    ...(Object.keys(lets).length > 0 && { let: lets }),
  };
  return yamlText(file, HEADING, [
    ...Object.keys(file).map((key): Comment => [[key], []]),
    ERRORS_COMMENT,
    ...comments,
  ]);
}

function entryOf({ tool, effect, draft }: DraftedTool, isGraceful: boolean): JsonObject {
  if (effect === "read") return { effect };
  if (!draft) return { effect, verify: "none" };
  // An idempotent write is verified even if it met its checks beforehand, so they have to cover all of it.
  const isIdempotent =
    tool.kind === "update" &&
    tool.definition.annotations?.idempotentHint === true &&
    !draft.isByKey &&
    draft.unread.length === 0;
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
  const readers = draft.pairings.map(({ reader }) => reader.name).join(" and ");
  return [`REVIEW: paired with ${readers} by ${draft.isByKey ? "key" : "name"}.`, ...unread];
}
