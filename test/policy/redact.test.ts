import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Json } from "../../src/base/json.js";
import { redactRecord } from "../../src/redaction/record.js";
import { redactResult, redactText, redactValue } from "../../src/redaction/redact.js";
import { Redactor } from "../../src/redaction/redactor.js";

const FIELDS = ["ssn", "card.number"];
const X = "[redacted]";

describe("redaction", () => {
  it("reaches any depth and through lists, and leaves the rest", () => {
    const value = { number: 1, people: [{ SSN: { a: 1 }, card: [{ number: 4111, month: 5 }] }], "card.number": 2 };
    expect(redactValue(value, FIELDS)).toEqual({
      number: 1,
      people: [{ SSN: X, card: [{ number: X, month: 5 }] }],
      "card.number": X,
    });
  });

  it.each([
    [
      '{ "id": 9007199254740993,\n "ssn": 1, "s\\u0073n": [2] }',
      '{ "id": 9007199254740993,\n "ssn": "#", "s\\u0073n": "#" }',
    ],
    ['{"body": "{\\"ssn\\":\\"1\\"}"}', '{"body": "{\\"ssn\\":\\"#\\"}"}'],
    ['Found: {"ssn": "1\\"2", "name": "Al"}', 'Found: {"ssn": "#", "name": "Al"}'],
    ['Found: {"card": {"number": 4111, "month": 5}}', 'Found: {"card": {"number": #, "month": 5}}'],
    ['Found: {"ssn": {"a": "}"}, "b": 1}', 'Found: {"ssn": #, "b": 1}'],
    ['Said "{\\"ssn\\": \\"12\\"}"', 'Said "{\\"ssn\\": \\"#\\"}"'],
    ["Name: Al\nSSN: 123 45 6789\nCity: Oslo", "Name: Al\nSSN: #\nCity: Oslo"],
    ["ssn=1, name=Al", "ssn=#, name=Al"],
    ["- **Card number:** 4111 1111", "- **Card number:** #"],
    ["{'ssn': '12'}", "{'ssn': '#'}"],
    ["ssn:\n  - 12\n  - 34\nname: Al", "ssn:\n  #\nname: Al"],
    ["SSN:\n123-45-6789\nName:\nAl", "SSN:\n#\nName:\nAl"],
    ["<ssn>12</ssn><name>Al</name>", "<ssn>#</ssn><name>Al</name>"],
    ["ssn: 123-45\nWe have 123-45 on file, order 9123-456.", "ssn: #\nWe have # on file, order 9123-456."],
    ["Order number: 7, issn: 8", "Order number: 7, issn: 8"],
  ])("turns %j into %j", (text, expected) => {
    expect(redactText(text, FIELDS, [])).toBe(expected.replaceAll("#", X));
  });

  it("covers every part of a result, and keeps the protocol's own keys", () => {
    const result = (ssn: string) => ({
      content: [
        { type: "text", text: `Her number is ${ssn}.` },
        { type: "resource", resource: { uri: "a:1", text: `{"ssn":"${ssn}"}` } },
        { type: "resource", resource: { uri: "a:2", blob: btoa(`ssn: ${ssn}`) } },
        { type: "image", data: "AAAA", mimeType: "image/png" },
      ],
      structuredContent: { ssn },
      _meta: { ssn },
    });
    expect(redactResult(result("123-45-6789"), [...FIELDS, "type", "data", "text"])).toEqual(result(X));
  });

  it("covers findings, by their path and in their message", () => {
    const findings = redactRecord(
      [
        { kind: "wrong_value", path: "card[0].number", expected: "4111", actual: "4222", message: "4222, not 4111" },
        { kind: "extra_effect", path: "card", actual: { number: 1, month: 5 } },
        { kind: "wrong_value", path: "number", actual: 3 },
      ],
      new Redactor(FIELDS),
      [],
    );
    expect(findings).toMatchObject([
      { expected: X, actual: X, message: `${X}, not ${X}` },
      { actual: { number: X, month: 5 } },
      { actual: 3 },
    ]);
  });

  it("finds a field however its accent is spelt", () => {
    expect(JSON.stringify(redactValue({ "nume\u0301ro": "4242" }, ["num\u00e9ro"]))).not.toContain("4242");
  });

  it("copes with text that is nested too deeply to parse", () => {
    expect(redactText(`${"[".repeat(100_000)}{"ssn": 12}`, FIELDS, [])).toContain(`{"ssn": ${X}}`);
  });

  it("redacts the rest of a text that is made to stall it", () => {
    const sources = Array.from({ length: 1000 }, (_, n) => ({ ssn: `${"-".repeat(n + 3)}x` }));
    expect(redactText(`Start ${"-".repeat(20_000)} end`, FIELDS, sources)).toMatch(/^Start -*\[redacted\]$/);
  });

  it("leaves no trace of a value, however it is wrapped", () => {
    const wrappers: ((value: Json) => Json)[] = [
      (value) => [1, value],
      (value) => ({ a: value }),
      (value) => JSON.parse(`{"__proto__": ${JSON.stringify(value)}}`),
      (value) => JSON.stringify(value),
      (value) => JSON.stringify(value, null, 2),
      (value) => `It's "here": ${JSON.stringify(value)}`,
    ];
    const wrapped = fc.array(fc.constantFrom(...wrappers), { maxLength: 5 });
    const record = fc.string().chain((noise) => {
      const secret = `${noise}SECRET`;
      return fc.constantFrom<Json>({ ssn: secret }, { card: { number: secret } }, { ssn: [noise, { a: secret }] });
    });
    fc.assert(
      fc.property(wrapped, record, (wraps, inner) => {
        const value = wraps.reduce((held, wrap) => wrap(held), inner);
        expect(JSON.stringify(redactValue(value, FIELDS))).not.toContain("SECRET");
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});
