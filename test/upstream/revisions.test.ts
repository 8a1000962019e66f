import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, describe, expect, it } from "vitest";
import { wordsOf } from "../../src/upstream/attempt.js";
import { cleanUp, eventually, freePort } from "../support/program.js";
import { open, peer, server, text } from "./rig.js";

describe.each(["stdio", "stdio-modern", "http", "http-modern", "sse"])(
  "an upstream on the official SDK, over %s",
  (mode) => {
    let up: Awaited<ReturnType<typeof open>>;
    let port: number;

    async function startRemote() {
      if (mode.startsWith("stdio")) return;
      const child = spawn(process.execPath, [server("sdk.mjs"), mode, String(port)], {
        stdio: ["ignore", "pipe", "inherit"],
      });
      cleanUp(() => child.kill("SIGKILL"));
      await once(child.stdout, "data");
    }

    beforeAll(async () => {
      port = await freePort();
      await startRemote();
      const local = { command: process.execPath, args: [server("sdk.mjs"), mode] };
      up = await open({
        sampling: true,
        ...(mode.startsWith("stdio") ? local : { url: `http://127.0.0.1:${port}/mcp` }),
      });
      await eventually(() => up.connection.health().up);
    });

    const updates = () => up.heard.filter(({ method }) => method === "notifications/resources/updated");
    const counts = async () => JSON.parse(wordsOf(await up.call("counts")));

    it("gives its tools, its instructions and a result with nothing of the revision in it", async () => {
      expect(up.connection.tools().map(({ name }) => name)).toContain("echo");
      expect(up.connection.instructions()).toBe("Be brief.");
      expect(await up.call("echo", { text: "hi" })).toEqual({ end: "answered", result: text("hi") });
    });

    it("takes an argument that it wants repeated in a header", async () => {
      expect(wordsOf(await up.call("route", { region: " Zürich" }))).toBe(" Zürich");
    });

    it("has its JSON-RPC errors passed on as they are", async () => {
      expect(await up.request("no/such", {})).toMatchObject({ end: "rpc_error", error: { code: -32601 } });
    });

    it("sends progress and logs to the call's own client, and gets its unknown _meta", async () => {
      const client = peer();
      const _meta = { "example.com/trace": "t1", "io.modelcontextprotocol/protocolVersion": "1999-01-01" };
      expect(wordsOf(await up.request("tools/call", { name: "report", arguments: {}, _meta }, { peer: client }))).toBe(
        "t1",
      );
      expect(client.told).toMatchObject([
        { method: "notifications/progress", params: { progress: 1 } },
        { method: "notifications/message", params: { data: "working" } },
      ]);
    });

    it("has its question answered by the client, and declined when there is none", async () => {
      const answer = { action: "accept", content: { sure: true } };
      expect(JSON.parse(wordsOf(await up.call("confirm", {}, { peer: peer(() => answer) })))).toEqual(answer);
      expect(JSON.parse(wordsOf(await up.call("confirm")))).toEqual({ action: "decline" });
    });

    it("samples through the client", async () => {
      const answer = { role: "assistant", model: "m", content: { type: "text", text: "yes" } };
      expect(JSON.parse(wordsOf(await up.call("sample", {}, { peer: peer(() => answer) })))).toEqual(answer);
    });

    it("passes 3 MB whole, and past the size limit fails only that call", async () => {
      const [over, under] = await Promise.all([
        up.call("big", { bytes: 4_200_000 }),
        up.call("big", { bytes: 3_000_000 }),
      ]);
      expect(over).toMatchObject({ end: "lost", detail: expect.stringContaining("bounds.message_bytes") });
      expect(wordsOf(under) === "é".repeat(1_500_000)).toBe(true);
    });

    it("is told of a cancelled call, and of that one only", async () => {
      const [first, second] = [new AbortController(), new AbortController()];
      const calls = [up.call("wait", {}, { signal: first.signal }), up.call("wait", {}, { signal: second.signal })];
      await eventually(async () => (await counts()).waiting === 2);
      second.abort();
      expect(await calls[1]).toMatchObject({ end: "lost" });
      await eventually(async () => (await counts()).cancelled === 1);
      first.abort();
      await eventually(async () => (await counts()).cancelled === 2);
    });

    it("announces a changed tool list only once the new list is there", async () => {
      const lists: string[][] = [];
      up.connection.listen(() => lists.push(up.connection.tools().map(({ name }) => name)));
      await up.call("grow");
      expect(await eventually(() => lists[0])).toContain("grown");
    });

    it("keeps a subscription across a restart, until it is given up", async () => {
      const uri = "note://1";
      expect(await up.request("resources/subscribe", { uri })).toEqual({ end: "answered", result: {} });
      await up.call("touch", { uri });
      expect(await eventually(() => updates()[0]?.params)).toEqual({ uri });

      expect(await up.call("exit")).toMatchObject({ end: "lost" });
      await startRemote();
      await eventually(async () => (await up.call("touch", { uri })) && updates().length > 1);

      await up.request("resources/unsubscribe", { uri });
      await sleep(100);
      const before = updates().length;
      await up.call("touch", { uri });
      await up.call("echo", { text: "" });
      expect(updates()).toHaveLength(before);
    });
  },
);
