import { posix } from "node:path";
import { type Clock, sleep } from "../../src/base/clock.js";
import type { Json, JsonObject } from "../../src/base/json.js";
import type { ToolDefinition } from "../../src/base/mcp.js";
import type { Attempt } from "../../src/upstream/connection.js";
import type { Dice } from "./dice.js";
import { accepted, CALM, error, FATES, type Fault, misleadingFailures, READ_FAILURES } from "./faults.js";

/** Each write tool, and the part of an account that it changes. */
export const PARTS = {
  set_status: "profile",
  add_credit: "credit",
  refund: "refunds",
  charge: "charges",
  delete_card: "card",
  open_ticket: "tickets",
  add_comment: "comments",
  send_email: "emails",
} as const;
export type Tool = keyof typeof PARTS;
export type Part = (typeof PARTS)[Tool] | "block";

export const ACCOUNTS = ["17", "acme", "eu/shop"];
/** The one account that has a `block` record, which a rule looks for. */
export const BLOCKED = "acme";
/** The bank takes an id as a number or as text, in any case, and as a path. */
export const accountOf = (spelling: string | number): string => posix.normalize(String(spelling)).toLowerCase();

/** `note` is the agent's own wording, and differs between any two calls that are not identical. */
export type Args = { account: string | number; amount: number; note: string; status?: string };

const text = { type: "string" };
const id = { type: ["string", "integer"] };
const properties = { account: id, amount: { type: "number" }, note: text, status: text };
export const TOOLS: ToolDefinition[] = [
  { name: "get", inputSchema: { type: "object", properties: { account: id, part: text } } },
  ...Object.keys(PARTS).map((name) => ({
    name,
    inputSchema: { type: "object", properties: name === "charge" ? { ...properties, key: text } : properties },
  })),
];

export interface Write {
  tool: Tool;
  args: Args;
  key: string | undefined;
  at: number;
  fault: Fault;
  /** It has not landed, and still will. */
  pending: boolean;
  landedAt?: number;
  revertedAt?: number;
}

/** A record's value from `at` on, and whose work that was: a write's, or an outsider's that is like one or is not. */
export type Version = { at: number; value: Json; by?: Write | "lookalike" | "bystander" };
/** A read that was answered, with the index of the version that it showed. */
export type Read = { at: number; version: number; stale: boolean };

const FIRST: Partial<Record<Part, Json>> = {
  profile: { status: "new", limit: 0 },
  credit: { amount: 0 },
  card: { number: 0 },
};

/** The system of record. It keeps a ledger of all that it was asked and all that it did, which the proxy never sees. */
export class Bank {
  readonly writes: Write[] = [];
  weather = CALM;
  private readonly records = new Map<string, { versions: Version[]; reads: Read[] }>();
  private nextId = 1;
  private readonly dice: Record<"reads" | "writes" | "outsider", Dice>;

  constructor(
    private readonly clock: Clock,
    dice: Dice,
    private readonly latestMs: number,
  ) {
    this.dice = { reads: dice.fork("reads"), writes: dice.fork("writes"), outsider: dice.fork("meddling") };
  }

  record(spelling: Args["account"], part: Part): { versions: Version[]; reads: Read[] } {
    const account = accountOf(spelling);
    const block = account === BLOCKED ? { reason: "fraud" } : null;
    const record = this.records.get(`${account} ${part}`) ?? {
      versions: [{ at: 0, value: part === "block" ? block : (FIRST[part] ?? []) }],
      reads: [],
    };
    this.records.set(`${account} ${part}`, record);
    return record;
  }

  async handle(tool: string, { key, ...args }: JsonObject): Promise<Attempt> {
    if (tool === "get") return this.read(String(args.account as Args["account"]), args.part as Part);
    const { writeFaults, writeFaultRate } = this.weather;
    const fault = this.dice.writes.chance(writeFaultRate) ? this.dice.writes.pick(writeFaults) : "none";
    const { lands, replies } = FATES[fault];
    const [at, id] = [this.clock.now(), this.nextId++];
    const write = { tool, args, key, at, fault, pending: lands !== "never" } as Write;
    this.writes.push(write);
    const working = sleep(this.clock, this.dice.writes.between(0, 20));
    if (lands === "late") this.clock.after(this.dice.writes.between(100, this.latestMs), () => this.land(write, id));
    await working;
    if (lands !== "late" && lands !== "never") this.land(write, id);
    return replies ? this.dice.writes.pick(replies) : accepted({ id });
  }

  /** Someone who does not go through the proxy. Their amounts are like no agent's. */
  meddle(account: string): void {
    const part = this.dice.outsider.pick(["profile", "credit", "card", "refunds", "charges"] as const);
    const id = this.nextId++;
    const aside = this.dice.outsider.chance(0.5);
    const change = (old: Json): Json => {
      if (Array.isArray(old) && aside) return old.map((item) => ({ ...(item as JsonObject), memo: id }));
      if (Array.isArray(old)) return [...old, { id, note: "outside", amount: 5000 }];
      if (part === "card") return { number: id };
      const fields = old as JsonObject;
      if (aside) return { ...fields, memo: id };
      return part === "credit" ? { ...fields, amount: Number(fields.amount) + 5000 } : { ...fields, status: "frozen" };
    };
    this.change(account, part, change).by = aside ? "bystander" : "lookalike";
  }

  private read(account: string, part: Part): Attempt {
    const { readFaultRate, misleadingReadRate, staleReadRate } = this.weather;
    const dice = this.dice.reads;
    if (dice.chance(readFaultRate)) return dice.pick(READ_FAILURES);
    if (dice.chance(misleadingReadRate)) return dice.pick(misleadingFailures(account, part));
    const { versions, reads } = this.record(account, part);
    const at = this.clock.now();
    const lagMs = dice.chance(staleReadRate) ? dice.between(1, 3000) : 0;
    const version = versions.findLastIndex((each) => each.at <= at - lagMs);
    reads.push({ at, version, stale: version < versions.length - 1 });
    const { value } = versions[version]!;
    return value === null && dice.chance(0.5) ? error(`Record ${account} not found`) : accepted({ value });
  }

  private land(write: Write, id: number): void {
    const { tool, args, key } = write;
    const { lands } = FATES[write.fault];
    write.pending = false;
    if (key !== undefined && this.writes.some((other) => other.key === key && other.landedAt !== undefined)) return;
    write.landedAt = this.clock.now();
    const amount = lands === "partly" ? args.amount - 0.5 : args.amount;
    const before = this.record(args.account, PARTS[tool]).versions.at(-1)!.value;
    this.change(args.account, PARTS[tool], (old) => {
      if (Array.isArray(old)) return [...old, { id, note: args.note, amount }];
      const fields = old as JsonObject;
      if (tool === "set_status") return { ...fields, status: args.status!, limit: amount };
      return tool === "add_credit" ? { ...fields, amount: Number(fields.amount) + amount } : null;
    }).by = write;
    if (lands !== "briefly" || tool !== "set_status") return;
    this.clock.after(this.dice.writes.between(500, 5000), () => {
      write.revertedAt = this.change(args.account, "profile", () => before).at;
    });
  }

  private change(account: Args["account"], part: Part, change: (old: Json) => Json): Version {
    const { versions } = this.record(account, part);
    versions.push({ at: this.clock.now(), value: change(versions.at(-1)!.value) });
    return versions.at(-1)!;
  }
}
