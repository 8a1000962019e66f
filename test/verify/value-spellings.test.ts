import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { matches } from "../../src/verify/compare.js";
import { supersede } from "../../src/verify/supersede.js";
import { LIST, list, TICKET, ticket, valueOf, write } from "./write.js";

const SIX_PM = "2026-05-10T14:00:00-04:00";

describe("a value", () => {
  it.each([
    [true, 1],
    [false, "0"],
    [482.81 - 466.64, "16.17"],
    [0.1 + 0.2 - 0.3, 0],
    [SIX_PM, "2026-05-10 18:00:00 +0000 UTC"],
    [SIX_PM, "2026-05-10 23:30:00 +0530 IST m=+0.000012"],
    [SIX_PM, "2026-05-10T20:00+02:00[Europe/Paris]"],
    [SIX_PM, "Sun May 10 18:00:00 UTC 2026"],
    [SIX_PM, "Sun, 10 May 2026 19:00:00 +0100"],
    [SIX_PM, 1778436000000],
    ["2026-05-10T18:00:00.25Z", 1778436000.25],
    [SIX_PM, [2026, 5, 10, 18, 0]],
    [SIX_PM, { date: "2026-05-10 18:00:00.000000", timezone_type: 3, timezone: "UTC" }],
    [{ meta: {} }, { meta: [] }],
  ])("%j may be read back as %j", (sent, read) => expect(matches(sent, read)).toBe(true));

  it.each([
    [true, 0],
    [false, ""],
    [0.5, 0.500001],
    [0, 1e-9],
    [1, 1.000000001],
    [52.520008, 52.520009],
    [SIX_PM, "2026-05-10 18:00:00 -0400 EDT"],
    [SIX_PM, "Sun May 10 18:00:00 CST 2026"],
    [SIX_PM, 1778436000001],
    ["1970-01-01", 0],
    [SIX_PM, [2026, 5, 10, 14, 0]],
    [SIX_PM, { date: "2026-05-10 18:00:00.000000", timezone_type: 3, timezone: "Asia/Tokyo" }],
  ])("%j is not %j", (sent, read) => expect(matches(sent, read)).toBe(false));

  it("agrees to the cent after a subtraction, however little is left", () => {
    const exact = (taken, left) => {
      const computed = (taken + left) / 100 - taken / 100;
      return matches(computed, left / 100) && !matches(computed, (left + 1) / 100);
    };
    fc.assert(fc.property(fc.nat(10 ** 11), fc.nat(10 ** 5), exact), { seed: 1, numRuns: 5000 });
  });
});

describe("a zero value that is left out", () => {
  const set = (v) => write({ read: TICKET, expect: { v } });

  it.each([
    [true, false, {}],
    [3, 0, {}],
    ["a", "", {}],
    [["a"], [], { v: null }],
    [{ mail: true }, { mail: false }, {}],
  ])("counts after %j, and lasts", (was, sent, now) => {
    const after = ticket({ id: 17, ...now });
    const { effectSeen, evidence } = set(sent).verify(ticket({ id: 17, v: was }), after);
    expect([effectSeen, valueOf(set(sent).recheck(evidence, after))]).toEqual([true, []]);
  });

  it.each([
    ["was never shown", { id: 17 }, { id: 17 }],
    ["is null", { id: 17, v: true }, { id: 17, v: null }],
    ["kept its value", { id: 17, v: true }, { id: 17, v: true }],
    ["went with its record", { id: 17, v: true }, null],
    ["is missing from an error", { id: 17, v: true }, { error: "busy" }],
  ])("does not count if the field %s", (_, before, after) =>
    expect(set(false).verify(ticket(before), ticket(after)).effectSeen).toBe(false),
  );

  it("counts in a require", () => {
    const take = write({ read: TICKET, require: "after.n == before.n - 2" });
    const sees = (n) => take.verify(ticket({ id: 17, n }), ticket({ id: 17 })).effectSeen;
    expect([sees(2), sees(3)]).toEqual([true, false]);
  });

  it("counts in an added item only if other items show that zeros are left out", () => {
    const add = write({ read: LIST, adds: { done: false } });
    const sees = (old) => add.verify(list([old]), list([old, { id: 2 }])).effectSeen;
    expect([{ id: 1, done: true }, { id: 1, done: false }, { id: 1 }].map(sees)).toEqual([true, false, false]);
  });
});

