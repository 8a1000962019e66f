import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { scratch } from "../../scripts/local.js";
import { systemClock } from "../../src/base/clock.js";
import { takeLocks } from "../../src/store/locks.js";
import { openStore } from "../../src/store/store.js";

it("takes the locks of 10,000 rows, and finds a holder in any batch of them", async () => {
  const store = await openStore({ kind: "sqlite", path: join(scratch(), "store.db") }, { clock: systemClock });
  onTestFinished(() => store.close());
  const take = (call: string, keys: string[]) => store.write((tx) => takeLocks(tx, call, keys));
  const keys = Array.from({ length: 10_000 }, (_, n) => `row ${n}`);

  expect(await take("first", ["row 256"])).toEqual([]);
  expect(await take("last", ["row 9999"])).toEqual([]);
  expect(await take("all", keys)).toEqual(["first", "last"]);
  expect(await take("rest", keys.slice(0, -1).toSpliced(256, 1))).toEqual([]);
  expect(await take("late", ["row 5000"])).toEqual(["rest"]);
});
