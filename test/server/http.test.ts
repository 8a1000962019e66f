import { once } from "node:events";
import { request } from "node:http";
import { beforeAll, describe, expect, it } from "vitest";
import { RECEIPT_KEY } from "../../src/model/receipt.js";
import { overHttp, SDKS, textOf } from "../support/clients.js";
import { eventually, KEYS } from "../support/program.js";
import { envelope, front, rpc, toolCall, wire } from "./front.js";

let proxy: Awaited<ReturnType<typeof front>>;
let agent: ReturnType<typeof wire>;
const echoed = (reply: { result: { content: { text: string }[] } }) => JSON.parse(reply.result.content[0]!.text);
const saw = (entry: object) =>
  eventually(async () => JSON.stringify(await agent.journal()).includes(JSON.stringify(entry)));

async function approve() {
  const { id } = await eventually(
    async () => (await proxy.api(KEYS.first, "GET", "/v1/approvals?status=pending")).body.items[0],
  );
  await proxy.api(KEYS.first, "POST", `/v1/approvals/${id}/decision`, { decision: "approve" });
}

beforeAll(async () => {
  const more = {
    allowed_origins: ["https://app.example.com"],
    public_url: "https://readback.example.com",
    approvals: { wait: "40s" },
  };
  proxy = await front("legacy", more);
  agent = wire(proxy);
  await agent.initialize();
});

describe("a call", () => {
  it("is answered in plain JSON, and as a stream only when there is more to say", async () => {
    expect(await agent.post(toolCall("echo"))).toMatchObject({ status: 200, streamed: false });
    const { streamed, messages } = await agent.post(
      rpc("tools/call", { name: "work", _meta: { progressToken: "mine" } }),
    );
    expect(streamed).toBe(true);
    const progress = messages.filter(({ method }) => method === "notifications/progress");
    expect(progress.map(({ params }) => [params.progressToken, params.progress])).toEqual([
      ["mine", 0],
      ["mine", 1],
      ["mine", 2],
    ]);
    expect(await agent.post(toolCall("work"), { accept: "application/json" })).toMatchObject({
      streamed: false,
      result: {},
    });
  });

  it("keeps its progress increasing from the hold to the upstream's own", async () => {
    const call = agent.post(rpc("tools/call", { name: "work_held", _meta: { progressToken: 0 } }));
    await approve();
    const { messages, result } = await call;
    expect(result._meta[RECEIPT_KEY].outcome).toBe("unverified");
    const steps = messages.filter(({ method }) => method === "notifications/progress").map(({ params }) => params);
    expect(steps.length).toBeGreaterThan(3);
    expect(steps.every((step, index) => index === 0 || step.progress > steps[index - 1].progress)).toBe(true);
    expect(steps.at(-1).progress).toBe(steps.at(-1).total);
  });

  it.each(SDKS)("puts its questions to the SDK %s client that waited for its approval", async (sdk) => {
    const client = await overHttp(proxy, KEYS.agent, {
      sdk,
      elicit: () => ({ action: "accept", content: { answer: sdk } }),
    });
    const call = client.call("ask_held", { sdk });
    await approve();
    expect(textOf(await call)).toContain(`${sdk} ${sdk}`);
  });

  it("carries megabytes of multi-byte text whole, both ways", async () => {
    const text = "é😀".repeat(500_000);
    expect(echoed(await agent.post(toolCall("echo", { text }))).args.text === text).toBe(true);
  });

  it("passes trace context on, and neither the credential nor the protocol's own keys", async () => {
    const traceparent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
    const { meta } = echoed(await agent.post(toolCall("echo"), { traceparent, cookie: "a=b" }));
    expect(meta).toEqual({ traceparent: expect.stringContaining("4bf92f3577b34da6a3ce929d0e0e4736") });
    expect(echoed(await agent.modern("tools/call", { name: "echo", _meta: { own: 1 } })).meta).toEqual({ own: 1 });
  });

  it("is refused if a number in it would be rounded", async () => {
    const body = (digits: string) => JSON.stringify(toolCall("echo", { id: "N" })).replace('"N"', digits);
    expect((await agent.post(body("9007199254740993"))).error).toMatchObject({
      code: -32602,
      message: expect.stringContaining("9007199254740993"),
    });
    expect(echoed(await agent.post(body("9007199254740991"))).args.id).toBe(9007199254740991);
    expect(JSON.stringify(await agent.journal())).not.toContain("9007199254740992");
  });

  it("is judged and forwarded by the same reading of a doubled key, in a batch too", async () => {
    const doubled = (first: string, last: string) =>
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${first}","name":"${last}"}}`;
    expect((await agent.post(doubled("echo", "secret"))).error.code).toBe(-32602);
    expect(echoed(await agent.post(doubled("secret", "echo"))).args).toEqual({});
    const unanswerable = { ...toolCall("echo", { notified: true }), id: undefined };
    const { messages } = await agent.post([toolCall("echo", {}, 1), toolCall("secret", {}, 2), unanswerable, 5]);
    expect(messages).toMatchObject([
      { id: 1, result: {} },
      { id: 2, error: { code: -32602 } },
      { id: null, error: { code: -32600 } },
    ]);
    expect(JSON.stringify(await agent.journal())).not.toMatch(/secret|notified/);
  });
});

