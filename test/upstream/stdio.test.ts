import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { type Clock, systemClock } from "../../src/base/clock.js";
import { wordsOf } from "../../src/upstream/attempt.js";
import { cleanUp, eventually, folder, PROGRAM } from "../support/program.js";
import { isRunning, open, peer, SECRET, server, text } from "./rig.js";

const UNRULY = { command: process.execPath, args: [server("unruly.mjs")] };
const WRAPPED = { command: "sh", args: ["-c", '"$0" "$1"; true', process.execPath, server("unruly.mjs")] };
const pidsIn = (file: string) =>
  existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean).map(Number) : [];
const hurried: Clock = { now: Date.now, after: (delayMs, action) => systemClock.after(delayMs / 20, action) };
const reply = (result: string) => `{"jsonrpc":"2.0","id":$ID,"result":${result}}`;

describe("a stdio upstream with bad manners", () => {
  const starts = join(folder(), "starts");
  let up: Awaited<ReturnType<typeof open>>;
  beforeAll(async () => {
    process.env.PROXY_ONLY = "1";
    up = await open({ ...UNRULY, env: { STARTS: starts, TOKEN: SECRET } });
  });

  it("is started once, and its banner is logged and skipped", () => {
    expect(up.connection.health()).toEqual({ up: true });
    expect(pidsIn(starts)).toHaveLength(1);
    expect(up.logged.join()).toContain("Unruly server v1 ready!");
  });

  it("gets the environment of its entry and PATH, not the proxy's", async () => {
    const names = JSON.parse(wordsOf(await up.call("env")));
    expect(names).toEqual(expect.arrayContaining(["TOKEN", "PATH"]));
    expect(names).not.toContain("PROXY_ONLY");
  });

  it("may flood stderr: little of it is logged, and no secret", async () => {
    expect(await up.call("flood")).toMatchObject({ end: "answered" });
    expect(up.logged.length).toBeLessThan(1000);
    expect(up.logged.join()).toContain("token [secret]");
    expect(up.logged.join()).not.toContain(SECRET);
  });

  it("may split a character between two writes", async () => {
    expect(wordsOf(await up.call("split"))).toBe('"😀"');
  });

  it("has unknown fields and content types passed through", async () => {
    const result = { content: [{ type: "hologram", x: 1 }], vendor: true };
    expect(await up.call("raw", { lines: [reply(JSON.stringify(result))] })).toEqual({ end: "answered", result });
  });

  it("keeps every digit of an integer above 2^53", async () => {
    const attempt = await up.call("raw", { lines: [reply('{"structuredContent":{"id":9007199254740993,"n":7}}')] });
    expect(attempt).toEqual({ end: "answered", result: { structuredContent: { id: "9007199254740993", n: 7 } } });
  });

  it.each([
    ["nests 100,000 levels", reply(`{"a":${"[".repeat(100_000)}${"]".repeat(100_000)}}`), "bounds.depth"],
    ["is not JSON", reply('{"a":NaN}'), "not valid JSON"],
    ["has no result", '{"jsonrpc":"2.0","id":$ID}', "neither a result nor an error"],
  ])("fails only the call whose reply %s", async (_, line, why) => {
    expect(await up.call("raw", { lines: [line] })).toMatchObject({
      end: "lost",
      detail: expect.stringContaining(why),
    });
    expect(pidsIn(starts)).toHaveLength(1);
  });

  it("ends every call, and goes on serving, whatever it sends", async () => {
    const field = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.constantFrom("2.0", "ping", "notifications/progress", "notifications/message", "elicitation/create"),
    );
    const message = fc.dictionary(
      fc.constantFrom("jsonrpc", "method", "params", "result", "error", "__proto__"),
      field,
    );
    const addressed = message.map((fields) => JSON.stringify({ id: 0, ...fields }).replace('"id":0', '"id":$ID'));
    const cut = fc.tuple(addressed, fc.nat(60)).map(([line, length]) => line.slice(0, length));
    const lines = fc.array(fc.oneof(addressed, cut, fc.json(), fc.string({ unit: "binary" })), { maxLength: 4 });
    const property = fc.asyncProperty(lines, async (noise) => {
      const attempt = await up.call("raw", { lines: [...noise, reply("{}")] }, { peer: peer() });
      expect(["answered", "rpc_error", "lost"]).toContain(attempt.end);
    });
    await fc.assert(property, { seed: 6, numRuns: 500 });
    expect(pidsIn(starts)).toHaveLength(1);
  });

  it("is started again when it exits while idle, and keeps its tools meanwhile", async () => {
    const tools = up.connection.tools();
    process.kill(pidsIn(starts)[0]!, "SIGKILL");
    await eventually(() => pidsIn(starts).length === 2 && up.connection.health().up);
    expect(up.connection.tools()).toBe(tools);
    expect(await up.call("env")).toMatchObject({ end: "answered" });
  });
});

