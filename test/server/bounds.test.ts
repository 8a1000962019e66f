import { once } from "node:events";
import { request } from "node:http";
import fc from "fast-check";
import { beforeAll, describe, expect, it } from "vitest";
import { eventually, KEYS } from "../support/program.js";
import { envelope, front, rpc, toolCall, wire } from "./front.js";

const past = (bound: string, status: number) => ({
  status,
  error: { code: -32000, message: expect.stringContaining(`bounds.${bound}`) },
});

describe("with the default bounds and a 256 MB heap", () => {
  let proxy: Awaited<ReturnType<typeof front>>;
  let agent: ReturnType<typeof wire>;
  beforeAll(async () => {
    proxy = await front("legacy", {}, ["--max-old-space-size=256"]);
    agent = wire(proxy);
    await agent.initialize();
  });

  it("refuses a 100 MB body before it has been sent", async () => {
    const sending = request(`${proxy.url}/mcp`, {
      method: "POST",
      headers: { ...agent.headers, "content-length": 100e6 },
    });
    sending.on("error", () => undefined).write("{");
    const [response] = await once(sending, "response");
    const body = JSON.parse((await response.toArray()).join(""));
    expect({ status: response.statusCode, ...body }).toMatchObject(past("message_bytes", 413));
    sending.destroy();
  });

  it("stops reading a body of unstated length at the bound", async () => {
    const sending = request(`${proxy.url}/mcp`, { method: "POST", headers: agent.headers });
    const chunk = Buffer.alloc(1e6, " ");
    let [sentMb, over] = [0, false];
    sending.on("response", () => (over = true)).on("error", () => (over = true));
    for (; sentMb < 100 && !over; sentMb++) await new Promise((resolve) => sending.write(chunk, resolve));
    sending.destroy();
    expect(sentMb).toBeLessThan(100);
    expect((await agent.post(rpc("ping"))).result).toEqual({});
  });

  it("refuses 100,000 levels of nesting under the request's id", async () => {
    const deep = JSON.stringify(toolCall("echo", { deep: 0 }, 9)).replace(
      ":0}",
      `:${"[".repeat(1e5)}${"]".repeat(1e5)}}`,
    );
    expect(await agent.post(deep)).toMatchObject({ ...past("depth", 400), messages: [{ id: 9 }] });
  });

  it.each([
    ["no JSON", "{", {}, 400, -32700],
    ["nothing", "", {}, 400, -32700],
    ["bytes that are not UTF-8", Buffer.from([0x22, 0xff, 0x22]), {}, 400, -32700],
    ["an empty batch", [], {}, 400, -32600],
    ["a null id", rpc("ping", {}, null), {}, 400, -32600],
    ["a form", rpc("ping"), { "content-type": "text/plain" }, 415, -32600],
    ["an unknown revision", rpc("ping"), { "mcp-protocol-version": "1999-01-01" }, 400, -32022],
    ["an unknown method", rpc("constructor"), {}, 200, -32601],
    ["arguments that are a list", toolCall("echo", []), {}, 200, -32602],
  ])("says what is wrong with %s", async (_what, body, headers, status, code) => {
    expect(await agent.post(body, headers)).toMatchObject({ status, error: { code } });
  });

  it("answers every malformed message, and forwards nothing that is hidden", async () => {
    const junk = fc.jsonValue({ maxDepth: 2 });
    const mostly = (...likely: unknown[]) => fc.oneof({ arbitrary: fc.constantFrom(...likely), weight: 6 }, junk);
    const methods = [
      "tools/call",
      "tools/call",
      "resources/read",
      "resources/subscribe",
      "prompts/get",
      "completion/complete",
    ];
    const params = fc.record(
      {
        name: mostly("secret", "SECRET", "a.secret", "__proto__", "internal", "echo", ["secret"]),
        uri: mostly("doc://private/key.md", "doc://public/../private/key.md", ["doc://private/key.md"]),
        arguments: mostly({}, JSON.parse('{"__proto__":{"name":"secret"}}')),
        ref: mostly({ type: "ref/prompt", name: "internal" }, { type: "ref/resource" }),
        _meta: mostly({}, {}, envelope(), { progressToken: {} }),
        requestState: junk,
        requestId: junk,
      },
      { requiredKeys: ["name"] },
    );
    const message = fc.record({
      jsonrpc: mostly("2.0"),
      id: mostly(1, "a", undefined),
      method: mostly(...methods, "initialize", "logging/setLevel", "notifications/cancelled", "toString"),
      params: fc.oneof({ arbitrary: params, weight: 6 }, junk),
    });
    const whole = fc
      .oneof({ arbitrary: message, weight: 6 }, fc.array(message, { maxLength: 3 }), junk)
      .map((value) => JSON.stringify(value));
    const cut = fc
      .tuple(whole, fc.nat(200), fc.nat(5))
      .map(([text, at, length]) => text.slice(0, at) + text.slice(at + length));

    const property = fc.asyncProperty(fc.oneof({ arbitrary: whole, weight: 3 }, cut), async (body) => {
      const { status, messages } = await agent.post(body);
      expect([200, 202, 400]).toContain(status);
      expect(messages.length > 0).toBe(status !== 202);
      expect(messages.filter(({ error }) => error?.code === -32603)).toEqual([]);
    });
    await fc.assert(property, { seed: 6, numRuns: 400 });
    const journal = await agent.journal();
    expect(journal.some(({ echo }) => echo)).toBe(true);
    expect(journal.filter(({ echo }) => !echo)).toEqual([]);
    expect(proxy.log()).not.toContain('"level":"error"');
  });
});

it("refuses a call past the bound on concurrent calls, until one ends", async () => {
  const agent = wire(await front("modern", { bounds: { concurrent_calls: 1 } }));
  const turn = (more: object) => agent.modern("tools/call", { name: "ask", ...more }, { elicitation: {} });
  const { requestState, inputRequests } = (await turn({})).result;
  expect(await agent.post(toolCall("echo"))).toMatchObject(past("concurrent_calls", 429));
  expect((await agent.post(rpc("ping"))).result).toEqual({});
  await turn({ requestState, inputResponses: { [Object.keys(inputRequests)[0]!]: { action: "decline" } } });
  expect((await agent.post(toolCall("echo"))).status).toBe(200);
});

it("caps the rate of each identity apart", async () => {
  const proxy = await front("legacy", { bounds: { requests_per_second: 0.001 } });
  expect((await wire(proxy).post(rpc("ping"))).status).toBe(200);
  expect(await wire(proxy).post(rpc("ping"))).toMatchObject(past("requests_per_second", 429));
  expect((await wire(proxy, KEYS.other).post(rpc("ping"))).status).toBe(200);
});

it("refuses a session while all are in use, and frees that of a client that vanished", async () => {
  const proxy = await front("legacy", { bounds: { sessions: 1 } });
  const [first, second, controller] = [wire(proxy), wire(proxy), new AbortController()];
  await first.initialize();
  const stream = await first.open("GET", controller.signal);
  expect(await second.initialize()).toMatchObject(past("sessions", 429));
  controller.abort();
  await stream.text().catch(() => undefined);
  await eventually(async () => (await second.initialize()).result);
});
