import { describe, expect, it } from "vitest";
import type { RunFinding } from "../../src/model/run.js";
import { failureOf } from "../../src/trial/failure.js";
import type { Step } from "../../src/trial/results.js";
import { score, wilson } from "../../src/trial/score.js";

const attempts = (task: string, marks: string, cost_usd: number | null) =>
  marks.split("").map((mark) => ({
    task,
    cost_usd,
    passed: mark === "+",
    failure: mark === "+" ? null : { kind: "wrong_value" as const, clean: mark === "c" },
  }));

describe("a trial's arithmetic", () => {
  // The roots of (p - k/n)² = z² p(1 - p)/n, found by bisection in Python.
  it.each([
    [81, 263, 0.2553, 0.3662],
    [15, 148, 0.0624, 0.1605],
    [0, 20, 0, 0.1611],
    [1, 29, 0.0061, 0.1718],
    [20, 20, 0.8389, 1],
  ])("gives Wilson's interval for %i of %i", (passed, total, low, high) => {
    expect(wilson(passed, total)).toEqual([expect.closeTo(low, 4), expect.closeTo(high, 4)]);
  });

  it("counts attempts for pass@1, tasks for the others, and charges failures to the successes", () => {
    // 6 of 12 pass. The cost is 4 × (0.25 + 0.5 + 0.75) = 6.
    const result = score([
      ...attempts("a", "++++", 0.25),
      ...attempts("b", "+c+e", 0.5),
      ...attempts("c", "ccce", 0.75),
    ]);
    expect(result).toMatchObject({
      pass_at_1: 0.5,
      pass_any: 2 / 3,
      pass_all: 1 / 3,
      cost_usd: 6,
      cost_per_success: 1,
      cost_per_dependable_task: 6,
      failures: { wrong_value: { count: 6, clean: 4 }, no_action: { count: 0, clean: 0 } },
    });
  });

  it("gives no cost where none was reported or nothing passed", () => {
    expect(score(attempts("a", "++", null))).toMatchObject({ cost_usd: null, cost_per_success: null });
    expect(score(attempts("a", "+c", 1))).toMatchObject({ cost_per_success: 2, cost_per_dependable_task: null });
    expect(score(attempts("a", "cc", 1))).toMatchObject({ cost_usd: 2, cost_per_success: null });
  });
});

describe("the kind of a failure", () => {
  const read: Step = {
    tool: "get",
    args: {},
    effect: "read",
    answer: "",
    is_error: false,
    outcome: "ok",
    repeat: false,
    faults: [],
  };
  const write: Step = { ...read, tool: "pay", effect: "write", outcome: "verified" };
  const broken: Step = { ...write, is_error: true, outcome: "unknown" };
  const unmet: RunFinding = { kind: "end_state", message: "", rule: "on-hold", actual: "open" };
  const start = { findings: [unmet], conditional: ["refund-has-a-ticket"] };
  const judge = (calls: Step[], finding = unmet) =>
    failureOf({
      verdict: { passed: false, findings: [finding], changes: [], calls: 1 },
      start,
      calls,
      ending: "exited",
    });

  it("is no action when the agent only read", () => {
    expect(judge([read])).toEqual({ kind: "no_action", clean: true });
  });

  it("follows from how an unmet end state stood before the agent began", () => {
    expect(judge([write])?.kind).toBe("missing_effect");
    expect(judge([write], { ...unmet, actual: "solved" })?.kind).toBe("wrong_value");
    expect(judge([write], { ...unmet, rule: "nothing-refunded" })?.kind).toBe("extra_effect");
    expect(judge([write], { ...unmet, rule: "refund-has-a-ticket" })?.kind).toBe("missing_effect");
  });

  it("is an extra effect when a payment was made twice, but not when its repeat was answered from the first", () => {
    expect(judge([write, write])?.kind).toBe("extra_effect");
    expect(judge([write, { ...write, repeat: true }])?.kind).toBe("missing_effect");
  });

  it("is a tool error only if no later call of that tool worked", () => {
    expect(judge([broken, read])).toEqual({ kind: "unrecovered_tool_error", clean: false });
    expect(judge([broken, write])).toEqual({ kind: "missing_effect", clean: true });
  });

  it("does not call a denial a tool error", () => {
    expect(judge([{ ...broken, outcome: "denied" }])).toEqual({ kind: "missing_effect", clean: false });
  });

  it("fails an agent that crashed, hung or was silent, even over good records", () => {
    const verdict = { passed: true, findings: [], changes: [], calls: 0 };
    const kinds = (["exited", "crashed", "timed_out", "silent"] as const).map(
      (ending) => failureOf({ verdict, start, calls: [], ending })?.kind,
    );
    expect(kinds).toEqual([undefined, "did_not_finish", "did_not_finish", "no_action"]);
  });
});
