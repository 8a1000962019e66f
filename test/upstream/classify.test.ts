import { readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { compileExpression } from "../../src/expr/compile.js";
import { ERROR_CLASSES } from "../../src/model/receipt.js";
import { builtInClass, type ClassifyContext, classify } from "../../src/upstream/classify.js";
import type { Attempt } from "../../src/upstream/connection.js";
import { retryAfterIn } from "../../src/upstream/errors/text.js";
import { resultValue } from "../../src/upstream/result.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { ERROR_TEXTS } from "./error-texts.js";
import { text } from "./rig.js";

const answer = (result: object): Attempt => ({ end: "answered", result: result as JsonObject });
const failure = (words: string) => answer({ ...text(words), isError: true });
const http = (status: number, body = ""): Attempt => ({ end: "http_error", status, body });

describe("the built-in classifier", () => {
  it.each(Object.entries(ERROR_TEXTS))("knows how %s is commonly spelt", (kind, texts) => {
    const wrong = texts.map((words) => [builtInClass(failure(words)), words]).filter(([found]) => found !== kind);
    expect(wrong).toEqual([]);
  });

  it("takes alarming words in a success for data", () => {
    const classes = Object.values(ERROR_TEXTS).flatMap((texts) =>
      texts.map((words) => builtInClass(answer(text(words)))),
    );
    expect(classes.filter((kind) => kind !== "ok" && kind !== "empty")).toEqual([]);
  });

  it.each([
    ["", "empty"],
    ["[]", "empty"],
    ["No matches found", "empty"],
    ['{"total_count":0,"incomplete_results":false,"items":[]}', "empty"],
    ["# Issues\n\nNo issues found.", "empty"],
    ['Found 0 documents in the collection "a"', "empty"],
    ["Total results: 0, showing 0", "empty"],
    ['{"object":"list","data":[],"has_more":false,"url":"/v1/customers"}', "empty"],
    ['{"status":"success","data":[],"count":0}', "empty"],
    ["Total: 0.50", "ok"],
    ["No results found.\nWe then tried again.", "ok"],
    ['{"status":"open","comments":[]}', "ok"],
    ['{"id":1,"labels":[]}', "ok"],
    ['{"total":50,"refunds":[]}', "ok"],
    ['{"ok":true}', "ok"],
    ["0", "ok"],
  ])("calls the success %j %s", (words, kind) => expect(builtInClass(answer(text(words)))).toBe(kind));

  it("never takes a 404 from an MCP endpoint for a missing record", () => {
    expect([builtInClass(http(404), "mcp"), builtInClass(http(404), "http")]).toEqual(["unavailable", "not_found"]);
  });

  it("lets a status outrank the words, unless the status is a vague one", () => {
    expect(builtInClass(http(503, "invalid ticket: not found"))).toBe("unavailable");
    expect(builtInClass(http(403, "Rate limit exceeded"))).toBe("rate_limited");
  });

  it("calls any error a failure, however long or odd its words", () => {
    const words = fc
      .tuple(fc.string({ unit: "binary" }), fc.constantFrom(1, 5000))
      .map(([unit, times]) => unit.repeat(times));
    const property = fc.property(words, (said) => ERROR_CLASSES.indexOf(builtInClass(failure(said))) > 1);
    fc.assert(property, { seed: 3, numRuns: 200 });
  });

  it.skipIf(lacksShared())("meets its targets on recorded replies of real servers", () => {
    const action = (kind: string) =>
      ["ok empty", "rate_limited unavailable timeout internal"].findIndex((group) => group.includes(kind));
    const cases = readFileSync(join(SHARED!, "errors/replies.jsonl"), "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line))
      .filter(
        ({ decidable, reply, class: kind }) => decidable && (reply.error || reply.result.isError || action(kind) === 0),
      )
      .map(({ reply, class: kind }) => [
        kind,
        builtInClass(reply.error ? { end: "rpc_error", ...reply } : answer(reply.result)),
      ]);
    expect(cases.filter(([kind, found]) => kind === found).length / cases.length).toBeGreaterThanOrEqual(0.88);
    expect(
      cases.filter(([kind, found]) => action(kind) === action(found)).length / cases.length,
    ).toBeGreaterThanOrEqual(0.97);
    expect(cases.filter(([kind, found]) => action(kind) === 0 && action(found) !== 0)).toEqual([]);
  });
});

describe("an adapter's errors", () => {
  const errors = [
    { when: compileExpression("result.no_such_field == 1"), class: "timeout" as const },
    { when: compileExpression('has(result.error) && tool == "up.work"'), class: "precondition_failed" as const },
  ];
  const adapter = { errors, names: { lets: new Map(), lookups: new Map() } };
  const given: ClassifyContext = { adapter, kind: "mcp", call: { tool: "up.work", args: {} }, nowMs: 0, maxSteps: 100 };

  it("catch a failure dressed as a success, past one that cannot be evaluated", () => {
    expect(classify(answer(text({ error: "no" })), given).class).toBe("precondition_failed");
    expect(classify(answer(text({ id: 1 })), given).class).toBe("ok");
  });

  it("see JSON-RPC errors, and the HTTP errors of an http: upstream", () => {
    expect(classify({ end: "rpc_error", error: { code: -32603, message: "no" } }, given).class).toBe(
      "precondition_failed",
    );
    expect(classify(http(503), { ...given, kind: "http" }).class).toBe("precondition_failed");
  });

  it("cannot turn a failure of the MCP link into a refusal", () => {
    expect(classify(http(503), given).class).toBe("unavailable");
    expect(classify({ end: "timed_out", detail: "" }, given).class).toBe("timeout");
  });
});

it.each([
  ["Please try again in 1.5s.", 1500],
  ['{"retry_after": 30}', 30_000],
  ['{"retryAfterMs":250}', 250],
  ["retry after 2 minutes", 120_000],
  ["Retry after 2025-10-01T13:00:00Z", undefined],
])("reads the wait that %j asks for", (words, waitMs) => expect(retryAfterIn(words)).toBe(waitMs));

it("gives expressions the structured content, else the text as exact JSON, else the text", () => {
  expect(resultValue({ ...text("ignored"), structuredContent: { a: 1 } })).toEqual({ a: 1 });
  expect(resultValue(text('{"id":9007199254740993}'))).toEqual({ id: "9007199254740993" });
  expect(resultValue(text("{not json"))).toBe("{not json");
});