describe("revision 2026-07-28", () => {
  const headers = { "mcp-protocol-version": "2026-07-28", "mcp-method": "tools/call", "mcp-name": "echo" };
  const call = (_meta: object) => rpc("tools/call", { name: "echo", _meta });
  const future = { ...envelope(), "io.modelcontextprotocol/protocolVersion": "2099-01-01" };

  it.each([
    ["another tool's name in the header", call(envelope()), { ...headers, "mcp-name": "secret" }, 400, -32020],
    ["another method in the header", call(envelope()), { ...headers, "mcp-method": "tools/list" }, 400, -32020],
    ["no headers", call(envelope()), {}, 400, -32020],
    ["no envelope", call({}), headers, 400, -32602],
    ["an unknown revision", call(future), { ...headers, "mcp-protocol-version": "2099-01-01" }, 400, -32022],
    [
      "a method that it no longer has",
      rpc("ping", { _meta: envelope() }),
      { ...headers, "mcp-method": "ping" },
      404,
      -32601,
    ],
  ])("refuses a request with %s", async (_what, body, sent, status, code) => {
    expect(await wire(proxy).post(body, sent)).toMatchObject({ status, error: { code } });
  });

  it("lets no cache share or keep a list", async () => {
    expect((await agent.modern("tools/list")).result).toMatchObject({
      resultType: "complete",
      ttlMs: 0,
      cacheScope: "private",
    });
  });

  it("declines a question for a client that takes none", async () => {
    expect((await agent.modern("tools/call", { name: "ask" })).result.content[0].text).toBe("decline");
  });

  it("continues a call only for its own caller and arguments, once for each state", async () => {
    const turn = (more: object, client = agent) =>
      client.modern("tools/call", { name: "ask_write", arguments: { n: 1 }, ...more }, { elicitation: {} });
    const answering = ({ result }: Awaited<ReturnType<typeof turn>>) => ({
      requestState: result.requestState,
      inputResponses: { [Object.keys(result.inputRequests)[0]!]: { action: "accept", content: { answer: "yes" } } },
    });

    const first = await turn({});
    expect(first.result.resultType).toBe("input_required");
    expect((await turn(answering(first), wire(proxy, KEYS.other))).error.code).toBe(-32602);
    expect((await turn({ ...answering(first), arguments: { n: 2 } })).error.code).toBe(-32602);
    expect((await turn({ ...answering(first), requestState: "guess" })).error.code).toBe(-32602);

    const again = await turn({ requestState: first.result.requestState });
    expect(again.result.inputRequests).toEqual(first.result.inputRequests);
    expect((await turn(answering(first))).error.code).toBe(-32602);

    const last = await turn(answering(await turn(answering(again))));
    expect(last.result).toMatchObject({ resultType: "complete", _meta: { [RECEIPT_KEY]: { outcome: "unverified" } } });
    expect((await agent.journal()).filter(({ finished }) => finished === "yes yes")).toHaveLength(1);
  });
});

