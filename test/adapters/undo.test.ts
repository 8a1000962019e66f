import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { signedIn } from "../console/visitor.js";
import { HOOK_SECRET, webhookReceiver } from "../notifications/receivers.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { eventually, folder, IDENTITIES, KEYS, readback, serve, write } from "../support/program.js";
import { serverCommand } from "./servers.js";

// The built program, in front of the real filesystem and memory servers.

const data = folder();
const graph = join(folder(), "memory.jsonl");
const OTHER_ORCHESTRATOR = "other-workflow-key-0123456789abcdef0";
const NEVER = [{ require: "filesystem.file('never.txt') != null" }];
let proxy: Awaited<ReturnType<typeof serve>>;
let hook: Awaited<ReturnType<typeof webhookReceiver>>;

beforeAll(async () => {
  hook = await webhookReceiver();
  const upstreams = {
    filesystem: { ...serverCommand("filesystem", data), adapter: "filesystem" },
    memory: { ...serverCommand("memory"), env: { MEMORY_FILE_PATH: graph }, adapter: "memory" },
  };
  const identities = { ...IDENTITIES, rival: { key: OTHER_ORCHESTRATOR, roles: ["orchestrator"] } };
  const channels = { hook: { webhook: hook.server.url, secret: HOOK_SECRET } };
  const policy = {
    allow: ["filesystem.*", "memory.*"],
    rules: [{ id: "forget", tools: "memory.delete_*", then: "auto_approve" }],
  };
  proxy = await serve({ upstreams, identities, channels, policies: "policy.yaml" }, { "policy.yaml": policy });
});

const text = (name: string) => readFileSync(join(data, name), "utf8");
const post = (key: string, path: string, body?: object) => proxy.api(key, "POST", `/v1/${path}`, body);
const get = (key: string, path: string) => proxy.api(key, "GET", `/v1/${path}`);

async function task(terms: object = {}) {
  const { body } = await post(KEYS.workflow, "runs", { agent: "agent", ...terms });
  const agent = await overHttp(proxy, body.token);
  return {
    id: body.id as string,
    call: async (name: string, args: Record<string, unknown>) => receiptOf(await agent.call(name, args)),
    finish: (how?: object) => post(KEYS.workflow, `runs/${body.id}/finish`, how),
  };
}

it("leaves the files of a failed run as they were, but for another's edit and what cannot be put back", async () => {
  write(data, { "a.txt": "\uFEFFone\r\ntwo\r\n", "b.txt": "", "c.txt": "c", "latin.txt": Buffer.from([0xe9]) });
  const { call, finish } = await task({ on_failure: "undo", end_state: NEVER });
  await call("edit_file", { path: "a.txt", edits: [{ oldText: "two", newText: "2" }] });
  for (const path of ["a.txt", "b.txt", "c.txt", "new.txt", "latin.txt"])
    await call("write_file", { path, content: "x" });
  write(data, { "c.txt": "somebody else's" });
  const { undo } = (await finish()).body;
  expect(["a.txt", "b.txt", "c.txt"].map(text)).toEqual(["\uFEFFone\r\ntwo\r\n", "", "somebody else's"]);
  expect(undo.restored).toHaveLength(3);
  expect(undo.not_restored).toMatchObject(
    [/"when"/, /"when"/, /changed/].map((why) => ({ why: expect.stringMatching(why) })),
  );
});

it("leaves the graph of a failed run as it was", async () => {
  const person = (name: string) => ({ name, entityType: "person", observations: ["is known"] });
  const knows = (from: string, to: string) => ({ from, to, relationType: "knows" });
  const before = await task();
  await before.call("create_entities", { entities: [person("Ada"), person("Bo")] });
  await before.call("create_relations", { relations: [knows("Ada", "Bo")] });
  const was = readFileSync(graph, "utf8");
  const { call, finish } = await task({ on_failure: "undo", end_state: NEVER });
  await call("create_entities", { entities: [person("Ada"), person("Cy")] });
  await call("add_observations", { observations: [{ entityName: "Ada", contents: ["is known", "likes tea"] }] });
  await call("create_relations", { relations: [knows("Ada", "Bo"), knows("Bo", "Cy")] });
  await call("delete_relations", { relations: [knows("Ada", "Bo")] });
  expect((await finish()).body.undo.not_restored).toEqual([]);
  expect(readFileSync(graph, "utf8")).toBe(was);

  const dee = await before.call("create_entities", { entities: [person("Dee")] });
  await before.call("create_relations", { relations: [knows("Ada", "Dee")] });
  expect((await post(KEYS.first, `calls/${dee.id}/undo`)).status).toBe(409);
});

it("undoes a call through the API, the console and the command line", async () => {
  write(data, { "api.txt": "old", "page.txt": "<b>old</b>", "cli.txt": "old" });
  const { id, call } = await task();
  const writes = [];
  for (const path of ["api.txt", "page.txt", "cli.txt"])
    writes.push((await call("write_file", { path, content: "new" })).id);
  const [api, page, cli] = writes;

  write(data, { "api.txt": "newer" });
  expect(await post(KEYS.first, `calls/${api}/undo`)).toMatchObject({
    status: 409,
    body: { error: { findings: [{ path: "content", expected: "new", actual: "newer" }] } },
  });
  write(data, { "api.txt": "new" });
  expect(await post(KEYS.first, `calls/${api}/undo`)).toMatchObject({
    status: 200,
    body: { outcome: "verified", undo_of: api, asked_by: "first" },
  });

  const person = await signedIn(proxy.url, KEYS.first);
  expect((await person.send(`/runs/${id}`)).text).toContain(`href="runs/${id}/undo"`);
  expect((await person.send(`/calls/${page}/undo`)).text).toContain("&lt;b&gt;old");
  expect(text("page.txt")).toBe("new");
  const { to } = await person.send(`/calls/${page}/undo`, { csrf: await person.csrf() });
  expect((await person.send(to!)).text).toContain("Undone by");

  const command = await readback(["undo", id], { cwd: proxy.dir, env: { READBACK_KEY: KEYS.first } });
  expect(command).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`restored      filesystem.write_file (${cli})`),
  });
  expect(["api.txt", "page.txt", "cli.txt"].map(text)).toEqual(["old", "<b>old</b>", "old"]);
});

it("waits for a hold, tells the orchestrator, and shows it no run but its own", async () => {
  write(data, { "from.txt": "moved" });
  const { id, call, finish } = await task();
  const move = await call("move_file", { source: "from.txt", destination: "to.txt" });
  expect(await finish({ holds: "wait" })).toMatchObject({ status: 202, body: { id, status: "closed" } });
  await post(KEYS.first, `approvals/${move.approval}/decision`, { decision: "approve" });
  await eventually(() => hook.events.some(({ type }) => type === "run.finished"));
  expect(hook.events.filter(({ type }) => type === "run.finished")).toMatchObject([
    { data: { id, verdict: { passed: true } } },
  ]);
  expect(await finish({ holds: "wait" })).toMatchObject({ status: 200, body: { passed: true } });

  for (const path of [`runs/${id}`, `calls/${move.id}`, `calls?run=${id}`])
    expect([(await get(KEYS.workflow, path)).status, (await get(OTHER_ORCHESTRATOR, path)).status]).toEqual([200, 404]);
  expect((await get(OTHER_ORCHESTRATOR, "runs")).body.items).toEqual([]);
  expect((await get(KEYS.workflow, "calls")).status).toBe(403);
  expect((await post(KEYS.first, `calls/${move.id}/undo`)).body.outcome).toBe("verified");
  expect(text("from.txt")).toBe("moved");
});
