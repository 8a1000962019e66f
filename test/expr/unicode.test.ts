import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { matches } from "../../src/config/pattern.js";
import { evaluateRules } from "../../src/policy/rules.js";
import { contextOf, definition, desk } from "../policy/fixtures.js";
import { errorOf, valueOf } from "./fixture.js";

const [COMPOSED, DECOMPOSED] = ["Zo\u00eb", "Zoe\u0308"];

describe.each([
  [COMPOSED, DECOMPOSED],
  [DECOMPOSED, COMPOSED],
  [DECOMPOSED, DECOMPOSED],
])("%j in a rule and %j in a call", (written, sent) => {
  const given = { args: { name: sent, note: `to ${sent}!`, map: { [sent]: 1 } } };

  it.each([
    "args.name == Z && !(args.name != Z)",
    "args.name <= Z && args.name >= Z",
    "args.name in [Z] && [args.name] == [Z]",
    "args.name in {Z: 1} && {Z: 1}[args.name] == 1",
    "Z in args.map && args.map[?Z].hasValue() && args.map == {Z: 1}",
    "merge(args.map, {Z: 2}) == {Z: 2}",
    "args.note.contains(Z) && args.name.startsWith(Z) && args.name.endsWith(Z)",
    "!args.name.startsWith('Zoe')",
    "args.note.indexOf(Z) == 3 && args.note.lastIndexOf('!') == 6 && size(args.name) == 3",
    "args.note.substring(3, 6) == Z",
    "args.note.replace(Z, 'x') == 'to x!' && args.note.split(Z) == ['to ', '!']",
    "args.name.matches('^' + Z + '$') && args.name.matches('^...$') && args.note.find_all(Z) == [Z]",
    "args.name.upperAscii() == 'ZO\u00eb' && args.name.upper() == 'ZO\u00cb'",
    "size(distinct([args.name, Z])) == 1",
  ])("%s", (source) => expect(valueOf(source.replaceAll(/\bZ\b/g, `"${written}"`), given)).toBe(true));

  it.each<JsonObject>([
    { "==": [{ var: "args.name" }, written] },
    { "<=": [written, { var: "args.name" }, written] },
    { in: [{ var: "args.name" }, ["a", written]] },
    { in: [written, { var: "args.note" }] },
    { "==": [{ var: `args.map.${written}` }, 1] },
    { "==": [{ substr: [{ var: "args.note" }, 3, 3] }, written] },
  ])("%j", (rule) => expect(valueOf(rule, given)).toBe(true));

  it("match as a pattern", () => expect(matches(`*${written}`, `agent-${sent}`)).toBe(true));
});

it("gives both spellings one budget", () => {
  const limits = [{ id: "each", tools: "desk.refund", max: 1, per: "run", by: "[args.name]" }];
  const { access } = desk([definition("refund")], [{ allow: "desk.*", limits }]);
  const keyOf = (name: string) => evaluateRules(access, "desk.refund", contextOf({ name })).charges[0]!.key;
  expect(keyOf(DECOMPOSED)).toBe(keyOf(COMPOSED));
  expect(keyOf("Zoe")).not.toBe(keyOf(COMPOSED));
});

it("keeps the spelling of text and of its parts, which a lookup may need", () => {
  const folder = `/${DECOMPOSED}/\u1112\u1161\u11ab😀`;
  const given = { args: { path: `${folder}/a.txt` } };
  expect(valueOf("args.path.substring(0, args.path.lastIndexOf('/'))", given)).toBe(folder);
  expect(valueOf("args.path.replace('/a.txt', '')", given)).toBe(folder);
  expect(valueOf("args.path.split('/')[1]", given)).toBe(DECOMPOSED);
  expect(valueOf("args.path.find_all('^(.*)/')", given)).toEqual([folder]);
});

it("gives the same answer for any spelling of any text", () => {
  const text = fc.string({ unit: fc.constantFrom(..."aE/😀\u00e9\u0301\u0323\u1112\u1161\u11ab".split(/(?:)/u)) });
  const source = `[size(args.a), args.a.indexOf(args.b), args.a.split(args.b), args.a.replace(args.b, "-"), args.a < args.b,
    args.a.lowerAscii(), args.a.find_all("[^/]"), args.a.substring(size(args.a) / 2)]`;
  const answer = (a: string, b: string) => JSON.stringify(valueOf(source, { args: { a, b } })).normalize();
  const agrees = (a: string, b: string) => {
    expect(answer(a.normalize("NFD"), b.normalize("NFD"))).toBe(answer(a.normalize(), b.normalize()));
  };
  fc.assert(fc.property(text, text, agrees), { seed: 1, numRuns: 300 });
});

it("does not choose between two spellings of one key", () => {
  const args = { [COMPOSED]: 1, [DECOMPOSED]: 1000 };
  expect(errorOf(`args["${COMPOSED}"] > 10`, { args })).toContain("differ only in Unicode normalization");
});

it("compares text that is one long run of accents", () => {
  expect(valueOf("args.name == 'a'", { args: { name: `a${"\u0301\u0323".repeat(200_000)}` } })).toBe(false);
});

it("changes the case of ASCII letters only, unless asked for all", () => {
  expect(valueOf("'\u212Aim'.lowerAscii() == 'kim' || 'ſ'.upperAscii() == 'S'")).toBe(false);
  expect(valueOf("['ÉTÉ'.lowerAscii(), 'ÉTÉ'.lower(), 'été'.upperAscii()]")).toEqual(["ÉtÉ", "été", "éTé"]);
});
