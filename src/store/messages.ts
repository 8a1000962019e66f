import type { Message } from "../model/message.js";
import type { Reader } from "./calls.js";
import type { Db, Tables } from "./schema.js";
import { insertAll } from "./statement.js";
import { type Tx, unlocked } from "./transaction.js";
import type { Vault } from "./vault.js";

export async function createMessagesTable(db: Db): Promise<void> {
  await db.schema
    .createTable("messages")
    .addColumn("run", "text", (column) => column.notNull())
    .addColumn("position", "integer", (column) => column.notNull())
    .addColumn("role", "text", (column) => column.notNull())
    .addColumn("session", "text")
    .addColumn("at", "bigint", (column) => column.notNull())
    .addColumn("chars", "integer", (column) => column.notNull())
    .addColumn("doc", "text", (column) => column.notNull())
    .addColumn("sealed", "text")
    .addPrimaryKeyConstraint("messages_key", ["run", "position"])
    .execute();
  await db.schema.createIndex("messages_by_session").on("messages").columns(["session", "at"]).execute();
}

function parse({ doc, sealed }: Pick<Tables["messages"], "doc" | "sealed">, vault: Vault): Message {
  const opened = sealed === null ? doc : vault.open(sealed);
  const message = JSON.parse(opened ?? doc) as Message;
  return opened === undefined ? { ...message, undecryptable: true } : message;
}

export async function conversationSize(db: Db, run: string): Promise<{ count: number; chars: number }> {
  const { count, chars } = await db
    .selectFrom("messages")
    .select(({ fn }) => [fn.countAll<number>().as("count"), fn.sum<number | null>("chars").as("chars")])
    .where("run", "=", run)
    .executeTakeFirstOrThrow();
  return { count, chars: chars ?? 0 };
}

export interface MessagePlace {
  run: string;
  /** The position of the first. */
  from: number;
  session: string | undefined;
  /** A user may type what later becomes a secret argument, so where there is a `secret_key` all text is encrypted. */
  encrypt: boolean;
}

export function insertMessages(tx: Tx, messages: readonly Message[], place: MessagePlace): Promise<void> {
  const { run, from, session = null, encrypt } = place;
  const rows = messages.map((message, index) => ({
    run,
    position: from + index,
    role: message.role,
    session,
    at: message.at,
    chars: message.text.length,
    doc: JSON.stringify(encrypt ? { ...message, text: "[secret]" } : message),
    sealed: encrypt ? tx.vault.seal(JSON.stringify(message)) : null,
  }));
  return insertAll(tx, "messages", rows);
}

/** Oldest first, and not redacted. */
export async function messagesOfRun({ db, vault }: Reader, run: string, sinceMs = 0): Promise<Message[]> {
  const query = db.selectFrom("messages").select(["doc", "sealed"]).where("run", "=", run);
  const rows = await query.where("at", ">=", sinceMs).orderBy("position").execute();
  return rows.map((row) => parse(row, vault));
}

export async function lastUserMessage({ db, vault }: Reader, run: string): Promise<Message | undefined> {
  const query = db.selectFrom("messages").select(["doc", "sealed"]).where("run", "=", run);
  const row = await query.where("role", "=", "user").orderBy("position", "desc").limit(1).executeTakeFirst();
  return row && parse(row, vault);
}

/** Where and when a client's session last recorded a prompt. */
export function lastPromptOf(db: Db, session: string): Promise<{ run: string; at: number } | undefined> {
  const query = db.selectFrom("messages").select(["run", "at"]).where("session", "=", session);
  return query.orderBy("at", "desc").limit(1).executeTakeFirst();
}

export async function lastCallId(db: Db, run: string): Promise<string | undefined> {
  const query = unlocked(db).selectFrom("calls").select("id").where("run", "=", run);
  return (await query.orderBy("seq", "desc").limit(1).executeTakeFirst())?.id;
}
