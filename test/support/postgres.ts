import { randomUUID } from "node:crypto";
import pg from "pg";
import { POSTGRES_URL } from "./needs.js";
import { cleanUp } from "./program.js";

export async function query(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** The URL of a new, empty database, which is dropped when the test file ends. */
export async function freshDatabase() {
  const name = `readback_${randomUUID().replaceAll("-", "")}`;
  await query(POSTGRES_URL!, `create database ${name}`);
  cleanUp(() => query(POSTGRES_URL!, `drop database ${name} with (force)`));
  const url = new URL(POSTGRES_URL!);
  url.pathname = `/${name}`;
  return url.href;
}
