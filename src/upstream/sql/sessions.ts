import pg from "pg";
import type { Json } from "../../base/json.js";
import { parseExact } from "../../base/json-text.js";
import { whyNotConnected } from "../../base/postgres-errors.js";
import { messageOf } from "../../base/problem.js";
import type { ConnectionDeps } from "../deps.js";
import { losesDigits } from "../records/postgres.js";

const CONNECTIONS = 8;
const CONNECT_TIMEOUT_MS = 10_000;
export const LOCK_TIMEOUT_MS = 3000;
/** The server ends a transaction whose client has gone quiet, which also settles a COMMIT that never arrived. */
const IDLE_TIMEOUT_MS = 15_000;
/** How long after its own time limit a server may take to say so. */
const GRACE_MS = 1000;
/** A rollback takes back neither a session's advisory locks nor what a committed trigger has set. */
const CLEAN_UP = "reset all; close all; unlisten *; select pg_advisory_unlock_all()";

/** The connection failed or could not be made. */
export class ConnectionLost extends Error {}

/** One transaction. */
export interface Session {
  /** Exactly one statement. With a `name` it is planned once for each connection. */
  query<Row>(text: string, values?: readonly unknown[], name?: string): Promise<Row[]>;
  /** Parses JSON that the server wrote. A number that a double cannot hold becomes its digits. */
  parse<Value extends Json>(text: string): Value;
  commit(): Promise<void>;
}

/** A pool whose transactions are bounded in time and size, and leave nothing on their connection. */
export class Sessions {
  private readonly pool: pg.Pool;

  constructor(
    url: string,
    label: string,
    private readonly deps: ConnectionDeps,
  ) {
    const limits = { max: CONNECTIONS, connectionTimeoutMillis: CONNECT_TIMEOUT_MS };
    this.pool = new pg.Pool({ connectionString: url, application_name: label, ...limits });
    this.pool.on("error", () => undefined).on("connect", (client) => client.on("error", () => undefined));
  }

  close(): Promise<void> {
    return this.pool.ending ? Promise.resolve() : this.pool.end();
  }

  /** Rolls back unless `work` has committed. One snapshot serves all of it, so a row's old value is the one replaced. */
  async transaction<T>(
    access: "read only" | "read write",
    timeoutMs: number,
    work: (session: Session) => Promise<T>,
  ): Promise<T> {
    const client = await this.pool.connect().catch((error: unknown) => {
      throw new ConnectionLost(`could not connect (${whyNotConnected(error)})`);
    });
    const limitMs = Math.max(1, Math.ceil(timeoutMs));
    const send = <Row>(query: pg.QueryConfig): Promise<Row[]> => this.bounded<Row>(client, query, limitMs);
    let ended = false;
    try {
      // The server must read strings as our parser does, and write numbers exactly.
      await send({
        text: `begin isolation level repeatable read ${access}; set local statement_timeout = ${limitMs};
          set local lock_timeout = ${LOCK_TIMEOUT_MS}; set local idle_in_transaction_session_timeout = ${IDLE_TIMEOUT_MS};
          set local standard_conforming_strings = on; set local extra_float_digits = 1`,
      });
      return await work({
        query: (text, values = [], name) =>
          send({ text, values: [...values], name, queryMode: "extended" } as pg.QueryConfig),
        parse: <Value>(text: string) => parseExact(text, this.deps.bounds.depth, losesDigits) as Value,
        async commit() {
          ended = true;
          await send({ text: "commit" });
        },
      });
    } finally {
      const broken = await send({ text: ended ? CLEAN_UP : `rollback; ${CLEAN_UP}` }).then(
        () => false,
        () => true,
      );
      client.release(broken);
    }
  }

  /** Hangs up on a server that is silent for too long, or whose answer would not fit in memory. */
  private async bounded<Row>(client: pg.PoolClient, query: pg.QueryConfig, limitMs: number): Promise<Row[]> {
    const { stream } = (client as unknown as pg.Client).connection;
    const maxBytes = this.deps.bounds.messageBytes;
    let bytes = 0;
    const count = (chunk: Buffer): void => {
      if ((bytes += chunk.length) > maxBytes) stream.destroy();
    };
    const cancel = this.deps.clock.after(limitMs + GRACE_MS, () => stream.destroy());
    stream.on("data", count);
    try {
      return (await client.query(query)).rows as Row[];
    } catch (error) {
      if (bytes > maxBytes) throw new RangeError(`the answer is larger than ${maxBytes} bytes (bounds.message_bytes)`);
      throw error instanceof pg.DatabaseError ? error : new ConnectionLost(messageOf(error));
    } finally {
      cancel();
      stream.off("data", count);
    }
  }
}

/** PostgreSQL's code for an error, if it is PostgreSQL's. */
export function sqlState(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}