describe("a session", () => {
  it.each(["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"])(
    "speaks revision %s when asked to",
    async (revision) => {
      expect((await wire(proxy).initialize({}, revision)).result.protocolVersion).toBe(revision);
    },
  );

  it("needs a credential on every request, and is nobody else's", async () => {
    const id = { "mcp-session-id": agent.headers["mcp-session-id"]! };
    const stranger = await wire(proxy, "wrong").post(toolCall("echo"), id);
    expect([stranger.status, stranger.headers.get("www-authenticate")]).toEqual([
      401,
      expect.stringContaining("Bearer"),
    ]);
    expect((await wire(proxy, KEYS.first).post(toolCall("echo"), id)).status).toBe(403);
    expect((await wire(proxy, KEYS.other).post(toolCall("echo"), id)).status).toBe(404);
    const { body } = await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent" });
    expect((await wire(proxy, body.token).post(toolCall("echo"), id)).status).toBe(404);
    expect((await agent.post(toolCall("echo"), { "mcp-session-id": "made-up" })).status).toBe(404);
  });

  it("ends with its stream when it is deleted", async () => {
    const client = wire(proxy);
    await client.initialize();
    const stream = await client.open("GET");
    expect((await client.open("DELETE")).status).toBe(200);
    expect(await stream.text()).toBe("");
    expect((await client.post(toolCall("echo"))).status).toBe(404);
  });

  it("gives two calls with one id their own replies, and cancels neither on a guess", async () => {
    const calls = ["one", "two"].map((tag) => agent.post(toolCall("wait", { tag }, 1)));
    await Promise.all([saw({ waiting: "one" }), saw({ waiting: "two" })]);
    await agent.post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 1 } });
    await agent.post(toolCall("release"));
    expect((await Promise.all(calls)).map(({ result }) => result.content[0].text)).toEqual(["one", "two"]);
  });

  it("cancels the call of a client that disconnects", async () => {
    const controller = new AbortController();
    const call = agent.post(toolCall("wait", { tag: "left" }), {}, controller.signal).catch(() => "aborted");
    await saw({ waiting: "left" });
    controller.abort();
    expect(await call).toBe("aborted");
    await saw({ cancelled: "left" });
  });
});

describe("a browser", () => {
  async function ask(headers: Record<string, string>, method = "GET", path = "/healthz") {
    const [response] = await once(request(proxy.url + path, { method, headers }).end(), "response");
    return response.resume();
  }

  it.each([
    [{ host: "evil.example" }, 403],
    [{ host: "127.0.0.1.evil.example" }, 403],
    [{ origin: "https://evil.example" }, 403],
    [{ origin: "http://localhost:1" }, 403],
    [{ origin: "null" }, 403],
    [{ origin: "null", "sec-fetch-site": "same-origin" }, 200],
    [{ host: "localhost:1", origin: "http://localhost:1" }, 200],
    [{ host: "readback.example.com", origin: "https://readback.example.com" }, 200],
  ])("that sends %j gets %i", async (headers, status) => {
    expect((await ask(headers)).statusCode).toBe(status);
  });

  it("may call from an allowed origin only", async () => {
    const origin = "https://app.example.com";
    const preflight = await ask({ origin, "access-control-request-headers": "authorization" }, "OPTIONS", "/mcp");
    expect(preflight.headers).toMatchObject({
      "access-control-allow-origin": origin,
      "access-control-allow-headers": "authorization",
    });
    expect((await agent.post(toolCall("echo"), { origin })).headers.get("access-control-allow-origin")).toBe(origin);
    expect((await agent.post(toolCall("echo"), { origin: "https://evil.example" })).status).toBe(403);
  });
});