describe("an unordered list", () => {
  const set = write({ read: TICKET, expect: { tags: ["a", "a", "b"], steps: [1, 2] }, unordered: ["tags"] });
  const sees = (tags, steps = [1, 2]) => set.verify(ticket({}), ticket({ tags, steps })).effectSeen;

  it("has the same items, each as often, and leaves other lists in order", () => {
    expect(sees(["b", "a", "a"])).toBe(true);
    expect([sees(["b", "b", "a"]), sees(["a", "b"]), sees(["a", "a", "b"], [2, 1])]).toEqual([false, false, false]);
  });

  it("pairs an item that fits several with the one that is left", () => {
    const wanted = [{ a: 1 }, { b: 1 }];
    expect(
      matches(
        wanted,
        [
          { a: 1, b: 1 },
          { a: 1, c: 1 },
        ],
        { unordered: [""] },
      ),
    ).toBe(true);
  });

  it("has not changed, and has lasted, when only its order has", () => {
    const still = write({ read: TICKET, unordered: true });
    expect(still.verify(ticket({ tags: [1, 2] }), ticket({ tags: [2, 1] })).findings).toEqual([]);
    const { evidence } = set.verify(ticket({}), ticket({ tags: ["a", "a", "b"], steps: [1, 2] }));
    expect(valueOf(set.recheck(evidence, ticket({ tags: ["a", "b", "a"], steps: [1, 2] })))).toEqual([]);
  });
});

describe("an answer that is not the record", () => {
  const before = ticket({ id: 17, status: "open" });
  const hold = write({ read: TICKET, expect: { status: "hold" } });

  it.each([["<html>Busy</html>"], [[1]], [{ error: "busy" }], ['Error: {"status": "hold"}']])(
    "is unreadable if it is %j",
    (answer) => {
      const others = [{ gone: true }, { require: "!has(after.status)" }].map((form) =>
        write({ read: TICKET, ...form }),
      );
      for (const each of [hold, ...others])
        expect(each.verify(before, ticket(answer))).toMatchObject({ error: expect.any(String), findings: [] });
      const { evidence } = hold.verify(before, ticket({ id: 17, status: "hold" }));
      expect(hold.recheck(evidence, ticket(answer))).toHaveProperty("error");
    },
  );

  it("is read if it presents JSON, unless the check compares text", () => {
    const prose = 'Ticket 17:\n```json\n{"status": "hold"}\n```';
    expect(hold.verify(before, ticket(prose)).effectSeen).toBe(true);
    expect(write({ read: TICKET, expect: prose }).verify(ticket(""), ticket(prose)).effectSeen).toBe(true);
  });

  it("is a list of one where it is a lone item", () => {
    const add = write({ read: LIST, adds: { body: "b" } });
    const [a, b] = [{ body: "a" }, { body: "b" }];
    expect(add.verify(list(null), list(b)).effectSeen).toBe(true);
    expect(add.verify(list(a), list([a, b])).effectSeen).toBe(true);
    expect(add.verify(list(b), list(b)).effectSeen).toBe(false);
  });
});

describe("a later write under another spelling", () => {
  const set = (id, own, from, to) => {
    const read = `ticket("${id}")`;
    return write({ read, expect: { v: to } }).verify({ [read]: { ...own, v: from } }, { [read]: { ...own, v: to } })
      .evidence;
  };

  it.each([
    ["dir/f", {}, "dir/./f", {}, true],
    ["abc-1", { key: "ABC-1" }, "ABC-1", { key: "ABC-1" }, true],
    ["foo", { key: "foo" }, "Foo", { key: "Foo" }, false],
    ["foo", {}, "Foo", {}, false],
  ])("of %s with %j, as %s with %j, supersedes it: %s", (first, ours, second, theirs, touched) =>
    expect(supersede(set(first, ours, 1, 2), set(second, theirs, 2, 3), "later").touched).toBe(touched),
  );
});

it("takes a change for bookkeeping by its name and how it moved", () => {
  const before = { v: 1, updatedAt: "a", meta: { etag: "a" }, version: 4, revision: 9, due_at: "a" };
  const after = { v: 2, updatedAt: "b", meta: { etag: "b" }, version: 5, revision: 2, due_at: "b" };
  const { bookkeeping } = write({ read: TICKET, expect: { v: 2 } }).verify(ticket(before), ticket(after));
  expect(bookkeeping).toEqual(["updatedAt", "meta.etag", "version"]);
});
