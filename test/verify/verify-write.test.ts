import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { expectedFields } from "../../src/verify/plan.js";
import { LIST, list, TICKET, ticket, write } from "./write.js";

const record = `desk.${TICKET}`;
const kinds = ({ findings }: { findings: { kind: string }[] }) => findings.map(({ kind }) => kind);
const open = { status: "open", owner: "ann", meta: { at: 1 } };

describe("expect", () => {
  const check = { read: TICKET, expect: { status: "${args.status}", owner: "${args.owner}" } };
  const hold = write(check, { status: "hold" });

  it("sees the effect, leaves a left-out argument unchecked and lists other changes", () => {
    const verification = hold.verify(ticket(open), ticket({ ...open, status: "hold", owner: "bob" }));
    expect(verification).toMatchObject({
      checksRead: 1,
      findings: [],
      otherChanges: ["owner"],
      effectSeen: true,
      moved: true,
    });
    expect(verification.metBefore).toBe(false);
    expect(expectedFields(verification.evidence[0]!)).toEqual(["status"]);
  });

  it("calls a record that did not change a missing effect", () => {
    expect(hold.verify(ticket(open), ticket(open))).toMatchObject({
      findings: [{ kind: "missing_effect", record, path: "status", expected: "hold", actual: "open" }],
      effectSeen: false,
      moved: false,
    });
  });

  it("calls another value a wrong one", () => {
    const verification = hold.verify(ticket(open), ticket({ ...open, status: "solved" }));
    expect(verification).toMatchObject({ findings: [{ kind: "wrong_value", actual: "solved" }], moved: true });
  });

  it("does not take an outside change to another field for the write", () => {
    expect(hold.verify(ticket(open), ticket({ ...open, owner: "bob" })).moved).toBe(false);
  });

  it("wants an explicit null to be null", () => {
    const clear = write(check, { owner: null });
    expect(clear.verify(ticket(open), ticket(open)).effectSeen).toBe(false);
    expect(clear.verify(ticket(open), ticket({ status: "open" })).effectSeen).toBe(true);
    expect(clear.verify(ticket(open), ticket(null)).effectSeen).toBe(false);
  });

  it("is no evidence when every argument was left out", () => {
    expect(write(check).verify(ticket(open), ticket(open))).toMatchObject({ findings: [], effectSeen: false });
  });

  it("says when the record met it beforehand", () => {
    const already = ticket({ status: "hold" });
    expect(hold.verify(already, already)).toMatchObject({ effectSeen: true, metBefore: true, moved: false });
  });

  it("takes a scalar, an empty one included", () => {
    const file = write({ read: TICKET, expect: "${args.text}" }, { text: "" });
    expect(file.verify(ticket(null), ticket("")).effectSeen).toBe(true);
    expect(kinds(file.verify(ticket(null), ticket(null)))).toEqual(["missing_effect"]);
  });

  it("fills in its values from the state before the write", () => {
    const copy = write({ read: TICKET, expect: { owner: '${user("1").name}', credit: "${before.credit + 5}" } });
    const before = { ...ticket({ credit: 1 }), 'user("1")': { name: "ann" } };
    const after = { ...ticket({ credit: 6, owner: "ann" }), 'user("1")': { name: "bob" } };
    expect(copy.verify(before, after).effectSeen).toBe(true);
  });

  it("makes any change beyond may_change an extra effect, and a parent covers its children", () => {
    const strict = write({ ...check, may_change: ["meta"] }, { status: "hold" });
    const verification = strict.verify(
      ticket(open),
      ticket({ status: "hold", owner: "bob", meta: { at: 2 }, metal: 1 }),
    );
    expect(verification.findings).toEqual([
      { kind: "extra_effect", record, path: "owner", expected: "ann", actual: "bob" },
      { kind: "extra_effect", record, path: "metal", expected: null, actual: 1 },
    ]);
    expect(verification).toMatchObject({ effectSeen: true, otherChanges: [] });
  });

  it("never sees an effect that the record does not show", () => {
    const fields = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("x", "y", null), { minKeys: 1 });
    const property = fc.property(fields, fields, fields, (item, before, after) => {
      const verification = write({ read: TICKET, expect: "${args.item}" }, { item }).verify(
        ticket(before),
        ticket(after),
      );
      const there = Object.entries(item).every(([key, value]) => (after[key] ?? null) === value);
      expect([verification.effectSeen, verification.findings.length === 0]).toEqual([there, there]);
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("adds", () => {
  const create = write({ read: LIST, adds: { subject: "Late" } });
  const [old, fresh] = [
    { id: 1, subject: "Late" },
    { id: 2, subject: "Late" },
  ];

  it("sees one new matching item, beside an old one or in a null list", () => {
    expect(create.verify(list([old]), list([fresh, old]))).toMatchObject({ effectSeen: true, metBefore: false });
    expect(create.verify(list(null), list([fresh])).effectSeen).toBe(true);
    expect(expectedFields(create.plan(list([]))[0]!)).toEqual([]);
  });

  it("does not take an old item for the new one, even if it was edited to match", () => {
    expect(kinds(create.verify(list([old]), list([old])))).toEqual(["missing_effect"]);
    const edited = create.verify(list([{ id: "1", subject: "x" }]), list([old]));
    expect(edited).toMatchObject({ effectSeen: false, moved: false });
  });

  it("calls two new items an extra effect", () => {
    const verification = create.verify(list([]), list([old, fresh]));
    expect([kinds(verification), verification.effectSeen]).toEqual([["extra_effect"], true]);
  });

  it("shows what was stored when the new item is wrong", () => {
    expect(create.verify(list([]), list([{ id: 2, subject: "Lat" }]))).toMatchObject({
      findings: [{ kind: "wrong_value", path: "subject", expected: "Late", actual: "Lat" }],
      moved: true,
    });
  });

  it("counts items that have no key", () => {
    const tag = write({ read: LIST, adds: "vip" });
    expect(tag.verify(list(["vip"]), list(["vip", "vip"])).effectSeen).toBe(true);
    expect(tag.verify(list(["vip"]), list(["vip"])).effectSeen).toBe(false);
    const seen = create.verify(list([{ subject: "Late", n: 1 }]), list([{ subject: "Late", n: 2 }]));
    expect(seen.effectSeen).toBe(false);
  });

  it("holds the other items to may_change", () => {
    const strict = write({ read: LIST, adds: { subject: "Late" }, may_change: ["at"] });
    const verification = strict.verify(list([old, { id: 9 }]), list([{ ...old, at: 1, owner: "bob" }, fresh]));
    expect(verification.findings.map(({ kind, path }) => `${kind} ${path}`)).toEqual([
      "extra_effect 9",
      "extra_effect 1.owner",
    ]);
  });

  it("refuses to plan on a record that is no list", () => {
    expect(() => create.plan(list({ items: [] }))).toThrow("needs a list");
  });
});

describe("gone", () => {
  const remove = write({ read: TICKET, gone: true });

  it("holds when the read is null", () => {
    expect(remove.verify(ticket(open), ticket(null))).toMatchObject({
      effectSeen: true,
      metBefore: false,
      moved: true,
    });
    expect(remove.verify(ticket(null), ticket(null))).toMatchObject({ effectSeen: true, metBefore: true });
    expect(kinds(remove.verify(ticket(open), ticket(open)))).toEqual(["missing_effect"]);
  });
});

describe("require", () => {
  const check = { read: TICKET, require: "after.credit == before.credit + 5" };
  const credit = write({ ...check, may_change: [] });

  it("takes the fields that it reads as intended", () => {
    const verification = credit.verify(ticket({ credit: 1 }), ticket({ credit: 6 }));
    expect(verification).toMatchObject({ findings: [], effectSeen: true, metBefore: false });
    expect(kinds(credit.verify(ticket({ credit: 1 }), ticket({ credit: 6, tier: 2 })))).toEqual(["extra_effect"]);
  });

  it.each([
    { require: "after.credit == before.credit + args.amount" },
    { expect: { credit: "${before.credit + args.amount}" } },
  ])("agrees with a system that counts in cents, and misses no cent, as does %j", (form) => {
    const cents = fc.integer({ min: 1, max: 10 ** 13 });
    const agrees = (had: number, added: number, has: number) =>
      write({ read: TICKET, ...form }, { amount: added / 100 }).verify(
        ticket({ credit: had / 100 }),
        ticket({ credit: has / 100 }),
      ).effectSeen;
    const exact = (had: number, added: number) =>
      agrees(had, added, had + added) && !agrees(had, added, had + added - 1);
    fc.assert(fc.property(cents, cents, exact), {
      seed: 1,
      numRuns: 50,
      examples: [
        [10, 20],
        [1010, 2020],
      ],
    });
  });

  it("finds fault, not an unreadable record, when the record has vanished", () => {
    const verification = credit.verify(ticket({ credit: 1 }), ticket(null));
    expect([verification.error, kinds(verification)]).toEqual([undefined, ["wrong_value"]]);
  });

  it("was met before if it holds of an unchanged record", () => {
    const active = write({ read: TICKET, require: 'after.status == "open"' });
    expect(active.verify(ticket(open), ticket(open)).metBefore).toBe(true);
  });

  it("has not moved when only a field that it does not read has", () => {
    expect(write(check).verify(ticket({ credit: 1 }), ticket({ credit: 1, tier: 2 })).moved).toBe(false);
  });

  it("has to hold together with an expect in the same check", () => {
    const both = write({ ...check, expect: { status: "paid" } });
    expect(both.verify(ticket({ credit: 1 }), ticket({ credit: 6, status: "paid" })).effectSeen).toBe(true);
    expect(both.verify(ticket({ credit: 1 }), ticket({ credit: 1, status: "paid" })).effectSeen).toBe(false);
  });
});

describe("a check with only a read", () => {
  const guard = write({ read: TICKET, may_change: ["meta"] });

  it("is no evidence of an effect, and finds any change", () => {
    expect(guard.verify(ticket(open), ticket({ ...open, meta: 2 }))).toMatchObject({ findings: [], effectSeen: false });
    const changed = write({ read: TICKET }).verify(ticket(open), ticket({ ...open, owner: "bob" }));
    expect([kinds(changed), changed.moved]).toEqual([["extra_effect"], true]);
  });
});

describe("when and for_each", () => {
  it("are decided before the write, for each item", () => {
    const check = { for_each: "args.ids", when: 'ticket(item).status == "open"', read: "ticket(item)", gone: true };
    const before = { ...ticket(open), 'ticket("18")': { status: "hold" } };
    const verification = write(check, { ids: ["17", "18"] }).verify(before, ticket(null));
    expect(verification).toMatchObject({ checksRead: 1, effectSeen: true, evidence: [{ item: "17" }] });
  });

  it("treat a field that was left out of an item like any left-out argument", () => {
    const check = {
      for_each: "args.tickets",
      read: "ticket(item.id)",
      expect: { status: "${item.status}", owner: "${item.owner}" },
    };
    const each = write(check, { tickets: [{ id: "17", status: "hold" }] });
    expect(each.verify(ticket(open), ticket({ status: "hold", owner: "bob" }))).toMatchObject({
      effectSeen: true,
      findings: [],
    });
  });

  it("gives no verdict on the effect while one record cannot be read", () => {
    const both = write({ for_each: '["17", "18"]', read: "ticket(item)", gone: true });
    const verification = both.verify({ ...ticket(open), 'ticket("18")': open }, ticket(null));
    expect(verification).toMatchObject({ error: expect.any(String), effectSeen: false });
  });
});

describe("a check that uses the result", () => {
  const byId = write({ read: "ticket(result.id)", expect: { status: "open" } });

  it("has no before, and is skipped with no result", () => {
    expect(byId.verify({}, ticket(open), { id: "17" })).toMatchObject({ effectSeen: true, metBefore: false });
    expect(kinds(byId.verify({}, ticket(null), { id: "17" }))).toEqual(["missing_effect"]);
    expect(byId.verify({}, ticket(open))).toMatchObject({ checksRead: 0, effectSeen: false, moved: false });
  });

  it("takes an empty list for a missing effect", () => {
    const byList = write({ read: "tickets_of(result.id)", adds: { status: "open" } });
    expect(kinds(byList.verify({}, list([]), { id: "c" }))).toEqual(["missing_effect"]);
  });

  it("still tells whether the record moved if only its values need the result", () => {
    const stamp = write({ read: TICKET, expect: { owner: "${result.owner}" }, may_change: ["meta"] });
    expect(stamp.verify(ticket(open), ticket({ ...open, owner: "bob" }))).toMatchObject({
      moved: true,
      effectSeen: false,
    });
    expect(stamp.verify(ticket(open), ticket({ ...open, meta: 2 })).moved).toBe(false);
    expect(stamp.verify(ticket(open), ticket(open), { owner: "ann" })).toMatchObject({
      effectSeen: true,
      metBefore: false,
    });
  });

  it("expands a for_each once, however often it is verified", () => {
    const many = write({ for_each: "result.ids", read: "ticket(item)", expect: { status: "open" } });
    const [world, result] = [{ ...ticket(open), 'ticket("18")': open }, { ids: ["17", "18"] }];
    const first = many.verify({}, world, result);
    expect(first.checksRead).toBe(2);
    expect(many.again(first.evidence, world, result)).toEqual(first);
  });

  it("keeps its before if only its when needs the result", () => {
    const maybe = write({ when: "result.created", read: LIST, adds: "vip" });
    expect(maybe.verify(list(["vip"]), list(["vip"]), { created: true }).effectSeen).toBe(false);
    expect(maybe.verify(list([]), list([]), { created: false })).toMatchObject({ checksRead: 0, findings: [] });
  });
});

describe("locks", () => {
  const gone = { read: "ticket(args.id)", gone: true };

  it("are the record of the first check that applies and needs no result, with no fact fetched", () => {
    const checks = [{ read: "user(result.id)" }, { when: "false", read: LIST }, gone];
    expect(write(checks, { id: 17 }).locks()).toEqual({ value: [record] });
    expect(write(checks.slice(0, 2)).locks()).toEqual({ value: [] });
  });

  it("are one for each item of a for_each", () => {
    const each = write({ for_each: "[18, 17, 18]", read: "ticket(item)", gone: true });
    expect(each.locks()).toEqual({ value: [record, 'desk.ticket("18")'] });
  });

  it("are the tool's own keys where it names some", () => {
    expect(write(gone, { id: 17 }, { lock: '[args.id, "17", "b"]' }).locks()).toEqual({ value: ["desk:17", "desk:b"] });
    expect(write(gone, { id: 17, order: null }, { lock: "args.order" }).locks()).toEqual({ value: [record] });
  });
});

describe("previews", () => {
  it("show the present values of the expected fields only", () => {
    expect(write({ read: TICKET, expect: { status: "hold" } }).previews(ticket(open))).toEqual([
      { record, change: "update", now: { status: "open" }, becomes: { status: "hold" } },
    ]);
  });

  it("show what a deletion removes and what a condition reads, less may_change", () => {
    const now = (check: object) =>
      write({ read: TICKET, may_change: ["meta"], ...check }).previews(ticket(open))[0]?.now;
    expect(now({ gone: true })).toEqual({ status: "open", owner: "ann" });
    expect(now({ require: "after.owner != before.owner" })).toEqual({ owner: "ann" });
    expect(now({ require: "after != before" })).toEqual({ status: "open", owner: "ann" });
  });

  it("show of a list only the items that already match", () => {
    const [preview] = write({ read: LIST, adds: { n: 1 } }).previews(
      list([
        { id: 1, n: 1 },
        { id: 2, n: 2 },
      ]),
    );
    expect(preview).toMatchObject({ change: "add", now: [{ id: 1, n: 1 }], becomes: { n: 1 } });
  });
});
