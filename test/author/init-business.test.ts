import { expect, it } from "vitest";
import { draftAdapter } from "../../src/author/init/adapter.js";
import { folder, readback } from "../support/program.js";
import { tool } from "./notes.js";

it("drafts for a business system verify what shows, catch what was dropped, and doubt the rest", async () => {
  const tools = [
    tool("get_trip", "trip_reference"),
    tool("modify_trip", "trip_reference color? guests?:array memo? price? pickup?"),
    tool("postpone_trip", "trip_reference new_date"),
    tool("charge_fee", "trip_reference amount:number"),
  ];
  const trip = {
    trip_reference: "T",
    color: "ffffff",
    guests: ["a"],
    start_date: "2025-01-01",
    amount: 90,
    price: "10.50",
    pickup: "2025-01-01T08:00:00Z",
  };
  const rows: [string, object, object, string, unknown?][] = [
    ["modify_trip", { guests: ["b"], memo: "x" }, { guests: ["b"] }, "verified"],
    ["modify_trip", { guests: ["b"], color: "000000" }, { guests: ["b"] }, "mismatch"],
    ["modify_trip", { color: "#00aabb" }, { color: "00aabb" }, "unverified"],
    ["modify_trip", { color: "#ffffff" }, {}, "unverified"],
    ["modify_trip", { color: "#00aabb" }, {}, "mismatch"],
    ["modify_trip", { memo: "x" }, {}, "unverified"],
    ["modify_trip", { color: "000000" }, {}, "failed", { error: "A past trip cannot be changed" }],
    ["postpone_trip", { new_date: "2025-02-02" }, { start_date: "2025-02-02" }, "verified"],
    ["postpone_trip", { new_date: "2025-02-02" }, {}, "mismatch"],
    // The request was logged, and the date is as it was.
    ["postpone_trip", { new_date: "2025-02-02" }, { log: [{ date: "2025-02-02" }] }, "unverified"],
    ["modify_trip", { price: "10.5" }, {}, "unverified"],
    ["modify_trip", { price: "10.6" }, {}, "mismatch"],
    ["modify_trip", { pickup: "2025-01-01T10:00:00.250+02:00" }, {}, "unverified"],
    ["modify_trip", { pickup: "2025-01-01T11:00:00.250+02:00" }, {}, "mismatch"],
    ["charge_fee", { amount: 5 }, {}, "unverified"],
    // The trip has an amount of its own, which may be the one that was meant.
    ["charge_fee", { amount: 5 }, { fees: [{ amount: 5 }] }, "unverified"],
    ["charge_fee", { amount: 5 }, {}, "unknown", { error: "The bank timed out" }],
  ];
  const cases = rows.map(([name, args, change, outcome, result = "done"], index) => ({
    name: `${index} ${name}`,
    call: `up.${name}`,
    args: { trip_reference: "T", ...args },
    facts: { "up.get_trip": trip },
    after: { "up.get_trip": { ...trip, ...change } },
    reply: { result },
    expect: outcome,
  }));
  const cwd = folder({
    "up.yaml": draftAdapter("up", tools),
    "up.test.yaml": { adapters: { up: "up.yaml" }, policies: [], cases },
  });
  const { stdout, stderr } = await readback(["test", "up.test.yaml"], { cwd });
  expect(stdout + stderr).toContain(`${cases.length} passed, 0 failed`);
});
