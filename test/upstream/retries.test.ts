import { describe, expect, it } from "vitest";
import type { Clock } from "../../src/base/clock.js";
import type { Attempt, McpConnection } from "../../src/upstream/connection.js";
import { type ToolCall, Upstream } from "../../src/upstream/upstream.js";
import { SECRET, text } from "./rig.js";

const OK: Attempt = { end: "answered", result: text("done") };
const LOST: Attempt = { end: "lost", detail: "reset" };
const REFUSED: Attempt = { end: "never_left", detail: "ECONNREFUSED" };
const http = (status: number, retryAfterMs?: number): Attempt => ({
  end: "http_error",
  status,
  body: "",
  retryAfterMs,
});
const says = (words: string): Attempt => ({ end: "answered", result: { ...text(words), isError: true } });

/** An upstream that answers from a script, whose last entry repeats, on a clock that jumps to the end of each wait. */
function rig(...script: Attempt[]) {
  const state = { nowMs: 1_000_000, script, timeouts: [] as number[] };
  const clock: Clock = {
    now: () => state.nowMs,
    after(delayMs, action) {
      const atMs = state.nowMs + delayMs;
      const immediate = setImmediate(() => ((state.nowMs = Math.max(state.nowMs, atMs)), action()));
      return () => clearImmediate(immediate);
    },
  };
  const send: McpConnection["call"] = async (_name, _args, { timeoutMs }) => {
    state.timeouts.push(timeoutMs);
    return state.script.length > 1 ? state.script.shift()! : state.script[0]!;
  };
  const connection = { kind: "mcp", name: "up", health: () => ({ up: true }), call: send } as McpConnection;
  const random = { fraction: () => 0.5, hex: () => "" };
  const upstream = new Upstream(connection, { clock, random, timeoutMs: 30_000, secrets: [SECRET], maxSteps: 100 });
  const adapter = { errors: [], names: { lets: new Map(), lookups: new Map() } };
  function call(terms: Partial<ToolCall> = {}) {
    const untilMs = state.nowMs + 50_000;
    return upstream.callTool({
      tool: "work",
      args: {},
      adapter,
      attempts: 3,
      untilMs: () => untilMs,
      safeToResend: true,
      purpose: "call",
      ...terms,
    });
  }
  async function times(count: number, terms?: Partial<ToolCall>) {
    for (let done = 0; done < count; done++) await call(terms);
  }
  return { state, upstream, call, times, requests: () => state.timeouts.length };
}

describe("a call that is safe to send again", () => {
  it("is retried with a growing backoff, up to its attempts", async () => {
    const { tries, delivery } = await rig(http(503)).call({ attempts: 4 });
    expect(tries.map(({ at }) => at - tries[0]!.at)).toEqual([0, 150, 450, 1050]);
    expect(delivery).toBe("doubtful");
  });

  it("is accepted if a later attempt is", async () => {
    expect(await rig(LOST, OK).call()).toMatchObject({ class: "ok", delivery: "accepted", reply: text("done") });
  });

  it.each([says("Ticket not found"), REFUSED])("stays doubtful when a later attempt is turned away", async (later) => {
    expect(await rig(LOST, later).call()).toMatchObject({ delivery: "doubtful" });
  });

  it.each([says("Invalid id"), http(401), { ...LOST, unusable: true as const }])(
    "is not retried where that cannot help",
    async (attempt) => {
      expect((await rig(attempt).call()).tries).toHaveLength(1);
    },
  );

  it("waits for Retry-After, or reports it if that would pass the deadline", async () => {
    const { tries } = await rig(http(429, 7000), OK).call();
    expect(tries[1]!.at - tries[0]!.at).toBeGreaterThanOrEqual(7000);
    expect(await rig(http(429, 60_000), OK).call()).toMatchObject({
      class: "rate_limited",
      delivery: "refused",
      retryAfterMs: 60_000,
    });
  });

  it("gets no more time than the deadline leaves", async () => {
    const { call, state } = rig(OK);
    await call({ untilMs: () => state.nowMs + 800 });
    expect(await call({ untilMs: () => state.nowMs })).toMatchObject({ class: "timeout", delivery: "never_left" });
    expect(state.timeouts).toEqual([800]);
  });

  it("has secrets struck from all that is kept of its failure", async () => {
    const sent = await rig(says(`Invalid token ${SECRET}`)).call();
    expect(sent.words).toBe("Invalid token [secret]");
    expect(JSON.stringify(sent)).not.toContain(SECRET);
  });
});

