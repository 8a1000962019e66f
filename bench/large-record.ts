// What a write costs when it changes one small field of a large record. Linux only.
//   npx tsx bench/large-record.ts [--writes 20]
import { statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { scratch } from "../scripts/local.js";
import { startReadback, stop, usageOf } from "./contenders.js";
import { judge } from "./targets.js";

const { values } = parseArgs({ options: { writes: { type: "string", default: "20" } } });
const writes = Number(values.writes);
const WARM_UP = 3;

async function measure(megabytes: number): Promise<{ cpuMs: number; peakMb: number; storedMb: number }> {
  const store = join(scratch(), "readback.db");
  const proxy = await startReadback({ store, lookupRule: true, upstream: { recordBytes: megabytes * 1e6 } });
  const write = (n: number): Promise<void> =>
    proxy.session.call("set_note", { id: "large", text: `text ${n}` }, '"outcome":"verified"');
  const idle = usageOf(proxy);
  for (let n = 0; n < WARM_UP; n++) await write(-n - 1);
  const warm = usageOf(proxy);
  for (let n = 0; n < writes; n++) await write(n);
  const { cpuMs, peakMb } = usageOf(proxy);
  await stop(proxy);
  const storedMb = statSync(store).size / 1e6 / (WARM_UP + writes);
  return { cpuMs: (cpuMs - warm.cpuMs) / writes, peakMb: peakMb - idle.peakMb, storedMb };
}

const [small, large] = [await measure(1), await measure(10)];
const row = ({ cpuMs, peakMb, storedMb }: typeof small) => ({
  "CPU ms a write": Math.round(cpuMs),
  "peak MB above idle": Math.round(peakMb),
  "MB stored a write": Number(storedMb.toFixed(2)),
});
console.table({ "1 MB": row(small), "10 MB": row(large) });
judge("CPU ms for a write to a 1 MB record", small.cpuMs, { under: 75 });
judge("memory at 10 MB, over that at 1 MB", large.peakMb / small.peakMb, { under: 10 });
judge("MB stored for a write to a 1 MB record", small.storedMb, { under: 1.2 });
