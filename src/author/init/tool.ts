import type { ToolDefinition } from "../../base/mcp.js";
import { SchemaView } from "../../expr/schema.js";

export type Kind =
  "get" | "list" | "create" | "launch" | "upsert" | "update" | "delete" | "transition" | "resume" | "other";

export interface Param {
  name: string;
  words: string[];
  required: boolean;
  /** The JSON types that it takes, null aside. */
  types: string[];
  description: string;
}

/** A tool, as far as its name and schema say what it does and to what. */
export interface Tool {
  definition: ToolDefinition;
  name: string;
  /** Undefined if no verb in the name is known. */
  kind: Kind | undefined;
  verb: string;
  /** Singular words, the head last: ["merge", "request", "note"]. */
  noun: string[];
  /** What its description calls that thing. */
  alias: string | undefined;
  params: Param[];
}

const VERBS: Record<Kind, string> = {
  get: "get read retrieve fetch describe show view lookup inspect",
  list: "list search find",
  create: "create add insert post new register apply protect",
  launch: "deploy fork launch provision run",
  upsert: "upsert write put save",
  update: "update patch edit modify set change",
  delete: "delete remove destroy drop unprotect",
  transition: "close cancel reopen complete resolve pause merge",
  resume: "restore resume unpause start reactivate",
  other:
    "approve archive assign charge clear download exec execute import install invite kill mark move pay publish " +
    "purge push rebase refund rename reply reset restart revoke scale send stop submit sync toggle transfer " +
    "trigger truncate upload",
};
const KINDS = new Map(
  Object.entries(VERBS).flatMap(([kind, verbs]) => verbs.split(" ").map((verb) => [verb, kind as Kind])),
);

const MARK_DONE = /\bmark (.+?) (?:as )?(?:done|completed?)$/;

/** The object of a description's first verb, as in "Create a new GitLab project for a team." */
const DESCRIBED = /^\w+ an? (?:new )?(?:[A-Z]\w+ )?([a-z]+)(?:\.|$| (?:in|to|for|under|from) )/;

const FILLERS = /^(a|an|the|api|by|id|one|single|all|detail|info|content|text)$/;

export const isReading = (kind: Kind | undefined): boolean => kind === "get" || kind === "list";

export function wordsOf(name: string): string[] {
  const spaced = name.replaceAll(/([a-z\d])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

export function singular(word: string): string {
  if (/(ss|us|is)$/.test(word)) return word;
  return word.replace(/ies$/, "y").replace(/(ch|sh|ss|x|status)es$|s$/, "$1");
}

export function toolOf(definition: ToolDefinition): Tool {
  const words = wordsOf(wordsOf(definition.name).join(" ").replace(MARK_DONE, "complete $1"));
  const place = words.findIndex((word) => KINDS.has(word));
  const verb = words[place] ?? "";
  const joined = /^(or|and)$/.test(words[place + 1] ?? "") ? words[place + 2] : undefined;
  const rest = words.toSpliced(place < 0 ? words.length : place, joined ? 3 : 1).map(singular);
  const noun = rest.filter((word) => !FILLERS.test(word));
  const isPlural = singular(words.at(-1) ?? "") !== words.at(-1) && rest.at(-1) === noun.at(-1);
  const kind = joined ? (verb === "create" && joined === "update" ? "upsert" : "other") : KINDS.get(verb);
  return {
    definition,
    name: definition.name,
    kind: kind === "get" && isPlural && !/setting|preference/.test(definition.name) ? "list" : kind,
    verb,
    noun: verb.endsWith("protect") ? ["protected", ...noun] : noun,
    alias: DESCRIBED.exec(definition.description ?? "")?.[1],
    params: paramsOf(definition),
  };
}

export function typesOf(view: SchemaView | undefined): string[] {
  const types = (view?.parts ?? []).flatMap(({ type }) => type ?? []);
  return [...new Set(types.filter((type) => typeof type === "string").filter((type) => type !== "null"))];
}

function paramsOf({ inputSchema }: ToolDefinition): Param[] {
  const view = SchemaView.of(inputSchema);
  const required = Array.isArray(inputSchema.required) ? inputSchema.required : [];
  return view.fieldNames.map((name) => ({
    name,
    words: wordsOf(name),
    required: required.includes(name),
    types: typesOf(view.field(name)),
    description: (view.field(name)?.parts ?? [])
      .flatMap(({ description }) => (typeof description === "string" ? description : []))
      .join(" "),
  }));
}