describe("a write that is not safe to send again", () => {
  const write = { safeToResend: false, nothingLanded: async () => true };

  it.each([LOST, http(503, 0), says("429 Too Many Requests"), says("ECONNREFUSED, safe to retry"), http(403, 0)])(
    "is sent once after %j",
    async (attempt) => {
      expect((await rig(attempt, OK).call(write)).tries).toHaveLength(1);
    },
  );

  it("is retried while it provably never left", async () => {
    expect(await rig(REFUSED, REFUSED, OK).call(write)).toMatchObject({ delivery: "accepted" });
    expect(await rig(REFUSED).call(write)).toMatchObject({ class: "unavailable", delivery: "never_left" });
  });

  it("is sent again after a real 429 only if a read shows that nothing landed", async () => {
    const after = async (nothingLanded?: () => Promise<boolean>) =>
      (await rig(http(429), OK).call({ ...write, nothingLanded })).tries.length;
    expect(await after(async () => true)).toBe(2);
    expect(await after(async () => false)).toBe(1);
    expect(await after(() => Promise.reject(new Error("unreadable")))).toBe(1);
    expect(await after(undefined)).toBe(1);
  });
});

describe("an outage", () => {
  it.each([503, 500, 429])(
    "of %i turns 200 calls at once into at most 240 requests, even after good times",
    async (status) => {
      const { call, times, state, requests } = rig(OK);
      await times(1000);
      state.script = [http(status)];
      await Promise.all(Array.from({ length: 200 }, () => call()));
      expect(requests() - 1000).toBeLessThanOrEqual(240);
    },
  );

  it.each([0, 5000])("of 503 turns 200 calls, %i ms apart, into at most 240 requests", async (gapMs) => {
    const { call, state, requests } = rig(http(503));
    for (let done = 0; done < 200; done++, state.nowMs += gapMs) await call();
    expect(requests()).toBeLessThanOrEqual(240);
  });

  it("opens the breaker, which lets one probe through and closes when that works", async () => {
    const { call, times, state, upstream, requests } = rig(http(503));
    await times(20, { attempts: 1 });
    expect(await call()).toMatchObject({ class: "unavailable", delivery: "never_left", tries: [], retryAfterMs: 500 });
    expect(upstream.health()).toMatchObject({ up: false, reason: expect.stringContaining("circuit breaker") });
    state.script = [OK];
    state.nowMs += 500;
    await Promise.all([call(), call(), call()]);
    expect(requests()).toBe(21);
    expect(await call()).toMatchObject({ class: "ok" });
    expect(upstream.health()).toEqual({ up: true });
  });

  it("of one tool does not stop the others, nor a run's judge", async () => {
    for (const terms of [{ tool: "other" }, { purpose: "run_verdict" as const }]) {
      const { call, times, state } = rig(http(503));
      await times(50);
      state.script = [OK];
      expect(await call(terms)).toMatchObject({ class: "ok" });
    }
  });

  it("is not what refusals and bugs are", async () => {
    for (const attempt of [says("Invalid id"), says("Something went wrong")]) {
      const { times, upstream } = rig(attempt);
      await times(50);
      expect(upstream.health()).toEqual({ up: true });
    }
  });

  it("leaves a small floor of retries once it has spent the budget", async () => {
    const { call, state } = rig(says("Something went wrong"));
    await Promise.all(Array.from({ length: 100 }, () => call()));
    state.nowMs += 5000;
    state.script = [LOST, LOST, OK];
    expect(await call()).toMatchObject({ class: "ok" });
  });
});
