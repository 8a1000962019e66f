// The proxy's resident memory over a million calls, of which one in ten is a verified write. Linux only.
import { readFileSync } from "node:fs";
import { startReadback, stop } from "./contenders.js";
import { type Call, load, read, write } from "./load.js";
import { judge } from "./targets.js";

const STEPS = 10;
const CALLS_PER_STEP = 100_000;

const proxy = await startReadback();
const megabytes = (field: string): number =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${proxy.process.pid}/status`, "utf8"))?.[1]) / 1024;

let count = 0;
const mixed: Call = (session) => (++count % 10 === 0 ? write : read)(session);
const peaks: number[] = [];
for (let step = 1; step <= STEPS; step++) {
  await load(proxy.session, mixed, { connections: 32, calls: CALLS_PER_STEP });
  peaks.push(megabytes("VmHWM"));
  console.log(
    `${step * CALLS_PER_STEP} calls: ${megabytes("VmRSS").toFixed(0)} MB now, ${peaks.at(-1)?.toFixed(0)} MB at most`,
  );
}
await stop(proxy);
const [early = NaN, last = NaN] = [peaks[1], peaks.at(-1)];
judge("peak MB", last, { under: 200 });
judge("the peak at the end, over that after 200,000 calls", last / early, { under: 1.1 });
