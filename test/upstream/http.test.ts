import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { type Clock, systemClock } from "../../src/base/clock.js";
import { wordsOf } from "../../src/upstream/attempt.js";
import { eventually, freePort } from "../support/program.js";
import { type Exchange, listen, open, peer, scripted, SECRET, text } from "./rig.js";

const STREAM = { "content-type": "text/event-stream" };
const event = (message: object) => `data: ${JSON.stringify({ jsonrpc: "2.0", ...message })}\n\n`;

async function behind(call: (exchange: Exchange) => unknown, methods: Parameters<typeof scripted>[0] = {}) {
  const remote = await scripted({ "tools/call": call, ...methods });
  return { remote, ...(await open({ url: remote.url })) };
}

describe("a request to an HTTP upstream", () => {
  it.each([307, 308, 401, 421, 429, 503])("is sent once when the answer is %i", async (status) => {
    const up = await behind(
      ({ response }) => void response.writeHead(status, { location: "/", "retry-after": "2" }).end(),
    );
    expect(await up.call("work")).toMatchObject({ end: "http_error", status, retryAfterMs: 2000 });
    expect(up.remote.count("tools/call")).toBe(1);
  });

  it("is lost, and not replayed, when a kept connection drops after it was read", async () => {
    const up = await behind(({ request }) => void request.socket.destroy());
    expect(await up.call("work")).toMatchObject({ end: "lost" });
    expect(up.remote.count("tools/call")).toBe(1);
  });

  it("is not made doubtful by a kept connection that the server has just closed", async () => {
    const up = await behind(() => text("done"));
    for (let round = 0; round < 50; round++) {
      expect(await up.call("work")).toMatchObject({ end: "answered" });
      up.remote.http.closeAllConnections();
    }
    expect(up.remote.count("tools/call")).toBe(50);
  });

  it.each(["end", "destroy"] as const)("is lost at once when its event stream stops early (%s)", async (stop) => {
    const up = await behind(
      ({ response }) => void response.writeHead(200, STREAM).write(": hello\n\n", () => response[stop]()),
    );
    expect(await up.call("work")).toEqual({ end: "lost", detail: "its event stream ended before the reply" });
  });

  it("is taken up again, not re-sent, when the server ends its stream and says when to return", async () => {
    const up = await behind(
      ({ id, response }) => void response.writeHead(200, STREAM).end(`id: ${id}\r\nretry: 10\r\ndata:\r\n\r\n`),
      {
        GET({ request, response }) {
          const id = Number(request.headers["last-event-id"]);
          if (id) response.writeHead(200, STREAM).end(event({ id, result: text("late") }));
          else response.writeHead(405).end();
        },
      },
    );
    expect(wordsOf(await up.call("work"))).toBe("late");
    expect(up.remote.count("tools/call")).toBe(1);
  });

  it("times out, and the upstream is told", async () => {
    const up = await behind(() => undefined);
    expect(await up.call("work", {}, { timeoutMs: 500 })).toEqual({
      end: "timed_out",
      detail: "no answer within 500ms",
    });
    await eventually(() => up.remote.count("notifications/cancelled"));
  });

  it("ends, whatever comes back", async () => {
    const up = await behind(({ id, params, response }) => {
      const { status, type, body } = params.arguments as { status: number; type: string; body: string };
      response.writeHead(status, { "content-type": type }).end(body.replaceAll("$ID", String(id)));
    });
    const pieces = [
      "data: ",
      "\n",
      "\n\n",
      "event: x",
      "id: 1",
      '{"jsonrpc":"2.0","id":$ID,',
      '"result":',
      '"error":',
      '"method":"ping"',
      "{}",
      "}",
      "[",
      "null",
    ];
    const answers = fc.record({
      status: fc.constantFrom(200, 200, 200, 202, 204, 302, 400, 404, 500),
      type: fc.constantFrom("application/json", "text/event-stream", "text/html"),
      body: fc
        .array(fc.oneof({ weight: 5, arbitrary: fc.constantFrom(...pieces) }, fc.json()))
        .map((parts) => parts.join("")),
    });
    const property = fc.asyncProperty(answers, async (answer) => {
      expect(["answered", "rpc_error", "http_error", "lost"]).toContain((await up.call("work", answer)).end);
    });
    await fc.assert(property, { seed: 6, numRuns: 400 });
  });
});

