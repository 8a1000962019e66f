import { isObject, type JsonObject } from "../base/json.js";
import { didYouMean } from "../base/nearest.js";
import type { Document } from "../config/document.js";
import type { Path } from "../config/schema-issues.js";
import { compileExpression } from "../expr/compile.js";
import { attempt } from "../expr/evaluate.js";
import { Facts, type FactTable, NO_ROWS, ROW_FACTS } from "../expr/facts.js";
import { targetOf } from "../expr/target.js";
import { parseTimestamp } from "../expr/time.js";
import type { Names } from "../expr/types.js";
import type { Identity } from "../model/receipt.js";
import type { CatalogTool } from "../policy/catalog.js";
import { overlay } from "./given-facts.js";
import { rowFactsOf } from "./given-rows.js";
import type { GivenFile, Reply } from "./test-schema.js";
import type { Subject } from "./test-subject.js";

const DEFAULT_NOW_MS = Date.UTC(2025, 0, 1, 12);
const KEY_STEPS = 1000;

/** What a file, a group or a case gives, with all that it inherits. */
export interface Given {
  agent: Identity;
  user?: Identity | undefined;
  nowMs: number;
  subject: JsonObject;
  call?: string;
  args: JsonObject;
  facts: FactTable[];
  /** The size of `history`, and the messages as they were written. */
  calls: number;
  messages: NonNullable<GivenFile["messages"]>;
  after: FactTable[];
  since: FactTable[];
  used: Map<string, number>;
  reply?: Reply;
}

/** Reads the givens of one test file. What is wrong with them goes to the file's problems. */
export class GivenReader {
  private readonly names: Names;

  constructor(
    private readonly document: Document,
    private readonly subject: Subject,
  ) {
    const { names, adapters } = subject.evaluator.rulebook;
    const [only, other] = adapters.keys();
    this.names = other === undefined ? { ...names, home: only } : names;
  }

  defaults(): Given {
    const { identities, evaluator } = this.subject;
    const [only, other] = identities.filter(({ roles }) => roles.includes("agent"));
    const audiences = evaluator.rulebook.policies.flatMap((policy) => policy.for ?? []).map(({ text }) => text);
    const agent = only && !other ? only : { id: "agent", roles: ["agent", ...audiences] };
    const facts = [{ history: { value: [] }, messages: { value: [] }, side_effects: NO_ROWS.side_effects }];
    return {
      agent,
      nowMs: DEFAULT_NOW_MS,
      subject: {},
      args: {},
      facts,
      calls: 0,
      messages: [],
      after: [],
      since: [],
      used: new Map(),
    };
  }

  read(path: Path, file: GivenFile, outer: Given): Given {
    if (file.call !== undefined) this.tool([...path, "call"], file.call);
    if (isObject(file.reply) && Object.keys(file.reply).length !== 1) {
      this.document.report([...path, "reply"], "a reply is of one kind", "give result, error, rpc_error or http_error");
    }
    const failing = (file.unreadable ?? []).map((text, index) => [
      this.key([...path, "unreadable", index], text),
      { error: `${text} could not be read` },
    ]);
    const history = file.history?.map((call, index) => this.earlier([...path, "history", index], call));
    const [calls, messages] = [history?.length ?? outer.calls, file.messages ?? outer.messages];
    const said = messages.map(({ calls_before = calls, ...message }) => ({ ...message, calls_before }));
    return {
      agent: file.agent === undefined ? outer.agent : this.agent([...path, "agent"], file.agent),
      user: file.user === undefined ? outer.user : this.user(file.user),
      nowMs: file.now === undefined ? outer.nowMs : this.instant([...path, "now"], file.now),
      subject: overlay(outer.subject, file.subject ?? {}) as JsonObject,
      call: file.call ?? outer.call,
      args: overlay(outer.args, file.args ?? {}) as JsonObject,
      facts: [
        ...outer.facts,
        this.table([...path, "facts"], file.facts),
        { ...Object.fromEntries(failing), ...(history && { history: { value: history } }) },
        { messages: { value: said } },
        rowFactsOf(file),
      ],
      calls,
      messages,
      after: [...outer.after, this.table([...path, "after"], file.after)],
      since: [...outer.since, this.table([...path, "since"], file.since)],
      used: new Map([...outer.used, ...this.used([...path, "used"], file.used)]),
      reply: file.reply ?? outer.reply,
    };
  }

