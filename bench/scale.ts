// Whether calls get slower with 1,000 tools, 1,000 rules and a million calls in the store.
import { join } from "node:path";
import { scratch } from "../scripts/local.js";
import { systemClock } from "../src/base/clock.js";
import { openStore } from "../src/store/store.js";
import { startReadback, stop } from "./contenders.js";
import { fillStore } from "./fill-store.js";
import { interleaved, load, read, write } from "./load.js";
import { judge } from "./targets.js";

const ROUNDS = 9;
const SLICE = { connections: 32, forMs: 2000 };

const path = join(scratch(), "readback.db");
const store = await openStore({ kind: "sqlite", path }, { clock: systemClock });
await fillStore(store);
await store.close();

const small = await startReadback();
const large = await startReadback({ tools: 1000, rules: 1000, store: path });
for (const [name, call] of Object.entries({ reads: read, "verified writes": write })) {
  const took = await interleaved(ROUNDS, {
    small: () => load(small.session, call, SLICE),
    large: () => load(large.session, call, SLICE),
  });
  console.log(`${name} a second: small ${took.small.perSecond.toFixed(0)}, large ${took.large.perSecond.toFixed(0)}`);
  judge(`${name}, large over small`, took.large.perSecond / took.small.perSecond, { atLeast: 0.8 });
}
await Promise.all([stop(small), stop(large)]);