describe("an HTTP upstream", () => {
  it.each([
    [404, ""],
    [400, '{"jsonrpc":"2.0","error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}'],
  ])("that answers %i to its old session gets a new one, and runs the call once", async (status, body) => {
    let [session, runs] = ["first", 0];
    const up = await behind(
      ({ request, response }) =>
        request.headers["mcp-session-id"] === session ? text(++runs) : void response.writeHead(status).end(body),
      {
        initialize: ({ response }) => (
          response.setHeader("mcp-session-id", session),
          { protocolVersion: "2025-11-25" }
        ),
      },
    );
    session = "second";
    const attempts = await Promise.all([up.call("work"), up.call("work")]);
    expect(attempts.map(wordsOf).sort()).toEqual(["1", "2"]);
    expect(up.remote.count("initialize")).toBe(2);
  });

  it("that answers a call by its id under a 404 does not get it again", async () => {
    const error = { code: -32603, message: "No such ticket" };
    const up = await behind(
      ({ id, response }) => void response.writeHead(404).end(JSON.stringify({ jsonrpc: "2.0", id, error })),
      {
        initialize: ({ response }) => (response.setHeader("mcp-session-id", "s"), { protocolVersion: "2025-11-25" }),
      },
    );
    expect(await up.call("work")).toEqual({ end: "rpc_error", error });
    expect(up.remote.count("tools/call")).toBe(1);
  });

  it("that is down at the start joins when it comes up", async () => {
    const port = await freePort();
    const up = await open({ url: `http://127.0.0.1:${port}` });
    expect(up.connection.health()).toMatchObject({ up: false, reason: expect.stringContaining("ECONNREFUSED") });
    expect(await up.call("work")).toMatchObject({ end: "never_left" });
    await scripted({}, port);
    await eventually(() => up.heard[0]);
    expect(up.connection.tools()).toHaveLength(1);
  });

  it("has every page of its tools read, even if a cursor repeats or an entry is no tool", async () => {
    const pages: Record<string, object> = {
      first: { tools: [{ name: "a" }, null, { name: 5 }], nextCursor: "second" },
      second: { tools: [{ name: "b" }], nextCursor: "second" },
    };
    const up = await behind(() => ({}), { "tools/list": ({ params }) => pages[params.cursor ?? "first"] });
    expect(up.connection.tools().map(({ name }) => name)).toEqual(["a", "b"]);
  });

  it("keeps a schema's huge bound a number, with a notification in the middle of the list", async () => {
    const tools = '[{"name":"a","inputSchema":{"maximum":9223372036854775807}}]';
    const up = await behind(() => ({}), {
      "tools/list": ({ id, response }) =>
        void response
          .writeHead(200, STREAM)
          .end(
            `${event({ method: "notifications/message" })}data: {"id":${id},\ndata: "result":{"tools":${tools}}}\n\n`,
          ),
    });
    expect(up.connection.tools()).toEqual([{ name: "a", inputSchema: { maximum: 2 ** 63 } }]);
  });

  it("that never stops wanting input is continued ten times and no more", async () => {
    const inputRequests = { again: { method: "elicitation/create", params: {} } };
    const up = await behind(() => ({ resultType: "input_required", inputRequests }), {
      "server/discover": () => ({ supportedVersions: ["2026-07-28"] }),
    });
    expect(await up.call("work", {}, { peer: peer() })).toMatchObject({
      end: "lost",
      detail: expect.stringContaining("10 rounds"),
    });
    expect(up.remote.count("tools/call")).toBe(11);
  });

  it("on HTTP+SSE cannot have the credentials posted to another origin", async () => {
    const other = await scripted({});
    const remote = await listen((_, response) =>
      response.writeHead(200, STREAM).write(`event: endpoint\ndata: ${other.url}\n\n`),
    );
    const up = await open({ url: remote.url, transport: "sse" });
    expect(up.connection.health()).toMatchObject({ up: false, reason: expect.stringContaining("another origin") });
    expect(other.count("initialize")).toBe(0);
  });
});

