import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { acknowledgement } from "../../src/trial/acknowledgement.js";
import { draw, type FaultRates, Faults } from "../../src/trial/faults.js";
import type { FaultKind } from "../../src/trial/results.js";
import type { McpConnection, Purpose } from "../../src/upstream/connection.js";

const NONE = { seed: 1, lost_reply: 0, dropped_write: 0, unavailable: 0, rate_limited: 0 };
const MIXED = { seed: 1, lost_reply: 0.1, dropped_write: 0.2, unavailable: 0.3, rate_limited: 0.05 };

function injector(rates: FaultRates) {
  const received: unknown[] = [];
  const faults = new Faults(rates);
  const inner = {
    kind: "mcp",
    name: "desk",
    tools: () => [],
    call: async (name: string, args: unknown) => (
      received.push({ name, arguments: args }),
      { end: "answered", result: {} }
    ),
  };
  const connection = faults.wrap(inner as unknown as McpConnection) as McpConnection;
  faults.begin("task", 1);
  const send = (purpose: Purpose, extra = {}) =>
    connection.call("pay", { id: 1, ...extra }, { purpose, timeoutMs: 1000 });
  const agentCalls = (write = true) => {
    const call = { upstream: "desk", name: "pay", args: { id: 1 }, write, faults: [] as FaultKind[] };
    faults.expect(call);
    return call;
  };
  return { send, agentCalls, received };
}

describe("injected faults", () => {
  it("come at the stated rates, and differ by seed", () => {
    const draws = (seed: number) => Array.from({ length: 10_000 }, (_, n) => draw({ ...MIXED, seed }, [n]));
    const first = draws(1);
    for (const kind of ["lost_reply", "dropped_write", "unavailable", "rate_limited"] as const) {
      expect(Math.abs(first.filter((one) => one === kind).length / 10_000 - MIXED[kind])).toBeLessThan(0.015);
    }
    expect(draws(2)).not.toEqual(first);
  });

  it("hit the same agent calls whatever lookups, retries and arguments the guard adds", async () => {
    const [bare, guarded] = [injector(MIXED), injector(MIXED)];
    const ends = new Set();
    for (let n = 0; n < 40; n++) {
      bare.agentCalls();
      guarded.agentCalls();
      await guarded.send("lookup");
      const attempt = await bare.send("call");
      expect(await guarded.send("call", { request_id: n })).toEqual(attempt);
      await guarded.send("call", { request_id: n });
      ends.add(attempt.end);
    }
    expect(ends).toEqual(new Set(["answered", "lost", "http_error"]));
  });

  it("hit the guard's lookups but never the judge's reads", async () => {
    const { send } = injector({ ...NONE, unavailable: 1 });
    expect(await send("lookup")).toMatchObject({ status: 503 });
    expect(await send("run_verdict")).toMatchObject({ end: "answered" });
  });

  it.each([
    ["lost_reply", "lost", 1],
    ["dropped_write", "answered", 0],
    ["unavailable", "http_error", 0],
    ["rate_limited", "http_error", 0],
  ])("make %s end as %s, with %i requests arriving", async (kind, end, arriving) => {
    const { send, agentCalls, received } = injector({ ...NONE, [kind]: 1 });
    const call = agentCalls();
    expect((await send("call")).end).toBe(end);
    expect(received).toHaveLength(arriving);
    expect(call.faults).toEqual([kind]);
  });

  it("never drop a read", async () => {
    const { send, agentCalls, received } = injector({ ...NONE, dropped_write: 1 });
    agentCalls(false);
    await send("call");
    await send("lookup");
    expect(received).toHaveLength(2);
  });

  it("acknowledge a dropped write in the shape of the tool's output schema", () => {
    const ticket = {
      type: "object",
      required: ["id", "status", "tags", "owner"],
      properties: {
        id: { type: "integer" },
        status: { enum: ["open", "hold"] },
        tags: { type: "array" },
        owner: { anyOf: [{ type: "string" }, { type: "null" }] },
      },
    };
    const schema = { type: "object", required: ["ticket"], properties: { ticket } };
    const { structuredContent } = acknowledgement(schema, { id: 17, status: "hold" });
    expect(new Ajv().validate(schema, structuredContent)).toBe(true);
    expect(structuredContent).toMatchObject({ ticket: { id: 17, status: "hold" } });
  });
});
