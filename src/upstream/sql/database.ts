import { LRUCache } from "lru-cache";
import type { Json, JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import type { SqlToolsUpstream } from "../../config/settings.js";
import type { RowTable, Trial } from "../../model/rows.js";
import { loadParser, MAX_SQL_LENGTH, type Parsed } from "../../sql/parser.js";
import { statementFor, type StatementTool } from "../../sql/statement.js";
import { SQL_TOOLS } from "../../sql/tools.js";
import { fieldsOf, textOf } from "../../sql/tree.js";
import { lost } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import type { Attempt, CallOptions, ToolProvider } from "../provider.js";
import { postgresDriver } from "../records/postgres.js";
import { SqlSource } from "../records/sql.js";
import type { NotRun, Rehearser } from "../rehearser.js";
import { capture, type Captured } from "./capture.js";
import { describeTables } from "./describe.js";
import { describeError, failureOf, notRun, refusal } from "./failures.js";
import { runQuery } from "./query.js";
import { type Reach, reachOf } from "./reach.js";
import { readRows } from "./read-rows.js";
import { refuseRedactionBypass } from "./redaction.js";
import { type Session, Sessions, sqlState } from "./sessions.js";
import { planWrite } from "./write-plan.js";

type Inspected = { statement: Parsed; reach: Reach };

/** How long the catalog's answers about a statement serve the rest of its call. */
const INSPECTED_MS = 1000;
/** A serialization failure and a deadlock. The transaction is gone, so it is safe to begin again. */
const CONFLICTS = ["40001", "40P01"];
const MAX_CONFLICTS = 20;

/** A PostgreSQL database that agents use through tools. Lookups read it as they read any other. */
export class SqlDatabase extends SqlSource implements ToolProvider, Rehearser {
  private readonly statements: Sessions;
  /** Its own connections, so that a write is read back from outside, and never waits behind agents' queries. */
  private readonly reader: Sessions;
  private readonly inspected = new LRUCache<string, Inspected>({
    ttl: INSPECTED_MS,
    max: 256,
    maxSize: 2 * MAX_SQL_LENGTH,
    sizeCalculation: (_, key) => key.length,
  });

  constructor(
    private readonly options: SqlToolsUpstream,
    url: string,
    private readonly context: ConnectionDeps,
  ) {
    super(options, postgresDriver(url, context), context);
    this.statements = new Sessions(url, "readback tools", context);
    this.reader = new Sessions(url, "readback read-back", context);
  }

  tools(): readonly ToolDefinition[] {
    return SQL_TOOLS;
  }

  override async start(): Promise<void> {
    await Promise.all([loadParser(), super.start()]);
  }

  override async close(): Promise<void> {
    await Promise.all([super.close(), this.statements.close(), this.reader.close()]);
  }

  async call(name: string, args: JsonObject, options: CallOptions): Promise<Attempt> {
    if (name === "execute") return this.execute(args, options);
    const { maxRows } = this.options;
    // The result is sent twice, as text and as structured content.
    const cap = { maxRows, maxBytes: Math.floor(this.context.bounds.messageBytes / 4) };
    return this.statements
      .transaction("read only", options.timeoutMs, async (session) =>
        name === "describe"
          ? describeTables(session, textOf(args.table) || null, maxRows)
          : runQuery(session, (await this.inspect(session, "query", args)).statement, paramsOf(args), cap),
      )
      .then(answer, failureOf);
  }

  checkQuery(args: JsonObject, redacted: readonly string[], timeoutMs: number): Promise<NotRun | undefined> {
    return this.statements
      .transaction("read only", this.within(timeoutMs), async (session) => {
        await this.inspect(session, "query", args, redacted);
        return undefined;
      })
      .catch(notRun);
  }

  rehearse<T>(args: JsonObject, redacted: readonly string[], timeoutMs: number, look: (trial: Trial) => Promise<T>) {
    return this.write(args, redacted, this.within(timeoutMs), async (_, { trial }) => ({
      value: await look(trial),
    })).catch(notRun);
  }

  async transactionStatus(id: string, timeoutMs: number): Promise<string | null> {
    const [row] = await this.reader.transaction("read only", this.within(timeoutMs), (session) =>
      session.query<{ status: string | null }>("select pg_xact_status($1::xid8) as status", [id]),
    );
    return row?.status ?? null;
  }

  readRows(table: RowTable, keys: JsonObject[], timeoutMs: number): Promise<(JsonObject | null)[]> {
    return this.reader.transaction("read only", this.within(timeoutMs), (it) => readRows(it, table, keys));
  }

  private async execute(args: JsonObject, { timeoutMs, beforeCommit }: CallOptions): Promise<Attempt> {
    if (!beforeCommit) return refusal("A statement is committed only as a guarded call.");
    let committing = false;
    return this.write(args, undefined, timeoutMs, async (session, { trial, returned, rewritten }) => {
      const [row] = await session.query<{ id: string }>("select pg_current_xact_id()::text as id");
      if (!(await beforeCommit(trial, row?.id ?? ""))) return refusal("It was rolled back.");
      committing = true;
      // Thrown on, a conflict would run the statement again under another transaction's id.
      const failure = await session.commit().catch((error: unknown) => lost(describeError(error)));
      const { length } = trial.changes;
      return (
        failure ??
        answer({
          table: trial.table.name,
          row_count: length,
          ...(length === 0 && { note: "The statement matched no row." }),
          ...(Object.keys(trial.sideEffects).length > 0 && { side_effects: trial.sideEffects }),
          ...(rewritten.length > 0 && { rewritten_by_trigger: rewritten }),
          ...(returned && { rows: returned.slice(0, this.options.maxRows) }),
          ...(returned && length > this.options.maxRows && { truncated: true }),
        })
      );
    }).catch((error: unknown) => (committing ? lost(describeError(error)) : failureOf(error)));
  }

  /** Runs a write, and then `finish` in its open transaction. */
  private async write<T>(
    args: JsonObject,
    redacted: readonly string[] | undefined,
    timeoutMs: number,
    finish: (session: Session, captured: Captured) => Promise<T>,
  ): Promise<T> {
    const untilMs = this.context.clock.now() + timeoutMs;
    for (let conflicts = 0; ; conflicts++) {
      try {
        return await this.statements.transaction("read write", untilMs - this.context.clock.now(), async (session) => {
          const { statement, reach } = await this.inspect(session, "execute", args, redacted);
          const plan = planWrite(statement, reach);
          if (plan) return finish(session, await capture(session, plan, paramsOf(args), this.options.maxChanges));
          const { relname } = fieldsOf(statement.node.relation);
          throw new Error(`relation "${textOf(relname)}" does not exist (SQLSTATE 42P01)`);
        });
      } catch (error) {
        if (!CONFLICTS.includes(sqlState(error) ?? "") || conflicts === MAX_CONFLICTS) throw error;
      }
    }
  }

  /** With `redacted`, it is a call's first look at its statement, which always asks the catalog. */
  private async inspect(session: Session, tool: StatementTool, args: JsonObject, redacted?: readonly string[]) {
    const key = `${tool} ${textOf(args.sql)}`;
    const known = redacted === undefined ? this.inspected.get(key) : undefined;
    if (known) return known;
    await loadParser();
    const statement = statementFor(tool, textOf(args.sql));
    this.inspected.delete(key);
    const reach = await reachOf(session, statement);
    this.inspected.set(key, { statement, reach });
    refuseRedactionBypass(statement, reach, redacted ?? []);
    return { statement, reach };
  }

  private within(timeoutMs: number): number {
    return Math.min(timeoutMs, this.options.timeoutMs);
  }
}

function paramsOf({ params }: JsonObject): Json[] {
  return Array.isArray(params) ? params : [];
}

function answer(result: JsonObject): Attempt {
  return {
    end: "answered",
    result: { content: [{ type: "text", text: JSON.stringify(result) }], structuredContent: result },
  };
}
