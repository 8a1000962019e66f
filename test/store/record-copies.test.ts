import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { applyDelta, textDelta } from "../../src/base/text-delta.js";
import { parseCall, serializeCall } from "../../src/store/call-format.js";

const comments = Array.from({ length: 3000 }, (_, n) => ({ id: n, text: `"comment" ${(n * 7919) % 10007} ✓😀` }));
const RECORDS = {
  "one long text": { status: "open", body: comments.map(({ text }) => text).join("\n") },
  "many small items": { status: "open", comments },
};

function write(before: object, after: object, text: string) {
  return {
    args: { id: "1" },
    facts: { 'desk.ticket("1")': { value: structuredClone(before) }, other: { error: "down" } },
    evidence: [{ before, after, lasting: [] }],
    reply: { content: [{ type: "text", text }], structuredContent: { ticket: after } },
  } as never;
}

describe("a stored call", () => {
  for (const [shape, before] of Object.entries(RECORDS)) {
    it.each([0, 2])(`holds a record of ${shape} once, when the reply echoes it indented by %i`, (indent) => {
      const after = { ...before, status: "solved", solved_at: 1 };
      const call = write(before, after, JSON.stringify(after, null, indent));
      const doc = serializeCall(call);
      expect(doc.length).toBeLessThan(1.05 * JSON.stringify(before).length);
      expect(JSON.stringify(parseCall(doc))).toBe(JSON.stringify(call));
      expect(serializeCall(parseCall(doc))).toBe(doc);
    });
  }

  it("keeps large values whole that have nothing in common", () => {
    const call = write({ a: "a".repeat(5000) }, { b: "b".repeat(5000) }, `{\n not JSON ${"c".repeat(5000)}`);
    expect(parseCall(serializeCall(call))).toEqual(call);
    expect(serializeCall(parseCall(serializeCall(call)))).toBe(serializeCall(call));
  });

  it("gives back any text from its differences to others", () => {
    const pieces = ["x".repeat(700), "😀".repeat(300), JSON.stringify(comments.slice(0, 40)), "\ud83d", "", "y"];
    const text = fc
      .array(fc.tuple(fc.constantFrom(...pieces), fc.nat(400)))
      .map((some) => some.map(([piece, from]) => piece.slice(from % (piece.length + 1))).join(""));
    fc.assert(
      fc.property(text, fc.array(text, { maxLength: 6 }), (wanted, sources) => {
        expect(applyDelta(JSON.parse(JSON.stringify(textDelta(wanted, sources))), sources)).toBe(wanted);
      }),
      { seed: 1, numRuns: 300 },
    );
  });
});