describe("a question on a stdio link that callers share", () => {
  it("goes to the one call that is left once the others are answered", async () => {
    const up = await open(UNRULY);
    const [other, asker] = [peer(), peer()];
    const [, attempt] = await Promise.all([
      up.call("hold", {}, { peer: other }),
      up.call("ask_and_release", {}, { peer: asker }),
    ]);
    expect(attempt).toEqual({ end: "answered", result: text({ action: "accept" }) });
    expect(other.asked).toEqual([]);
  });

  it("is declined while it could belong to either of two", async () => {
    const up = await open(UNRULY);
    const [other, asker] = [peer(), peer()];
    void up.call("hold", {}, { peer: other });
    expect(wordsOf(await up.call("ask", {}, { peer: asker }))).toBe('{"action":"decline"}');
    expect([...other.asked, ...asker.asked]).toEqual([]);
  });

  it("is declined while another client's cancelled call may still be running", async () => {
    const up = await open(UNRULY);
    const cancel = new AbortController();
    void up.call("hold", {}, { peer: peer(), signal: cancel.signal });
    await new Promise(setImmediate);
    cancel.abort();
    expect(wordsOf(await up.call("ask", {}, { peer: peer() }))).toBe('{"action":"decline"}');
  });

  it("stops the timeout while the person thinks", async () => {
    const up = await open(UNRULY);
    const slow = peer(() => sleep(1200, { action: "accept" }));
    expect(await up.call("ask", {}, { peer: slow, timeoutMs: 1000 })).toMatchObject({ end: "answered" });
  });

  it("is never a sampling request unless the entry turns that on", async () => {
    const up = await open({ command: process.execPath, args: [server("sdk.mjs"), "stdio-modern"] });
    const client = peer();
    expect(await up.call("sample", {}, { peer: client })).toMatchObject({ end: "rpc_error", error: { code: -32021 } });
    expect(client.asked).toEqual([]);
  });
});

describe("a stdio upstream that does not come up", () => {
  it("gives one clear reason if its command is missing, and nothing leaves", async () => {
    const up = await open({ command: "no-such-readback-upstream" });
    const reason = 'the command "no-such-readback-upstream" was not found';
    expect(up.connection.health()).toEqual({ up: false, reason });
    await sleep(300);
    expect(await up.call("work")).toEqual({ end: "never_left", detail: reason });
    expect(up.logged).toHaveLength(1);
  });

  it("quotes its last line on stderr if it crashes, and is not restarted in a tight loop", async () => {
    const starts = join(folder(), "starts");
    const since = Date.now();
    const up = await open({
      command: "sh",
      args: ["-c", `echo $$ >> "$0"; echo "bad token ${SECRET}" >&2; exit 3`, starts],
    });
    expect(up.connection.health()).toEqual({
      up: false,
      reason: '"sh" exited with code 3; last line on stderr: bad token [secret]',
    });
    await eventually(() => pidsIn(starts).length >= 4);
    expect(Date.now() - since).toBeGreaterThanOrEqual(100 + 200 + 400);
  });

  it("does not hold up the start if it hangs", async () => {
    const up = await open({ command: "sleep", args: ["600"] }, hurried);
    expect(up.connection.health()).toEqual({ up: false, reason: "it did not answer within 8s" });
  });
});

describe("a server behind a shell wrapper that ignores both end of input and SIGTERM", () => {
  it("is ended when the connection closes", async () => {
    const starts = join(folder(), "starts");
    const up = await open({ ...WRAPPED, env: { STARTS: starts, STUBBORN: "1" } });
    expect(isRunning(pidsIn(starts)[0]!)).toBe(true);
    await up.connection.close();
    await eventually(() => !isRunning(pidsIn(starts)[0]!));
  });

  it("is ended when the proxy is killed with SIGKILL", async () => {
    const starts = join(folder(), "starts");
    const upstreams = { up: { ...WRAPPED, env: { STARTS: starts, STUBBORN: "1" } } };
    const cwd = folder({
      "readback.yaml": { upstreams, policies: ["policy.yaml"] },
      "policy.yaml": { allow: ["up.*"] },
    });
    const proxy = spawn(process.execPath, [PROGRAM, "stdio"], { cwd });
    cleanUp(() => proxy.kill("SIGKILL"));
    const pid = await eventually(() => pidsIn(starts)[0]);
    expect(isRunning(pid)).toBe(true);
    proxy.kill("SIGKILL");
    await eventually(() => !isRunning(pid));
  });
});