describe("an upstream on revision 2026-07-28", () => {
  const discover = (tools = {}) => ({
    "server/discover": () => ({ supportedVersions: ["2026-07-28"], capabilities: { tools } }),
  });
  const names = (up: Awaited<ReturnType<typeof behind>>) => up.connection.tools().map(({ name }) => name);

  it("gets a call once when it reports a header mismatch", async () => {
    const error = { code: -32020, message: "Header mismatch" };
    const up = await behind(
      ({ id, response }) => void response.writeHead(400).end(JSON.stringify({ jsonrpc: "2.0", id, error })),
      discover(),
    );
    expect(await up.call("work")).toEqual({ end: "rpc_error", error });
    expect(up.remote.count("tools/call")).toBe(1);
  });

  it("has unknown fields and content passed on, whatever its output schema says", async () => {
    const tool = { name: "work", inputSchema: {}, outputSchema: { required: ["id"] }, vendor: 1 };
    const result = { content: [{ type: "hologram" }], vendor: 2 };
    const up = await behind(() => ({ ...result, _meta: null }), {
      ...discover(),
      "tools/list": () => ({ tools: [tool] }),
    });
    expect(up.connection.tools()).toEqual([tool]);
    expect(await up.call("work")).toEqual({ end: "answered", result });
  });

  it("has an empty cursor followed, and its tools read again after their ttlMs", async () => {
    const second = [{ name: "b" }];
    const soon: Clock = { ...systemClock, after: (ms, action) => systemClock.after(ms === 5000 ? 20 : ms, action) };
    const remote = await scripted({
      ...discover(),
      "tools/list": ({ params }) =>
        params.cursor === "" ? { tools: second } : { tools: [{ name: "a" }], nextCursor: "", ttlMs: 5000 },
    });
    const up = { remote, ...(await open({ url: remote.url }, soon)) };
    expect(names(up)).toEqual(["a", "b"]);
    second.push({ name: "c" });
    await eventually(() => names(up).includes("c"));
  });

  it("is served although it never acknowledges a subscription", async () => {
    const up = await behind(() => text("done"), {
      ...discover({ listChanged: true }),
      "subscriptions/listen": () => undefined,
    });
    expect(names(up)).toEqual(["work"]);
  });
});

describe("OAuth client credentials", () => {
  async function guarded(accepts: (authorization: string | undefined, form: URLSearchParams) => boolean) {
    const forms: Record<string, string>[] = [];
    const issuer = await listen((request, response, body) => {
      const form = new URLSearchParams(body);
      if (!accepts(request.headers.authorization, form))
        return response.writeHead(401).end(`{"error":"invalid_client ${SECRET}"}`);
      return response.end(
        JSON.stringify({ access_token: `token-${forms.push(Object.fromEntries(form))}`, expires_in: 600 }),
      );
    });
    const remote = await scripted({
      "tools/call": ({ params, request: { headers }, response }) =>
        params.arguments.refuse
          ? void response.writeHead(401).end(headers.authorization)
          : text(`${headers.authorization} no. ${headers.authorization?.at(-1)}`),
    });
    const time = { aheadMs: 0 };
    const clock: Clock = { ...systemClock, now: () => Date.now() + time.aheadMs };
    const oauth = { tokenUrl: issuer.url, clientId: "proxy", clientSecret: SECRET, scope: "tickets" };
    return { forms, remote, time, ...(await open({ url: `${remote.url}/mcp`, oauth }, clock)) };
  }
  const basic = (authorization: string | undefined) => authorization === `Basic ${btoa(`proxy:${SECRET}`)}`;

  it("share one token, renewed before it ends and masked where it is echoed", async () => {
    const up = await guarded(basic);
    expect(wordsOf(await up.call("work"))).toBe("Bearer [secret] no. 1");
    up.time.aheadMs = 550_000;
    expect((await Promise.all([up.call("work"), up.call("work")])).map(wordsOf)).toEqual([
      "Bearer [secret] no. 2",
      "Bearer [secret] no. 2",
    ]);
    expect(up.forms[0]).toEqual({
      grant_type: "client_credentials",
      scope: "tickets",
      resource: `${up.remote.url}/mcp`,
    });
  });

  it("drop a token that was refused, without sending the call again or showing the token", async () => {
    const up = await guarded(basic);
    expect(await up.call("work", { refuse: true })).toEqual({
      end: "http_error",
      status: 401,
      body: "Bearer [secret]",
    });
    expect(up.remote.count("tools/call")).toBe(1);
    expect(wordsOf(await up.call("work"))).toBe("Bearer [secret] no. 2");
  });

  it("go in the form for an issuer that refuses HTTP Basic", async () => {
    const up = await guarded((_, form) => form.get("client_secret") === SECRET);
    expect(up.connection.health()).toEqual({ up: true });
  });

  it("that are wrong are named as the reason, without the secret", async () => {
    const up = await guarded(() => false);
    expect(up.connection.health()).toMatchObject({
      reason: expect.stringMatching(/OAuth token request failed.*invalid_client \[secret\]/),
    });
  });
});