  private agent(path: Path, given: NonNullable<GivenFile["agent"]>): Identity {
    if (typeof given !== "string") return { id: given.id, roles: [...new Set(["agent", ...given.roles])] };
    const { identities } = this.subject;
    const known = identities.find(({ id }) => id === given);
    if (!known && identities.length > 0 && given !== "local") {
      const ids = identities.map(({ id }) => id);
      const hint = didYouMean(given, ids) ?? `to make one up, write { id: ${given}, roles: […] }`;
      this.document.report(path, `there is no identity "${given}"`, hint);
    }
    return known ?? { id: given, roles: ["agent"] };
  }

  /** As in a run's terms, a listed identity keeps its roles. */
  private user(given: NonNullable<GivenFile["user"]>): Identity {
    const { id, roles } = typeof given === "string" ? { id: given, roles: [] } : given;
    const listed = this.subject.identities.find((each) => each.id === id);
    return { id, roles: [...new Set([...(listed?.roles ?? []), ...roles])] };
  }

  private instant(path: Path, text: string): number {
    const read = attempt(() => parseTimestamp(text).getTime());
    if ("value" in read) return read.value;
    this.document.report(path, "now must be a time", "write it like 2025-10-01T13:00:00Z");
    return DEFAULT_NOW_MS;
  }

  private tool(path: Path, id: string): CatalogTool | undefined {
    const { evaluator } = this.subject;
    const tool = evaluator.tool(id);
    if (tool) return tool;
    const known = evaluator.toolIds();
    this.document.report(path, `there is no tool "${id}"`, didYouMean(id, known) ?? "write it as upstream.tool");
    return undefined;
  }

  private earlier(path: Path, call: NonNullable<GivenFile["history"]>[number]): JsonObject {
    const { tool, args, outcome, result = null, before = null, after = null } = call;
    const isRead = this.tool([...path, "tool"], tool)?.entries[0]?.effect === "read";
    return { tool, args, outcome: outcome ?? (isRead ? "ok" : "verified"), result, before, after };
  }

  private used(path: Path, amounts: Record<string, number> = {}): [string, number][] {
    const ids = this.subject.evaluator.rulebook.policies.flatMap(({ limits }) => limits.map(({ id }) => id));
    for (const id of Object.keys(amounts).filter((each) => !ids.includes(each))) {
      this.document.report(path, `there is no limit "${id}"`, didYouMean(id, ids), this.document.keyAt([...path, id]));
    }
    return Object.entries(amounts);
  }

  private table(path: Path, given: JsonObject = {}): FactTable {
    const table = new Map<string, FactTable[string]>();
    for (const [text, value] of Object.entries(given)) {
      const at = this.document.keyAt([...path, text]);
      const key = this.key(path, text, at);
      if (table.has(key)) this.document.report(path, `${key} is given twice`, "keep one", at);
      table.set(key, { value });
    }
    return Object.fromEntries(table);
  }

  /** One spelling for `desk.ticket("17")`, `desk.ticket('17')` and `ticket(17)`. */
  private key(path: Path, text: string, at = this.document.at(path)): string {
    if (ROW_FACTS.some((name) => name === text)) return text;
    const { lookups, home } = this.names;
    const all = [...lookups].flatMap(([upstream, named]) => [...named.keys()].map((name) => `${upstream}.${name}`));
    const named = text.replace(/\(.*/s, "").trim();
    const lookup = all.find((each) => each === named || each === `${home}.${named}`);
    if (lookup && !text.includes("(")) return lookup;

    const read = attempt(() => compileExpression(text));
    const context = { vars: {}, nowMs: DEFAULT_NOW_MS, facts: new Facts(), maxSteps: KEY_STEPS };
    const target = "error" in read ? read : targetOf(read.value, this.names, context);
    if ("value" in target && target.value.part === "") return target.value.record;
    if (lookup) {
      const [upstream = "", name = ""] = lookup.split(".");
      const hint = `write ${lookup}(${lookups.get(upstream)?.get(name)?.join(", ")}) with plain values, and text in quotes`;
      this.document.report(path, `this is not a call of ${lookup}`, hint, at);
    } else {
      this.document.report(path, `there is no lookup "${named}"`, didYouMean(named, all), at);
    }
    return text;
  }
}
