import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeAll, expect, it } from "vitest";
import { parse } from "yaml";
import { listen } from "../adapters/backends/rest.js";
import { overHttp, receiptOf, type TestClient, textOf } from "../support/clients.js";
import { folder, KEYS, readback, serve } from "../support/program.js";

const json = (schema: object) => ({ content: { "application/json": { schema } } });
const fields = { title: { type: "string" }, size: { type: "integer" } };
const note = { type: "object", properties: { id: { type: "integer" }, ...fields } };
const requestBody = json({ type: "object", properties: fields });
const paths = {
  "/tags/{name}": { get: { operationId: "getTag" } },
  "/tags/export": { get: { operationId: "exportTags" } },
  "/notes": {
    get: { operationId: "listNotes", responses: { 200: json({ type: "array", items: note }) } },
    post: { operationId: "createNote", requestBody, responses: { 201: json(note) } },
  },
  "/notes/{id}": {
    parameters: [{ name: "id", in: "path", required: true, schema: { type: "integer" } }],
    get: { operationId: "getNote", responses: { 200: json(note) } },
    patch: { operationId: "editNote", requestBody, responses: { 200: json(note) } },
    delete: { operationId: "deleteNote", responses: { 204: {} } },
  },
};

// Ids and sizes are kept as digits, as a server with 64-bit integers keeps them.
const notes = new Map<string, { title: string; size: string }>();
let nextId = "",
  agent: TestClient,
  proxy: Awaited<ReturnType<typeof serve>>,
  log: string[] = [];
const shown = (id: string) => `{"id":${id},"title":"${notes.get(id)!.title}","size":${notes.get(id)!.size}}`;

beforeAll(async () => {
  const url = await listen(
    createServer(async (request, response) => {
      const raw = await text(request);
      log.push(`${request.method} ${request.url} ${raw}`);
      const { title } = JSON.parse(raw || "{}");
      const size = /"size":"?(\d+)/.exec(raw)?.[1];
      let id = request.url!.split("/")[2];
      if (request.method === "POST") {
        id = [...notes].find(([, each]) => each.title === title)?.[0] ?? nextId;
        notes.set(id, { title, size: size ?? "0" });
      }
      response.setHeader("content-type", "application/json");
      if (!id) return response.end(`[${[...notes.keys()].map(shown).join()}]`);
      if (!notes.has(id)) return response.writeHead(404).end("{}");
      if (request.method === "DELETE") return (notes.delete(id), response.writeHead(204).end());
      if (request.method === "PATCH") Object.assign(notes.get(id)!, title && { title }, size && { size });
      return response.end(shown(id));
    }),
  );
  const dir = folder({ "api.json": { openapi: "3.0.3", paths } });
  await readback(["init", "--name", "api", "--openapi", "api.json", "--url", url], { cwd: dir });
  const adapter = { ...parse(readFileSync(join(dir, "adapters/api.yaml"), "utf8")), defaults: { settle: "20ms" } };
  proxy = await serve(
    {
      upstreams: { api: { http: url, openapi: join(dir, "api.json"), adapter: "api.yaml" } },
      policies: ["policy.yaml"],
    },
    {
      "api.yaml": adapter,
      "policy.yaml": { allow: ["api.*"], rules: [{ id: "go", tools: ["api.*"], then: "auto_approve" }] },
    },
  );
  agent = await overHttp(proxy);
});
const undo = (id: string) => proxy.api(KEYS.first, "POST", `/v1/calls/${id}/undo`, {});

it("does not undo a create by deleting the existing record that it answered with", async () => {
  notes.set("1", { title: "Old", size: "1" });
  const { id, incident } = receiptOf(await agent.call("createNote", { body: { title: "Old", size: 2 } }));
  await proxy.api(KEYS.first, "POST", `/v1/incidents/${incident}/resolve`, { resolution: "applied" });
  const { status, body } = await undo(id);
  expect([status, body.error?.message, notes.has("1")]).toEqual([
    409,
    expect.stringContaining("was there before"),
    true,
  ]);
});

it("does not round a large id into another record's", async () => {
  notes.set("9007199254740992", { title: "Other", size: "1" });
  nextId = "9007199254740993";
  await undo(receiptOf(await agent.call("createNote", { body: { title: "New" } })).id);
  expect([notes.has(nextId), notes.has("9007199254740992")]).toEqual([true, true]);
});

it("does not let a path value reach an operation that is another tool", async () => {
  log = [];
  const result = await agent.call("getTag", { name: "export" });
  expect([textOf(result), log]).toEqual([expect.stringContaining("another operation, GET /tags/export"), []]);
});
