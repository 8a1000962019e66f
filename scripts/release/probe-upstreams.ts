import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import pg from "pg";
import type { JsonObject } from "../../src/base/json.js";
import { RECEIPT_KEY, type Receipt } from "../../src/model/receipt.js";
import { scratch } from "../local.js";

/** Drafts files with `init` and these arguments, of which the last is the URL, lifts every hold, and sends one write. */
async function outcomeOf(program: string, init: string[], name: string, args: JsonObject): Promise<string | undefined> {
  const cwd = scratch();
  execFileSync(program, ["init", "--name", "up", ...init], { cwd, stdio: "pipe" });
  writeFileSync(
    join(cwd, "policies/probe.yaml"),
    "{ allow: up.*, rules: { id: all, tools: up.*, then: auto_approve } }",
  );
  const client = new Client({ name: "probe", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: program,
      args: ["stdio"],
      cwd,
      env: { UP_URL: init.at(-1) ?? "" },
      stderr: "ignore",
    }),
  );
  try {
    const { _meta } = await client.callTool({ name, arguments: args });
    return (_meta?.[RECEIPT_KEY] as Receipt | undefined)?.outcome;
  } finally {
    await client.close();
  }
}

/** An installed program verifies a write to a REST API, and catches one that is dropped. */
export async function probeRest(program: string): Promise<void> {
  const content = { "application/json": { schema: { type: "object", properties: { title: { type: "string" } } } } };
  const responses = { 200: { description: "The note", content } };
  const note = {
    parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
    get: { operationId: "getNote", responses },
    patch: { operationId: "updateNote", requestBody: { content }, responses },
  };
  const file = join(scratch(), "openapi.json");
  writeFileSync(file, JSON.stringify({ openapi: "3.1.0", paths: { "/notes/{id}": note } }));

  let stored = JSON.stringify({ title: "Old" });
  const api = createServer((request, response) => {
    void text(request).then((body) => {
      if (body.includes("Kept")) stored = body;
      response.writeHead(200, { "content-type": "application/json" }).end(body || stored);
    });
  });
  await once(api.listen(0, "127.0.0.1"), "listening");
  const init = ["--openapi", file, "--url", `http://127.0.0.1:${(api.address() as AddressInfo).port}`];
  try {
    assert.equal(await outcomeOf(program, init, "updateNote", { id: "1", body: { title: "Kept" } }), "verified");
    assert.equal(await outcomeOf(program, init, "updateNote", { id: "1", body: { title: "Lost" } }), "mismatch");
  } finally {
    api.close();
  }
}

/** An installed program verifies a write to a table, which is made in the database at `url` and dropped again. */
export async function probeSql(program: string, url: string): Promise<void> {
  const table = `probe_${randomUUID().slice(0, 8)}`;
  const database = new pg.Client(url);
  await database.connect();
  await database.query(`create table ${table} (id int primary key)`);
  try {
    assert.equal(
      await outcomeOf(program, ["--", url], "execute", { sql: `insert into ${table} values (1)` }),
      "verified",
    );
  } finally {
    await database.query(`drop table ${table}`).finally(() => database.end());
  }
}
