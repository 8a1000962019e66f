import { once } from "node:events";
import { connect, createServer } from "node:net";
import { describe, expect, it } from "vitest";
import { overHttp, receiptOf, textOf } from "../support/clients.js";
import { cleanUp, eventually, folder, KEYS, readback, serve, write } from "../support/program.js";
import { configFor, FILES, fixture, front, POLICY, toolCall, wire } from "./front.js";

const STACK = /\bat .*:\d+:\d+/;
const linesOf = (log: string) =>
  log
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

describe("readback serve that cannot start", () => {
  async function complaint(config: object, files = {}) {
    const cwd = folder({
      ...FILES,
      ...files,
      "readback.yaml": configFor("legacy", { listen: "127.0.0.1:0", ...config }),
    });
    const { code, stdout, stderr } = await readback(["serve"], { cwd });
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).not.toMatch(STACK);
    return stderr;
  }

  it("names a port that is in use", async () => {
    const squatter = createServer().listen(0, "127.0.0.1");
    cleanUp(() => squatter.close());
    await once(squatter, "listening");
    const listen = `127.0.0.1:${(squatter.address() as { port: number }).port}`;
    expect(await complaint({ listen })).toMatch(
      new RegExp(`^Cannot listen on ${listen}: the port is already in use.*\n$`),
    );
  });

  it("points into a broken file", async () => {
    expect(await complaint({}, { "policy.yaml": "alow: [a.*]\n" })).toMatch(/^policy.yaml:1:1 .*"allow"/s);
  });

  it("names a missing variable", async () => {
    expect(await complaint({ store: "${READBACK_NOT_SET}" })).toContain("READBACK_NOT_SET");
  });

  it("names two upstreams that share a tool's name", async () => {
    expect(await complaint({ upstreams: { a: fixture("legacy"), b: fixture("legacy") } })).toMatch(/a\.echo.*prefix/s);
  });
});

it("serves the others when an upstream's command does not exist, and says which is out", async () => {
  const proxy = await serve(
    configFor("legacy", { upstreams: { a: fixture("legacy"), gone: { command: "no-such-program" } } }),
    FILES,
  );
  expect((await proxy.api(undefined, "GET", "/readyz")).body).toEqual({ status: "degraded", out: ["gone"] });
  expect((await wire(proxy).post(toolCall("echo"))).result.isError).toBeFalsy();
  await eventually(() => proxy.log().includes("no-such-program"));
  expect(linesOf(proxy.log()).filter((line) => JSON.stringify(line).includes("no-such-program"))).toHaveLength(1);
  expect(proxy.log()).not.toMatch(STACK);
});

it("logs one line for a call, warns of a pinned clock, and never logs a secret", async () => {
  const leaky = { command: process.execPath, args: ["-e", `console.error("refused ${KEYS.agent}")`] };
  const proxy = await front("legacy", {
    clock: "2025-10-01T13:00:00Z",
    log_level: "debug",
    upstreams: { a: fixture("legacy"), leaky },
  });
  const { id } = receiptOf((await wire(proxy).post(toolCall("echo", { note: "private" }))).result);
  await eventually(() => proxy.log().includes(id) && proxy.log().includes("refused"));
  const lines = linesOf(proxy.log());
  expect(lines.filter(({ msg }) => msg === "call")).toMatchObject([
    { call: id, agent: "agent", tool: "a.echo", outcome: "ok" },
  ]);
  expect(lines).toContainEqual(
    expect.objectContaining({ level: "warn", msg: expect.stringContaining("clock is pinned") }),
  );
  expect(proxy.log()).not.toMatch(new RegExp(`${KEYS.agent}|private`));
});

it("reloads edited files, keeps the old set when the new is bad, and tells its clients", async () => {
  const proxy = await front("legacy");
  const agent = await overHttp(proxy);
  await agent.client.listen({ toolsListChanged: true });
  write(proxy.dir, { "policy.yaml": { ...POLICY, allow: ["a.secret"] } });
  await eventually(() => agent.notifications.some(({ method }) => method === "notifications/tools/list_changed"));
  expect((await agent.tools()).map(({ name }) => name)).toEqual(["secret"]);

  write(proxy.dir, { "policy.yaml": "alow: []\n" });
  const refusals = () => proxy.log().match(/not reloaded.*policy.yaml:1:1/g)?.length;
  await eventually(() => refusals() === 1);
  proxy.child().kill("SIGHUP");
  await eventually(() => refusals() === 2);
  expect(textOf(await agent.call("secret"))).toBe("hidden");
});

it("answers its running calls when it is stopped, and an older client carries on after the restart", async () => {
  const proxy = await front("legacy", { approvals: { wait: "40s" } });
  const agent = await overHttp(proxy, KEYS.agent, {
    sdk: "v1",
    elicit: () => ({ action: "accept", content: { answer: "yes" } }),
  });
  await (await overHttp(proxy)).client.listen({ toolsListChanged: true });
  const held = agent.call("work_held");
  await eventually(async () => (await proxy.api(KEYS.first, "GET", "/v1/approvals?status=pending")).body.items[0]);
  await proxy.kill("SIGTERM");
  expect(proxy.child().exitCode).toBe(0);
  expect(receiptOf(await held).outcome).toBe("held");

  await proxy.start();
  expect(textOf(await agent.call("ask"))).toBe("yes yes");
});

it("does not wait for a connection that never sent a request when it is stopped", async () => {
  const proxy = await front("legacy", { deadline: "1h" });
  await once(connect(Number(new URL(proxy.url).port), "127.0.0.1"), "connect");
  await proxy.api(undefined, "GET", "/healthz");
  await proxy.kill("SIGTERM");
  expect(proxy.child().exitCode).toBe(0);
});

it("declines an open question when it is stopped, and does not wait for the answer", async () => {
  const proxy = await front("legacy");
  let asked = false;
  const elicit = () => new Promise<never>(() => (asked = true));
  const call = (await overHttp(proxy, KEYS.agent, { sdk: "v1", elicit })).call("ask_write");
  await eventually(() => asked);
  await proxy.kill("SIGTERM");
  expect(textOf(await call)).toContain("decline");
});

it("passes on a log message from outside a call only while the upstream has had one caller", async () => {
  const proxy = await front("legacy", { log_level: "debug" });
  const [agent, other] = [wire(proxy), wire(proxy, KEYS.other)];
  await Promise.all([agent.initialize(), other.initialize()]);
  const streams = await Promise.all([agent.open("GET"), other.open("GET")]);
  const logLater = async (data: string) => {
    await agent.post(
      toolCall("announce", { method: "notifications/message", params: { level: "info", data }, afterMs: 50 }),
    );
    await eventually(() => proxy.log().includes(`announced ${data}`));
    await agent.journal();
  };
  await logLater("alone");
  await other.post(toolCall("echo"));
  await logLater("shared");
  await Promise.all([agent.open("DELETE"), other.open("DELETE")]);
  const [own, others] = await Promise.all(streams.map((stream) => stream.text()));
  expect([own!.match(/alone|shared/g), others]).toEqual([["alone"], ""]);
});
