import { once } from "node:events";
import { createServer } from "node:http";
import { expect, it, onTestFinished } from "vitest";
import { folder, KEYS } from "../support/program.js";
import { keyOf, proxy } from "./rig.js";

const ADAPTER = `
defaults: { settle: 0s }
lookups:
  me(): { get: /me }
  team(id): { get: "/teams/\${id}" }
tools:
  set_status: { effect: write, lock: user.id, verify: [{ read: me(), expect: { status: "\${args.status}" } }] }
  set_team: { effect: write, verify: [{ read: team("1"), expect: { status: "\${args.status}" } }] }
`;
const operation = (operationId: string) => ({
  post: { operationId, parameters: [{ name: "status", in: "query", schema: { type: "string" } }], responses: {} },
});
const OPENAPI = {
  openapi: "3.0.3",
  info: { title: "status", version: "1" },
  paths: { "/me": operation("set_status"), "/teams/1": operation("set_team") },
};

/** An API in which /me is each user's own record, and /teams/1 is everyone's. */
async function start() {
  const statuses: Record<string, string> = {};
  const dropping = new Set<string>();
  const http = createServer(({ url = "", method, headers }, response) => {
    const { pathname, searchParams } = new URL(url, "http://api");
    const id = pathname === "/me" ? (headers.authorization?.split("-").at(-1) ?? "") : "1";
    if (method === "POST" && !dropping.has(id)) statuses[id] = searchParams.get("status") ?? "";
    response.setHeader("content-type", "application/json").end(JSON.stringify({ id, status: statuses[id] ?? "here" }));
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => http.close().closeAllConnections());
  const dir = folder({
    "wiki.yaml": ADAPTER,
    "policy.yaml": { allow: ["wiki.*"] },
    "api.json": JSON.stringify(OPENAPI),
  });
  const base = `http://127.0.0.1:${(http.address() as { port: number }).port}`;
  const { api, client, guard } = await proxy({ http: base, openapi: "api.json", user_auth: { token: {} } }, {}, dir);
  async function runFor(user: string) {
    await api(keyOf(user)).connect("wiki", `token-of-${user}`);
    const { id, token } = await api(KEYS.workflow).openRun({ agent: "agent", user });
    return { ...(await client(token)), finish: () => api(KEYS.workflow).finishRun(id) };
  }
  return { statuses, dropping, guard, ada: await runFor("ada"), bob: await runFor("bob") };
}

it("does not clear one user's mismatch by another's write to their own record", async () => {
  const { dropping, ada, bob, guard } = await start();
  dropping.add("ada");
  expect((await ada.call("set_status", { status: "away" })).outcome).toBe("mismatch");
  expect((await bob.call("set_status", { status: "away" })).outcome).toBe("verified");
  await expect(ada.call("made_up")).rejects.toThrow("Unknown tool");
  expect(JSON.stringify(await ada.finish())).toContain('"passed":false');

  await guard.flush();
  const audit = guard.store.db.selectFrom("audit").select("data");
  const entries = await audit.where("type", "in", ["tool.refused", "run.finished"]).execute();
  expect(entries.map(({ data }) => JSON.parse(data).user)).toEqual(["ada", "ada"]);
});

it("still knows a repeat, and sees a lost write, after another user has changed their own record", async () => {
  const { statuses, ada, bob } = await start();
  const { id } = await ada.call("set_status", { status: "away" });
  await bob.call("set_status", { status: "away" });
  await bob.call("set_status", { status: "here" });
  expect((await ada.call("set_status", { status: "away" })).repeat_of).toBe(id);
  statuses.ada = "here";
  expect(JSON.stringify(await ada.finish())).toContain('"passed":false');
});

it("lets one user's write supersede another's on a record that they share", async () => {
  const { ada, bob } = await start();
  await ada.call("set_team", { status: "away" });
  await bob.call("set_team", { status: "busy" });
  expect(await ada.call("set_team", { status: "away" })).not.toHaveProperty("repeat_of");
  for (const run of [ada, bob]) expect(JSON.stringify(await run.finish())).toContain('"passed":true');
});
