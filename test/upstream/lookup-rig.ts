import { expect } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import type { Json } from "../../src/base/json.js";
import { systemRandom } from "../../src/base/random.js";
import { buildRulebook } from "../../src/config/load.js";
import { type FetchOptions, Lookups } from "../../src/upstream/lookups.js";
import { Upstream } from "../../src/upstream/upstream.js";
import { BOUNDS, open } from "./rig.js";

/** Lookups of `adapter` on a real connection to the upstream that `settings` describe. */
export async function lookupsOn(settings: object, adapter: object, timeoutMs = 30_000) {
  const { connection } = await open(settings);
  const time = { aheadMs: 0 };
  const clock = { ...systemClock, now: () => Date.now() + time.aheadMs };
  const upstream = new Upstream(connection, { clock, random: systemRandom, timeoutMs, secrets: [], maxSteps: 1000 });
  const lookups = new Lookups(new Map([["up", upstream]]), { clock, bounds: BOUNDS });
  const text = JSON.stringify({ defaults: { retry: { attempts: 1 } }, ...adapter });
  const build = () => buildRulebook({ adapters: { up: { path: "up.json", text } }, policies: [] });
  const rulebook = build();
  const defaults = { rulebook, nowMs: 0, untilMs: () => Infinity, fresh: false, purpose: "lookup" as const };
  const fetch = (name: string, args: Json[] = [], options: Partial<FetchOptions> = {}) =>
    lookups.fetch({ upstream: "up", name, args }, { ...defaults, ...options });
  return { fetch, build, time, connection };
}

export const failsWith = (words: string) => ({ error: expect.stringContaining(words) });
