import type { JsonObject } from "../base/json.js";
import type { ToolDefinition } from "../base/mcp.js";
import type { Position } from "../base/problem.js";
import type { Expression, Names, Template } from "../expr/types.js";
import type { Action, Effect, ErrorClass } from "../model/receipt.js";

/** The adapters, policies and pins that calls are evaluated against. It is replaced whole on a reload. */
export interface Rulebook {
  hash: string;
  sources: RulebookSources;
  /** One for every upstream; an empty one where none is named. */
  adapters: ReadonlyMap<string, Adapter>;
  policies: readonly Policy[];
  /** readback.lock: tool definitions by upstream. An upstream that is not in it is not pinned. */
  pins: ReadonlyMap<string, readonly ToolDefinition[]>;
  /** The lookups alone, for expressions that come from no file, such as a run's terms. */
  names: Names;
}

export type SourceFile = { path: string; text: string };

/** All that a rulebook is built from. The store keeps it, so that a call keeps its checks across reloads and restarts. */
export type RulebookSources = {
  adapters: Record<string, SourceFile | null>;
  policies: SourceFile[];
  lock?: SourceFile;
  /** The upstreams whose tools are the built-in ones for SQL. */
  sqlTools?: string[] | undefined;
};

/** A name or glob with its position in a file. */
export interface Pattern {
  text: string;
  at: Position | undefined;
}

export interface Adapter {
  upstream: string;
  description: string | undefined;
  names: Names;
  errors: readonly { when: Expression; class: ErrorClass; guess?: boolean | undefined }[];
  lookups: ReadonlyMap<string, Lookup>;
  /** The first entry whose `when` holds applies. */
  tools: ReadonlyMap<string, readonly ToolEntry[]>;
  /** What applies to any other call: irreversible, with no checks, never idempotent. */
  undescribed: ToolEntry;
  /** Its tools are the built-in ones for SQL. */
  sqlTools?: boolean;
}

export interface Lookup {
  name: string;
  params: readonly string[];
  source:
    { kind: "tool"; tool: string; args: Template } | { kind: "get"; path: Template } | { kind: "sql"; query: string };
  select: Expression | undefined;
  cacheMs: number | undefined;
  /** `next` gives the cursor of the following page from `result`, or null; it is sent as argument or query parameter `param`. */
  pages: { next: Expression; param: string; max: number } | undefined;
  /** True of a `result` that was cut off, which makes the lookup fail. */
  truncated: Expression | undefined;
  at: Position | undefined;
}

export interface ToolEntry {
  when: Expression | undefined;
  effect: Effect;
  idempotent: boolean;
  /** The argument that the proxy fills with a key of its own. */
  idempotencyKey: string | undefined;
  /** Empty for reads and for `verify: none`. */
  checks: readonly Check[];
  /** The first that applies takes the write back. */
  undo: readonly UndoDeclaration[];
  /** Arguments, dotted, that no check reads and that a receipt does not report. */
  unchecked: readonly string[];
  lock: Expression | undefined;
  summary: Template | undefined;
  settleMs: number;
  recheckMs: readonly number[];
  repeatWindowMs: number;
  retry: { attempts: number };
  extraArgs: "refuse" | "pass";
  /** Arguments, dotted, that are stored only encrypted and never shown. */
  secretArgs: readonly string[];
  expose: { name: string | undefined; description: string | undefined; fix: JsonObject } | undefined;
  at: Position | undefined;
}

/** A call that takes a write back. */
export interface UndoDeclaration {
  when: Expression | undefined;
  tool: string;
  args: Template;
  at: Position | undefined;
}

export interface Check {
  when: Expression | undefined;
  forEach: Expression | undefined;
  read: Expression;
  expect: Template | undefined;
  adds: Template | undefined;
  /** The field that tells the items of a list apart. */
  key: string;
  gone: boolean;
  require: Expression | undefined;
  /** How much of it a draft had to guess. Each includes those before it. */
  guess: "values" | "fields" | "record" | undefined;
  mayChange: readonly string[] | undefined;
  /** The fields whose lists may be in any order; "" for the whole record. */
  unordered: readonly string[] | undefined;
  at: Position | undefined;
}

export interface Policy {
  file: string;
  description: string | undefined;
  /** Identities or roles; undefined for every agent. */
  for: readonly Pattern[] | undefined;
  allow: readonly Pattern[];
  /** `upstream.<uri glob>` and `upstream.<prompt glob>`. */
  resources: readonly Pattern[];
  prompts: readonly Pattern[];
  names: Names;
  rules: readonly Rule[];
  limits: readonly Limit[];
  endState: readonly EndState[];
  redact: readonly { tools: readonly Pattern[]; fields: readonly string[] }[];
}

interface Consequence {
  id: string;
  tools: readonly Pattern[];
  when: Expression | undefined;
  message: Template | undefined;
  /** Roles or identities that may decide its hold; undefined for any approver. */
  approvers: readonly string[] | undefined;
  quorum: number;
  /** Recorded and not enforced. */
  shadow: boolean;
  at: Position | undefined;
}

export interface Rule extends Consequence {
  then: Action;
  unless?: "auto_approve";
}

export interface Limit extends Consequence {
  then: "deny" | "hold" | "warn";
  sum: Expression | undefined;
  max: number;
  per: "run" | { windowMs: number };
  by: Expression | undefined;
  /** It is in shadow, and has the id and the file name of an enforced limit, whose budget it must not spend. */
  apart?: true;
}

export interface EndState {
  id: string;
  when: Expression | undefined;
  forEach: Expression | undefined;
  require: Expression;
  message: Template | undefined;
  at: Position | undefined;
}

/** The terms of a run, compiled. */
export interface RunTerms {
  agent: string;
  user?: { id: string; roles: readonly string[] } | undefined;
  subject: JsonObject;
  allow: readonly Pattern[] | undefined;
  mayChange: readonly { read: Expression; fields: readonly string[] | undefined }[] | undefined;
  endState: readonly EndState[];
  isolated: boolean;
  expireMs: number | undefined;
}
