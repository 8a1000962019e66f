import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { ticket, write } from "./write.js";

const read = "ticket(args.id)";
const status = { read, expect: { status: "${args.status}" } };
const record = ticket({ status: "hold", owner: "ann" });

function unchecked(checks: JsonObject | JsonObject[], args: JsonObject, settings: JsonObject = {}) {
  const { plan, again } = write(checks, { id: "17", status: "hold", ...args }, settings);
  const verification = again(plan(record), record);
  expect(verification.error).toBeUndefined();
  return verification.unchecked;
}

describe("unchecked arguments", () => {
  it("are those that were sent and that no check read", () => {
    expect(unchecked(status, {})).toEqual([]);
    expect(unchecked(status, { owner: "ann", due: null })).toEqual(["owner", "due"]);
    expect(unchecked({ ...status, require: "after.owner == args.owner" }, { owner: "ann" })).toEqual([]);
  });

  it("leave out what the adapter lists or fixes", () => {
    const settings = { unchecked: ["reason"], expose: { fix: { from: "us" } } };
    expect(unchecked(status, { reason: "x", from: "us", owner: "ann" }, settings)).toEqual(["owner"]);
  });

  it("include what only a lock, a summary or a test for presence reads", () => {
    const settings = { lock: "args.a", summary: "${args.b}" };
    const check = { ...status, when: "args.c > 0", require: 'has(args.d) && "e" in args' };
    expect(unchecked(check, { a: 1, b: 1, c: 1, d: 1, e: 1 }, settings)).toEqual(["a", "b", "c", "d", "e"]);
  });

  it("include what is read only by a check that did not apply, a branch not taken, or a check that lacks its result", () => {
    const owner = { read, expect: { owner: "${args.owner}" } };
    for (const check of [
      { ...owner, when: 'args.owner == "bob"' },
      { read, require: 'after.status == "hold" ? true : after.owner == args.owner' },
      { ...owner, read: "ticket(result.id)" },
    ]) {
      expect(unchecked([status, check], { owner: "ann" })).toEqual(["owner"]);
    }
  });

  it("leave out an argument whose value chooses the entry or the check", () => {
    const args = { method: "update", force: true };
    expect(unchecked({ ...status, when: "args.force" }, args, { when: 'args.method == "update"' })).toEqual([]);
  });

  it("follow computed keys and maps that are used whole", () => {
    const computed = { read, require: '["status", "owner"].all(name, after[name] == args[name])' };
    expect(unchecked(computed, { owner: "ann", due: 1 })).toEqual(["due"]);
    expect(unchecked({ read, expect: "${args}" }, { owner: "ann" })).toEqual([]);
    expect(unchecked({ read, expect: "${without_nulls(args.set)}" }, { set: { owner: "ann" } })).toEqual(["status"]);
  });

  it("name the fields of a map that was read in part, unless it is secret", () => {
    const check = { ...status, require: "cel.bind(set, args.set, set != null && after.owner == set.owner)" };
    const args = { set: { owner: "ann", due: 1, team: { id: 2 } } };
    expect(unchecked(check, args)).toEqual(["set.due", "set.team"]);
    expect(unchecked(check, args, { unchecked: ["set.due"] })).toEqual(["set.team"]);
    expect(unchecked(check, args, { secret_args: ["set"] })).toEqual(["set"]);
  });
});
