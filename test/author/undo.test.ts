import { join } from "node:path";
import { expect, it } from "vitest";
import { check } from "../../src/author/check/check.js";
import { checkText } from "../../src/author/check/print.js";
import { listingsOf } from "../../src/author/listings.js";
import { runTests } from "../../src/author/run-tests.js";
import { paintFor } from "../../src/base/paint.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { lockText } from "../../src/config/lock.js";
import { leavesChanges } from "../../src/trial/left-changed.js";
import { folder } from "../support/program.js";

const text = { type: "string" };
const inputSchema = { type: "object", properties: { id: text, status: text }, required: ["id"] };
const UNDO = { tool: "set", args: { id: "${args.id}", status: "${before.status}" } };
const verify = [{ read: "ticket(args.id)", expect: { status: "${args.status}" } }];

function project(undo: object, policy: object = {}, cases: object[] = []) {
  const shared = { call: "desk.set", args: { id: "17", status: "hold" }, facts: { "ticket(17)": { status: "open" } } };
  const dir = folder({
    "readback.yaml": { upstreams: { desk: { command: "unused", adapter: "desk.yaml" } }, policies: ["policy.yaml"] },
    "readback.lock": lockText(new Map([["desk", ["get", "set", "close"].map((name) => ({ name, inputSchema }))]])),
    "desk.yaml": {
      lookups: { "ticket(id)": { tool: "get", args: { id: "${id}" } } },
      tools: { get: { effect: "read" }, set: { effect: "write", verify, undo }, close: { effect: "write", verify } },
    },
    "policy.yaml": { allow: ["desk.*"], ...policy },
    "policy.test.yaml": { ...shared, cases },
  });
  return join(dir, "readback.yaml");
}

function checked(undo: object, policy?: object) {
  const settings = loadSettings(project(undo, policy));
  const rulebook = loadRulebook(settings);
  return checkText(check(settings, rulebook, listingsOf(settings, rulebook)), paintFor({}, {}));
}

it("lists the writes that cannot be undone", () => {
  expect(checked(UNDO)).toMatch(/Cannot be undone\n {2}desk.close\n\nNo problems/);
});

it.each([
  [{ ...UNDO, tool: "sett" }, /has no tool "sett"[^]*"set"/],
  [{ ...UNDO, tool: "get" }, /only reads/],
  [{ ...UNDO, args: { id: "1", staus: "x" } }, /no argument "staus"/],
  [{ ...UNDO, args: { status: "x" } }, /needs "id"/],
  [{ ...UNDO, args: { id: "${args.idd}" } }, /no argument "idd"/],
])("finds the mistake in the undo %j", (undo, said) => expect(checked(undo)).toMatch(said));

it("warns of an end state that needs a deferred effect, and of no other", () => {
  const rules = [{ id: "last", tools: "desk.close", then: "defer" }];
  const needing = (require: string) => checked(UNDO, { rules, end_state: [{ require }] });
  expect(needing("desk.ticket('17').status == 'closed'")).toMatch(/warning[^]*"last" defers/);
  expect(needing("desk.ticket('17').priority == 'high'")).toMatch(/No problems/);
});

it("tests an undo and a rule that defers", () => {
  const after = { "ticket(17)": { status: "hold" } };
  const undo = (status: string) => ({ call: "desk.set", args: { id: "17", status } });
  const cases = [
    { after, expect: "undoable", undo: undo("open") },
    { after, since: { "ticket(17)": { status: "closed" } }, expect: "not_undoable", findings: [{ actual: "closed" }] },
    { reply: "lost", expect: "not_undoable", message: "in doubt" },
    { call: "desk.close", expect: "defer", rules: "last" },
    { after, expect: "undoable", undo: undo("new") },
  ].map((each, index) => ({ name: `case ${index}`, ...each }));
  const { files } = runTests([], project(UNDO, { rules: [{ id: "last", tools: "desk.close", then: "defer" }] }, cases));
  expect(files[0].cases.map(({ failures }) => failures)).toEqual([
    [],
    [],
    [],
    [],
    [expect.stringMatching(/expected the undo/)],
  ]);
});

it("counts, for a trial, what a run's writes add up to", () => {
  const about = { tool: "desk.set", outcome: "verified" } as const;
  const set = (call: string, before: string, after: string) => ({
    ...about,
    call,
    record: "17",
    path: "status",
    before,
    after,
  });
  expect(leavesChanges([set("a", "open", "hold")], new Set())).toBe(true);
  expect(leavesChanges([set("a", "open", "hold")], new Set(["a"]))).toBe(false);
  expect(leavesChanges([set("a", "open", "hold"), set("b", "hold", "open")], new Set())).toBe(false);
  expect(leavesChanges([{ ...about, call: "a" }], new Set())).toBe(true);
});
