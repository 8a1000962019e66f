import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { hasPostconditions } from "../../src/verify/recheck.js";
import { subjectsOf, supersede } from "../../src/verify/supersede.js";
import { LIST, list, TICKET, ticket, valueOf, write } from "./write.js";

const set = (fields: JsonObject, before: JsonObject | null, after: JsonObject = { ...before, ...fields }, more = {}) =>
  write({ read: TICKET, expect: fields, ...more }).verify(ticket(before), ticket(after)).evidence;
const remove = (read: string, before: JsonObject) =>
  write({ read, gone: true }).verify({ [read]: before }, { [read]: null }).evidence;
const item = { id: 17, subject: "Late", status: "open" };
const create = write({ read: LIST, adds: { subject: "Late" } });
const created = () => create.verify(list([]), list([item])).evidence;

describe("a recheck", () => {
  it("tests expected fields, and neither deltas nor other fields", () => {
    const expected = { status: "paid", credit: "${credit_then + 5}", note: "was ${before.credit}" };
    const pay = write({ read: TICKET, expect: expected });
    const { evidence } = pay.verify(ticket({ credit: 1 }), ticket({ status: "paid", credit: 6, note: "was 1" }));
    expect(valueOf(pay.recheck(evidence, ticket({ status: "paid", credit: 0, other: 1 })))).toEqual([]);
    expect(valueOf(pay.recheck(evidence, ticket({ status: "open" })))).toMatchObject([
      { kind: "wrong_value", path: "status", expected: "paid", actual: "open" },
    ]);
    expect(pay.recheck(evidence, {})).toHaveProperty("error");
  });

  it("has nothing to test of a require", () => {
    const bump = write({ read: TICKET, require: "after == before + 1" });
    expect(hasPostconditions(bump.verify(ticket(1), ticket(2)).evidence)).toBe(false);
  });

  it("wants an added item to exist, whatever it has become", () => {
    expect(valueOf(create.recheck(created(), list([{ id: "17", subject: "Edited" }])))).toEqual([]);
    expect(valueOf(create.recheck(created(), list([{ ...item, id: 18 }])))).toHaveLength(1);
  });

  it("wants a deleted record to stay gone", () => {
    const { recheck } = write({ read: TICKET, gone: true });
    expect(valueOf(recheck(remove(TICKET, item), ticket(null)))).toEqual([]);
    expect(valueOf(recheck(remove(TICKET, item), ticket(item)))).toHaveLength(1);
  });
});

describe("a later write", () => {
  const first = () => set({ a: 1, b: 1 }, { a: 0, b: 0, c: 0 });
  const state = { a: 1, b: 1, c: 0 };

  it("supersedes the fields that it set and leaves the rest", () => {
    const { evidence, ...flags } = supersede(first(), set({ a: 2 }, state), "later");
    expect(flags).toEqual({ touched: true, overwritten: true, mended: false });
    expect(evidence[0]?.lasting.map(({ supersededBy }) => supersededBy)).toEqual(["later", undefined]);
    expect(supersede(first(), set({ c: 2 }, state), "later").touched).toBe(false);
  });

  it("has not overwritten a value that it set again, or that changed by the way", () => {
    const kept = { touched: true, overwritten: false };
    expect(supersede(first(), set({ a: 1 }, state), "later")).toMatchObject(kept);
    expect(supersede(first(), set({ c: 2 }, state, { a: 9, b: 1, c: 2 }), "later")).toMatchObject(kept);
  });

  it("overwrites a value that a write in between had set again", () => {
    const { evidence } = supersede(first(), set({ a: 1 }, state), "second");
    expect(supersede(evidence, set({ a: 2 }, state), "third").overwritten).toBe(true);
  });

  it("does not let a write be sent again while its delta stands, or if it may still land", () => {
    const paid = set({ a: 1, credit: "${before.credit + 5}" }, { a: 0, credit: 0 }, { a: 1, credit: 5 });
    expect(supersede(paid, set({ a: 2 }, state), "later")).toMatchObject({ touched: true, overwritten: false });
    const lost = set({ a: 1 }, { a: 0 }, { a: 0 });
    expect(supersede(lost, set({ a: 2 }, { a: 0 }), "later")).toMatchObject({ mended: true, overwritten: false });
  });

  it("supersedes everything by deleting, and a deletion by creating again", () => {
    expect(hasPostconditions(supersede(first(), remove(TICKET, state), "later").evidence)).toBe(false);
    expect(supersede(remove(TICKET, state), set({ a: 1 }, null), "later").overwritten).toBe(true);
  });

  it("mends a mismatch once every finding is dealt with, by however many writes", () => {
    const after = { a: 7, b: 9 };
    const wrong = set({ a: 1 }, { a: 0, b: 0 }, after, { may_change: [] });
    const half = supersede(wrong, set({ b: 0 }, after), "second");
    expect(half).toMatchObject({ touched: true, mended: false });
    expect(supersede(half.evidence, set({ a: 1 }, { a: 7, b: 0 }), "third").mended).toBe(true);
  });

  it("does not mend a missing delta with another delta", () => {
    const add = { credit: "${before.credit + 5}" };
    const missing = set(add, { credit: 0 }, { credit: 0 });
    expect(supersede(missing, set(add, { credit: 0 }, { credit: 5 }), "later").mended).toBe(false);
  });

  it("keeps its mark when the earlier write is verified again", () => {
    const { evidence } = supersede(set({ a: 1 }, { a: 0 }), set({ a: 2 }, { a: 1 }), "later");
    const again = write({ read: TICKET, expect: { a: 1 } }).again(evidence, ticket({ a: 2 }));
    expect(hasPostconditions(again.evidence)).toBe(false);
  });
});

