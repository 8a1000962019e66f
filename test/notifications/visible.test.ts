import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Json } from "../../src/base/json.js";
import { cut, visible, visibleJson, visibleLines } from "../../src/base/visible.js";

describe("untrusted text", () => {
  it.each([
    ["a terminal escape", "\u001b[2Jok", "\\u001b[2Jok"],
    ["an eight-bit terminal escape", "\u009b2J", "\\u009b2J"],
    ["a right-to-left override", "invoice\u202efdp.exe", "invoice\\u202efdp.exe"],
    ["a zero-width space", "ad\u200bmin", "ad\\u200bmin"],
    ["a tag character", "hi\u{e0041}", "hi\\udb40\\udc41"],
    ["a Hangul filler", "\u3164", "\\u3164"],
    ["a no-break space", "1\u00a0000", "1\\u00a0000"],
    ["a line break", "a\r\nb\u2028", "a\\r\\nb\\u2028"],
    ["half a character", "\ud83d", "\\ud83d"],
    ["a pile of accents", `a${"\u0301".repeat(5)}`, `a${"\u0301".repeat(4)}\\u0301`],
  ])("shows %s as an escape", (_, text, shown) => expect(visible(text)).toBe(shown));

  it("leaves the world's scripts as they are", () => {
    const text = "Zoë 東京 שלום مرحبا हिन्दी Việt 🙂 <b>&";
    expect(visible(text)).toBe(text);
  });

  it("keeps only line feeds when asked for lines", () => expect(visibleLines("a\r\nb")).toBe("a\\r\nb"));

  it("stays JSON for the same value", () => {
    const same = fc.property(fc.jsonValue({ stringUnit: "binary" }), (value) => {
      expect(JSON.stringify(JSON.parse(visibleJson(value as Json, 2)))).toBe(JSON.stringify(value));
    });
    fc.assert(same, { seed: 1 });
  });

  it("is cut to its bound between characters, saying how much is missing", () => {
    const texts = fc.string({ unit: "binary", minLength: 101, maxLength: 300 });
    const says = fc.property(texts, fc.integer({ min: 40, max: 100 }), (text, max) => {
      const [whole = "", kept = "", missing] =
        /^(.*)… \[(\d+) more characters not shown\]$/s.exec(cut(text, max)) ?? [];
      expect(whole.length).toBeLessThanOrEqual(max);
      expect(kept).not.toMatch(/\p{Cs}/u);
      expect(kept + text.slice(-Number(missing))).toBe(text);
    });
    fc.assert(says, { seed: 1 });
    expect(cut("short", 5)).toBe("short");
  });
});
