// How long each page of the console takes with a million calls in the store.
//   npx tsx bench/console.ts [--calls 1000000] [--store FILE_OR_POSTGRES_URL]
// A store that is named is filled only if it is empty, and is kept.
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { scratch } from "../scripts/local.js";
import { systemClock } from "../src/base/clock.js";
import { listApprovals, listCalls, listIncidents } from "../src/store/queries.js";
import type { Db } from "../src/store/schema.js";
import { openStore } from "../src/store/store.js";
import { idText } from "../src/verify/items.js";
import { startReadback, stop } from "./contenders.js";
import { KEYS } from "./files.js";
import { fillStore, LONG_RUN } from "./fill-store.js";
import { quantile } from "./load.js";
import { AGENTS, READS, WRITES } from "./made-up-calls.js";
import { judge } from "./targets.js";

const ROUNDS = 9;
const TARGET_MS = 200;
const APPROVER_KEY = "bench-approver-key-0123456789abc";

async function pagesOf(db: Db): Promise<Record<string, string>> {
  const [agent, rareAgent, read, write, rareWrite] = [AGENTS[0], AGENTS.at(-1), READS[0], WRITES[0], WRITES.at(-1)];
  const [oldest] = (await listCalls(db, { agent: rareAgent, outcome: "verified", oldestFirst: true, limit: 1 })).items;
  const [approval] = (await listApprovals(db, { oldestFirst: true, limit: 1 })).items;
  const [incident] = (await listIncidents(db, { status: "open", limit: 1 })).items;
  if (!oldest || !approval || !incident) throw new Error("The store has too few calls to show every page.");
  const id = idText(oldest.args.id ?? "");
  const longAgo = new Date(oldest.createdAt + 3_600_000).toISOString().slice(0, 16);
  return {
    "overview, 24 hours": "",
    "overview, 30 days": "?period=30d",
    "an agent, 30 days": `agents/${agent}?period=30d`,
    "approvals, waiting": "approvals",
    "approvals, all": "approvals?show=all",
    "a hold": `approvals/${approval.id}`,
    "incidents, open": "incidents",
    "incidents, all": "incidents?show=all",
    "an incident": `incidents/${incident.id}`,
    calls: "calls",
    "calls, the oldest": `calls?before=${longAgo}`,
    "calls, three rare filters": `calls?agent=${rareAgent}&tool=${rareWrite}&outcome=unknown`,
    // The worst case: each value is the most common of its kind, and no call has them together.
    "calls, tool and outcome never together": `calls?tool=${write}&outcome=ok`,
    "calls, the same with an agent": `calls?agent=${agent}&tool=${write}&outcome=ok`,
    "calls, a read that verified": `calls?agent=${agent}&tool=${read}&outcome=verified&period=30d`,
    "calls, a common agent and outcome": `calls?agent=${agent}&outcome=ok`,
    "calls, an outcome that none has": "calls?outcome=held",
    "calls, no such agent": `calls?agent=nobody&outcome=ok`,
    "calls, no such tool": `calls?agent=${agent}&tool=nothing`,
    "calls, an old run and an outcome": `calls?run=${oldest.run}&outcome=ok`,
    "calls, an old run and all filters": `calls?run=${oldest.run}&agent=${rareAgent}&tool=${read}&outcome=ok`,
    "calls, a long run and a rare outcome": `calls?run=${LONG_RUN}&outcome=unknown`,
    "calls, a long run and a common tool": `calls?run=${LONG_RUN}&tool=${read}`,
    "search, one id": `calls?q=${id}`,
    "search, a word that none has": "calls?q=nothing",
    "search, a word that most have": "calls?q=late",
    "search, a common word and an id": `calls?q=late+${id}`,
    "search, a common word and rare filters": `calls?q=late&agent=${rareAgent}&outcome=unknown`,
    "search, common values never together": "calls?q=solved+late&outcome=ok",
    "search, runs": `runs?q=${id}`,
    "a record's history": `records?record=${encodeURIComponent(`desk.ticket("${id}")`)}`,
    "a figure's calls": "calls?kind=false_success&period=30d",
    "a call": `calls/${oldest.id}`,
    "a call's arguments": `calls/${oldest.id}/arguments`,
    runs: "runs",
    "runs, failed": `runs?agent=${rareAgent}&outcome=failed`,
    "runs, none match": "runs?agent=nobody&outcome=passed",
    "a long run": `runs/${LONG_RUN}`,
    "a run": `runs/${oldest.run}`,
  };
}

const { values } = parseArgs({ options: { calls: { type: "string", default: "1000000" }, store: { type: "string" } } });
const postgres = /^postgres(ql)?:/.test(values.store ?? "");
const place = postgres ? String(values.store) : resolve(values.store ?? join(scratch(), "readback.db"));
const store = await openStore(postgres ? { kind: "postgres", url: place } : { kind: "sqlite", path: place }, {
  clock: systemClock,
});
if ((await listCalls(store.db, { limit: 1 })).items.length === 0) {
  const startMs = performance.now();
  await fillStore(store, { calls: Number(values.calls) });
  console.log(`filled with ${values.calls} calls in ${((performance.now() - startMs) / 1000).toFixed(0)} s`);
}
const pages = await pagesOf(store.db);
await store.close();

const identities = { bot: { key: KEYS.agent, roles: ["agent"] }, oncall: { key: APPROVER_KEY, roles: ["approver"] } };
const proxy = await startReadback({ store: place, identities });
const base = `http://127.0.0.1:${proxy.port}/`;
const body = new URLSearchParams({ key: APPROVER_KEY });
const signedIn = await fetch(`${base}sign-in`, { method: "POST", body, redirect: "manual" });
const cookie = signedIn.headers.getSetCookie()[0]?.split(";")[0] ?? "";

const indexingSinceMs = performance.now();
const search = async (): Promise<string> =>
  (await fetch(`${base}v1/calls?q=nothing`, { headers: { authorization: `Bearer ${APPROVER_KEY}` } })).text();
while ((await search()).includes("incomplete"));
console.log(`indexed in ${((performance.now() - indexingSinceMs) / 1000).toFixed(0)} s`);

let slowestMs = 0;
console.log(`${"page".padEnd(42)}median ms   worst ms   kB`);
for (const [name, path] of Object.entries(pages)) {
  const timesMs: number[] = [];
  let bytes = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const startMs = performance.now();
    const response = await fetch(base + path, { headers: { cookie }, redirect: "manual" });
    bytes = (await response.arrayBuffer()).byteLength;
    timesMs.push(performance.now() - startMs);
    if (response.status !== 200) throw new Error(`/${path} answered ${response.status}`);
  }
  const figures = [quantile(timesMs, 0.5), Math.max(...timesMs)].map((ms) => ms.toFixed(1).padStart(9));
  console.log(`${name.padEnd(42)}${figures.join("  ")}${(bytes / 1000).toFixed(0).padStart(5)}`);
  slowestMs = Math.max(slowestMs, ...timesMs);
}
judge("slowest answer in ms, first requests included", slowestMs, { under: TARGET_MS });
await stop(proxy);