describe("an added item", () => {
  it("is superseded by its removal from the list, not by another addition", () => {
    const drop = write({ read: LIST, require: "size(after) == 0" }).verify(list([item]), list([])).evidence;
    expect(supersede(created(), drop, "later").overwritten).toBe(true);
    const more = create.verify(list([item]), list([item, { ...item, id: 18 }])).evidence;
    expect(supersede(created(), more, "later").touched).toBe(false);
  });

  it.each([TICKET, 'row("tickets", "17")'])("is superseded by its deletion through %s", (read) => {
    const deleted = remove(read, item);
    expect(subjectsOf(created()).filter((subject) => subjectsOf(deleted).includes(subject))).toHaveLength(1);
    expect(supersede(created(), deleted, "later")).toMatchObject({ touched: true, overwritten: true });
  });

  it("is not superseded when another kind of record with its id is deleted", () => {
    const user = remove('user("17")', { id: 17, name: "Ann", status: "active" });
    expect(supersede(created(), user, "later").touched).toBe(false);
  });

  it("is mended by an update through another lookup", () => {
    const cut = { ...item, subject: "Lat" };
    const wrong = create.verify(list([]), list([cut])).evidence;
    expect(supersede(wrong, set({ subject: "Late" }, cut), "later").mended).toBe(true);
  });
});

describe("parts of one record", () => {
  const graph = (a: JsonObject | null, b: JsonObject | null) => ({ "graph()": { a, b } });
  const [a, b] = [
    { name: "a", n: 1 },
    { name: "b", n: 1 },
  ];
  const setA = () =>
    write({ read: "graph()[args.k]", expect: { n: 1 } }, { k: "a" }).verify(graph(null, b), graph(a, b)).evidence;

  it("are left alone by a write to another part", () => {
    const dropB = write({ read: "graph()[args.k]", gone: true }, { k: "b" }).verify(graph(a, b), graph(a, null));
    expect(supersede(setA(), dropB.evidence, "later").touched).toBe(false);
  });

  it("are superseded by a write to the whole only if it changed them", () => {
    const whole = write({ read: "graph()", require: "after != before" });
    const touched = (after: ReturnType<typeof graph>) =>
      supersede(setA(), whole.verify(graph(a, b), after).evidence, "later").touched;
    expect([touched(graph(null, b)), touched(graph(a, null))]).toEqual([true, false]);
  });

  it("supersede the field of the whole that they lie in", () => {
    const both = write({ read: "graph()", expect: { a, b } }).verify(graph(null, null), graph(a, b)).evidence;
    const dropB = write({ read: "graph().b", gone: true }).verify(graph(a, b), graph(a, null)).evidence;
    const { evidence } = supersede(both, dropB, "later");
    expect(evidence[0]?.lasting.filter(({ supersededBy }) => !supersededBy)).toMatchObject([
      { path: "a.name" },
      { path: "a.n" },
    ]);
  });
});
