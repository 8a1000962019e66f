// Readback beside a bare relay and two plain proxies, on the same upstream and in the same run.
import { type Contender, startMcpProxy, startReadback, startRelay, startSupergateway, stop } from "./contenders.js";
import { type Call, interleaved, load, read, write } from "./load.js";
import { judge } from "./targets.js";

const ROUNDS = 7;
const SLICE_MS = 2000;

const [relay, mcpProxy, supergateway, readback] = [
  await startRelay(),
  await startMcpProxy(),
  await startSupergateway(),
  await startReadback(),
];
const slice =
  ({ session }: Contender, call: Call, connections: number) =>
  () =>
    load(session, call, { connections, forMs: SLICE_MS });
const all = (connections: number) => ({
  "bare relay": slice(relay, read, connections),
  "mcp-proxy": slice(mcpProxy, read, connections),
  supergateway: slice(supergateway, read, connections),
  "Readback, reads": slice(readback, read, connections),
  "Readback, verified writes": slice(readback, write, connections),
});
const many = await interleaved(ROUNDS, all(32));
const one = await interleaved(ROUNDS, all(1));
for (const contender of [relay, mcpProxy, supergateway, readback]) await stop(contender);

const names = Object.keys(many) as (keyof typeof many)[];
const row = (name: keyof typeof many) => ({
  "calls/s at 32": Math.round(many[name].perSecond),
  "p50 ms at 1": Number(one[name].p50Ms.toFixed(2)),
  "p99 ms at 1": Number(one[name].p99Ms.toFixed(2)),
});
console.table(Object.fromEntries(names.map((name) => [name, row(name)])));

const peers = ["mcp-proxy", "supergateway"] as const;
const faster = Math.max(...peers.map((peer) => many[peer].perSecond));
judge("reads a second, over the faster peer's", many["Readback, reads"].perSecond / faster, { atLeast: 2 });
judge("verified writes a second, over the faster peer's calls", many["Readback, verified writes"].perSecond / faster, {
  atLeast: 0.5,
});
for (const key of ["p50Ms", "p99Ms"] as const) {
  const lower = Math.min(...peers.map((peer) => one[peer][key]));
  judge(`${key.slice(0, 3)} of a read, over the lower peer's`, one["Readback, reads"][key] / lower, { under: 1 });
}
