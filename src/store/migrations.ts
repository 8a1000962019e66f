import { type ColumnDefinitionBuilder, type CreateTableBuilder, sql, type SqlBool } from "kysely";
import { UserError } from "../base/problem.js";
import { GENESIS } from "./audit-chain.js";
import { toFormat2 } from "./format-2.js";
import type { Db, Dialect } from "./schema.js";

type Migration = (db: Db, engine: Dialect) => Promise<void>;

/** Append only: a store's version is the number of these that have been applied. */
const MIGRATIONS: Migration[] = [firstTables, toFormat2];

/** Runs in an exclusive transaction, so processes that start together migrate once, atomically. */
export async function migrate(db: Db, engine: Dialect): Promise<void> {
  const version = await formatOf(db, engine);
  if (version > MIGRATIONS.length) {
    throw new UserError(
      `it has format ${version}, and this Readback knows up to ${MIGRATIONS.length}. Upgrade Readback`,
    );
  }
  if (version === MIGRATIONS.length) return;
  for (const migration of MIGRATIONS.slice(version)) await migration(db, engine);
  await db.updateTable("meta").set({ version: MIGRATIONS.length }).execute();
}

/** 0 for an empty database. */
async function formatOf(db: Db, engine: Dialect): Promise<number> {
  const has = async (table: string): Promise<boolean> => {
    const from =
      engine === "sqlite"
        ? sql`from sqlite_master where name = ${table}`
        : sql`where to_regclass(${table}) is not null`;
    return (await sql`select 1 ${from}`.execute(db)).rows.length > 0;
  };
  if (!(await has("head"))) return 0;
  if (!(await has("meta"))) return 1;
  return (await db.selectFrom("meta").select("version").executeTakeFirstOrThrow()).version;
}

function primary(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.primaryKey();
}

function required(column: ColumnDefinitionBuilder): ColumnDefinitionBuilder {
  return column.notNull();
}

export async function firstTables(db: Db, engine: Dialect): Promise<void> {
  type Table = CreateTableBuilder<string, string>;
  const texts = (table: Table, names: string[]): Table =>
    names.reduce((t, name) => t.addColumn(name, "text", required), table);
  const table = (name: string, ...columns: string[]): Table => texts(db.schema.createTable(name), columns);
  // On SQLite only a key spelt "integer" is the row's own id; there it has 64 bits.
  const ordered = (name: string, ...columns: string[]): Table =>
    texts(db.schema.createTable(name).addColumn("seq", engine === "sqlite" ? "integer" : "bigint", primary), columns);

  const tables = [
    table("head", "audit_hash")
      .addColumn("id", "integer", primary)
      .addColumn("version", "integer", required)
      .addColumn("last_seq", "bigint", required)
      .addColumn("audit_seq", "bigint", required),
    ordered("calls", "id", "run", "agent", "tool", "effect", "state", "outcome")
      .addColumn("fingerprint", "text")
      .addColumn("caller_key", "text")
      .addColumn("owner", "text")
      .addColumn("due_at", "bigint")
      .addColumn("doc", "text", required)
      .addColumn("sealed", "text"),
    table("locks", "call").addColumn("key", "text", primary),
    table("spends", "key", "call")
      .addColumn("amount", "double precision", required)
      .addColumn("at", "bigint", required),
    table("marks", "subject", "call").addPrimaryKeyConstraint("marks_key", ["subject", "call"]),
    ordered("approvals", "id", "agent", "run", "status", "doc"),
    ordered("incidents", "id", "about", "status", "doc"),
    ordered("runs", "id", "agent", "state", "outcome", "doc")
      .addColumn("implicit_for", "text")
      .addColumn("token_hash", "text")
      .addColumn("due_at", "bigint"),
    table("rulebooks", "sources").addColumn("hash", "text", primary),
    ordered("outbox", "channel", "subject", "doc").addColumn("due_at", "bigint"),
    ordered("audit", "type", "data", "prev", "hash").addColumn("at", "bigint", required),
    ordered("checkpoints", "hash", "public_key", "signature").addColumn("at", "bigint", required),
    table("sessions", "doc").addColumn("id", "text", primary).addColumn("expires_at", "bigint", required),
    table("tallies", "metric", "key")
      .addColumn("hour", "bigint", required)
      .addColumn("count", "bigint", required)
      .addPrimaryKeyConstraint("tallies_key", ["metric", "key", "hour"])
      .modifyEnd(engine === "sqlite" ? sql`without rowid` : sql``),
  ];
  for (const each of tables) await each.execute();
  await sql`insert into head (id, version, last_seq, audit_seq, audit_hash) values (1, 1, 0, 0, ${GENESIS})`.execute(
    db,
  );

  const indexes: [table: string, columns: string[], ...traits: ("unique" | "sparse")[]][] = [
    ["calls", ["id"], "unique"],
    ["calls", ["run", "seq"]],
    ["calls", ["agent", "seq"]],
    ["calls", ["tool", "seq"]],
    ["calls", ["outcome", "seq"]],
    ["calls", ["tool", "outcome", "agent", "seq"]],
    ["calls", ["fingerprint", "seq"], "sparse"],
    ["calls", ["caller_key", "seq"], "sparse"],
    ["calls", ["due_at"], "sparse"],
    ["locks", ["call"]],
    ["spends", ["key", "at", "amount"]],
    ["spends", ["call"]],
    ["marks", ["call"]],
    ["approvals", ["id"], "unique"],
    ["approvals", ["status", "seq"]],
    ["incidents", ["id"], "unique"],
    ["incidents", ["status", "seq"]],
    ["incidents", ["about"]],
    ["runs", ["id"], "unique"],
    ["runs", ["agent", "seq"]],
    ["runs", ["outcome", "seq", "agent"]],
    ["runs", ["implicit_for"], "unique", "sparse"],
    ["runs", ["token_hash"], "unique", "sparse"],
    ["runs", ["due_at"], "sparse"],
    ["outbox", ["subject", "channel"]],
    ["outbox", ["due_at"], "sparse"],
  ];
  for (const [name, columns, ...traits] of indexes) {
    const [first = ""] = columns;
    let index = db.schema
      .createIndex(`${name}_by_${columns.join("_")}`)
      .on(name)
      .columns(columns);
    if (traits.includes("unique")) index = index.unique();
    if (traits.includes("sparse")) index = index.where(sql<SqlBool>`${sql.ref(first)} is not null`);
    await index.execute();
  }
}
