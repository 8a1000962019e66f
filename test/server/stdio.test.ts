import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, expect, it } from "vitest";
import { overStdio, receiptOf } from "../support/clients.js";
import { cleanUp, eventually, IDENTITIES, PROGRAM, readback, write } from "../support/program.js";
import { POLICY, rpc, stdioFolder, toolCall } from "./front.js";

function start(cwd: string) {
  const child = spawn(process.execPath, [PROGRAM, "stdio"], { cwd });
  cleanUp(() => child.kill("SIGKILL"));
  let output = "";
  child.stdout.setEncoding("utf8").on("data", (data) => (output += data));
  const replies = () =>
    output
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const send = (...lines: unknown[]) =>
    lines.forEach((line) => child.stdin.write(`${typeof line === "string" ? line : JSON.stringify(line)}\n`));
  return { child, send, replies, reply: (id: unknown) => eventually(() => replies().find((reply) => reply.id === id)) };
}

it("writes only protocol to standard output, and exits cleanly when its input ends", async () => {
  const { child, send, replies } = start(stdioFolder("legacy"));
  send(toolCall("wait", { tag: "for ever" }, 1), "", "not json");
  child.stdin.end(JSON.stringify(rpc("tools/list", {}, 2)));
  expect(await once(child, "close")).toEqual([0, null]);
  expect(replies()).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 2, result: { tools: expect.any(Array) } },
  ]);
});

it("answers the reads of a pipe that has ended, and starts none of its writes", async () => {
  const { child, send, replies } = start(stdioFolder("legacy"));
  send(toolCall("ask_write", {}, 1), toolCall("echo", { text: "piped" }, 2));
  child.stdin.end();
  await once(child, "close");
  expect(replies()).toMatchObject([{ id: 2, result: { content: [{ text: expect.stringContaining("piped") }] } }]);
});

it("fails only the call whose message is past a bound", async () => {
  const { send, reply } = start(stdioFolder("legacy", { bounds: { message_bytes: "100KB" } }));
  const { id: _id, ...large } = toolCall("echo", { text: "x".repeat(300_000) });
  const deep = JSON.stringify(toolCall("echo", { deep: 0 }, "deep")).replace(
    ":0}",
    `:${"[".repeat(999)}${"]".repeat(999)}}`,
  );
  send({ id: 1, ...large }, { ...large, id: 2 }, deep, toolCall("echo", {}, 3));
  for (const id of [1, 2]) expect((await reply(id)).error.message).toContain("bounds.message_bytes");
  expect((await reply("deep")).error.message).toContain("bounds.depth");
  expect((await reply(3)).result.isError).toBeFalsy();
});

it("keeps answering, and still exits, when nobody reads its log", async () => {
  const { child, send, reply } = start(stdioFolder("legacy"));
  for (let round = 0; round < 6; round++) {
    send(
      ...Array.from({ length: 500 }, (_, index) => toolCall("release", {}, index === 499 ? `last ${round}` : index)),
    );
    await reply(`last ${round}`);
  }
  child.stdin.end();
  expect(await once(child, "exit")).toEqual([0, null]);
});

it("lets several processes share one store, so that a write through one is a repeat through the other", async () => {
  const dir = stdioFolder("legacy");
  const [one, two] = await Promise.all([overStdio(dir, [], { sdk: "v1" }), overStdio(dir, [], { sdk: "v1" })]);
  const { id } = receiptOf(await one.call("ask_write"));
  expect(receiptOf(await two.call("ask_write")).repeat_of).toBe(id);
});

describe("--as", () => {
  it("picks the agent whose policies apply, and among several the default is local", async () => {
    const dir = stdioFolder("legacy", { identities: IDENTITIES });
    write(dir, { "policy.yaml": { ...POLICY, for: ["support"] } });
    const [named, unnamed] = await Promise.all([
      overStdio(dir, ["--as", "agent"], { sdk: "v1" }),
      overStdio(dir, [], { sdk: "v1" }),
    ]);
    expect(await named.tools()).not.toEqual([]);
    expect(await unnamed.tools()).toEqual([]);
  });

  it.each([
    ["agnet", 'did you mean "agent"?'],
    ["first", 'does not have the role "agent"'],
  ])("refuses %s", async (id, message) => {
    const { code, stdout, stderr } = await readback(["stdio", "--as", id], {
      cwd: stdioFolder("legacy", { identities: IDENTITIES }),
    });
    expect([code, stdout, stderr]).toEqual([2, "", expect.stringContaining(message)]);
  });
});
