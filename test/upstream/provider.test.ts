import { expect, it } from "vitest";
import { systemClock as clock } from "../../src/base/clock.js";
import { systemRandom as random } from "../../src/base/random.js";
import { buildRulebook } from "../../src/config/load.js";
import type { RecordSource } from "../../src/upstream/connection.js";
import { intercept } from "../../src/upstream/intercept.js";
import { Lookups } from "../../src/upstream/lookups.js";
import type { ToolProvider } from "../../src/upstream/provider.js";
import { Upstream } from "../../src/upstream/upstream.js";
import { BOUNDS, text } from "./rig.js";

const adapter = {
  tools: { me: { effect: "read" } },
  lookups: { "byTool()": { tool: "me", cache: "1h" }, "byPath()": { get: "/me", cache: "1h" } },
};
const rulebook = buildRulebook({
  adapters: { api: { path: "api.json", text: JSON.stringify(adapter) } },
  policies: [],
});

/** An API with both tools and records, which each caller reaches as themselves. */
function perCaller() {
  const sent: string[] = [];
  const upstreamOf = (user: string) => {
    const api: RecordSource & ToolProvider = {
      kind: "http",
      name: "api",
      health: () => ({ up: true }),
      start: async () => undefined,
      close: async () => undefined,
      tools: () => [{ name: "me", inputSchema: {} }],
      call: async () => ({ end: "answered", result: text({ user }) }),
      read: async () => ({ end: "answered", result: { structuredContent: { user } } }),
    };
    const counted = intercept(api, {
      call: (provider, ...call) => (sent.push(user), provider.call(...call)),
      read: (source, ...read) => (sent.push(user), source.read(...read)),
    });
    return new Upstream(counted, { clock, random, timeoutMs: 1000, secrets: [], maxSteps: 1000 }, user);
  };
  const lookups = new Lookups(
    { get: (_, caller) => caller && upstreamOf(caller.id), values: () => [] },
    { clock, bounds: BOUNDS },
  );
  const options = { rulebook, nowMs: 0, untilMs: () => Infinity, fresh: false, purpose: "lookup" as const };
  const fetch = (name: string, id: string) =>
    lookups.fetch({ upstream: "api", name, args: [] }, { ...options, caller: { id, roles: [] } });
  return { fetch, sent };
}

it.each(["byTool", "byPath"])("caches the lookup %s apart for each caller with their own connection", async (name) => {
  const { fetch, sent } = perCaller();
  for (const user of ["ana", "bo", "ana"]) expect(await fetch(name, user)).toEqual({ value: { user } });
  expect(sent).toEqual(["ana", "bo"]);
});
