import type { ToolDefinition } from "../../base/mcp.js";
import { SchemaView } from "../../expr/schema.js";

export type Kind =
  "get" | "list" | "create" | "launch" | "upsert" | "update" | "delete" | "transition" | "resume" | "other";

/** What a write turns out to do once its arguments are considered too. */
export type WriteKind = Kind | "archive" | "attach" | "detach" | "publish" | "relocate" | "revise";

export interface Param {
  name: string;
  words: string[];
  required: boolean;
  /** The JSON types that it takes, null aside. */
  types: string[];
  description: string;
  view: SchemaView | undefined;
  /** In a batch, the value is each item or one of its fields. */
  place?: "item" | "field";
}

/** A tool, as far as its name and schema say what it does and to what. */
export interface Tool {
  definition: ToolDefinition;
  name: string;
  /** Undefined if no verb in the name is known. */
  kind: WriteKind | undefined;
  verb: string;
  /** Singular words, the head last: ["merge", "request", "note"]. */
  noun: string[];
  /** What its description calls that thing. */
  alias: string | undefined;
  params: Param[];
  /** For a write that is taken item by item: the list. */
  batch?: Param;
  /** For a read that gives several lists: the one that is meant. */
  part?: string;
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

/** add_comment_to_issue is add_issue_comment. */
const OWNER_LAST = /\b(add|remove|delete|create|get|list) (.+) (?:to|from|on|for|of) (.+)$/;

const FILLERS = /^(a|an|the|api|by|id|one|single|all|batch|bulk|multiple|detail|info|metadata|content|text)$/;

export const isReading = (kind: WriteKind | undefined): boolean => kind === "get" || kind === "list";

export function wordsOf(name: string): string[] {
  const spaced = name.replaceAll(/([a-z\d])([A-Z])/g, "$1 $2");
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

export function singular(word: string): string {
  if (/(ss|us|is)$/.test(word)) return word;
  return word.replace(/ies$/, "y").replace(/(ch|sh|ss|x|status)es$|s$/, "$1");
}

export function toolOf(definition: ToolDefinition): Tool {
  const params = paramsOf(SchemaView.of(definition.inputSchema));
  const phrase = wordsOf(definition.name).join(" ").replace(MARK_DONE, "complete $1").replace(OWNER_LAST, "$1 $3 $2");
  const words = wordsOf(phrase);
  const place = words.findIndex((word) => KINDS.has(word));
  const verb = words[place] ?? "";
  const joined = /^(or|and)$/.test(words[place + 1] ?? "") ? words[place + 2] : undefined;
  const rest = words.toSpliced(place < 0 ? words.length : place, joined ? 3 : 1).map(singular);
  // In issueGetIssue the first word is a namespace.
  const noun = rest
    .filter((word) => !FILLERS.test(word))
    .filter((word, index, all) => word !== all[index - 1])
    .flatMap((word) => speltOut(word, params));
  const isPlural = singular(words.at(-1) ?? "") !== words.at(-1) && rest.at(-1) === noun.at(-1);
  const kind = joined ? (verb === "create" && joined === "update" ? "upsert" : "other") : KINDS.get(verb);
  return {
    definition,
    name: definition.name,
    kind: readingKind(definition, kind, isPlural, words.at(-1) ?? "") ?? kind,
    verb,
    noun: verb.endsWith("protect") ? ["protected", ...noun] : noun,
    alias: DESCRIBED.exec(definition.description ?? "")?.[1],
    params,
  };
}

/** Beside merge_request_id, "mr" is a merge request. */
function speltOut(word: string, params: Param[]): string[] {
  const owners = params.map(({ words }) => words.slice(0, -1)).filter(({ length }) => length > 1);
  return owners.find((owner) => owner.map(([initial]) => initial).join("") === word) ?? [word];
}

/** get_comments is a list, and list_folder reads one folder. */
function readingKind(tool: ToolDefinition, kind: Kind | undefined, isPlural: boolean, last: string): Kind | undefined {
  if (kind === "list" && /^(directory|folder)$/.test(last)) return "get";
  const reads = kind === "get" || (kind === undefined && tool.annotations?.readOnlyHint === true);
  return reads && isPlural && !/setting|preference/.test(tool.name) ? "list" : undefined;
}

export function typesOf(view: SchemaView | undefined): string[] {
  const types = (view?.parts ?? []).flatMap(({ type }) => type ?? []);
  return [...new Set(types.filter((type) => typeof type === "string").filter((type) => type !== "null"))];
}

export function paramsOf(view: SchemaView): Param[] {
  const required = view.parts.flatMap((part) => part.required ?? []);
  return view.fieldNames.map((name) => ({
    name,
    words: wordsOf(
      wordsOf(name)
        .join(" ")
        .replace(/\bid or (key|name|slug)$/, "id"),
    ),
    view: view.field(name),
    required: required.includes(name),
    types: typesOf(view.field(name)),
    description: (view.field(name)?.parts ?? [])
      .flatMap(({ description }) => (typeof description === "string" ? description : []))
      .join(" "),
  }));
}
