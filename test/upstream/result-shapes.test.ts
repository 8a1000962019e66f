import { expect, it } from "vitest";
import { lookupsOn } from "./lookup-rig.js";
import { scripted, text } from "./rig.js";

const blocks = (...values: unknown[]) => ({ content: values.flatMap((value) => text(value).content) });
const resource = (more: object) => ({ content: [{ type: "resource", resource: { uri: "n://1", ...more } }] });
const [A, B] = [{ id: 1 }, { id: 2 }];
const FAILS = Symbol("fails");
const FIND = "result.filter(n, n.id == 1)[?0].orValue(null)";

const CASES: [reply: object, select: string | undefined, value: unknown][] = [
  [blocks(A, "## Body"), undefined, A],
  [blocks("Found 2:", A, B), undefined, [A, B]],
  [resource({ text: JSON.stringify(A) }), undefined, A],
  [resource({ mimeType: "application/json", blob: btoa(JSON.stringify(A)) }), "result.id", 1],
  [blocks(), undefined, null],
  [blocks(""), undefined, ""],
  [blocks(A, '{"id": 2, "bo'), "result.id", FAILS],
  [blocks("Error: no such note", A), "result.id", FAILS],
  [blocks(A, "## Body"), "result.?id.orValue(null)", 1],
  [blocks(A, "## Body"), "has(result.id) ? result : null", A],
  [blocks('Note 1:\n{"id": 1}'), "result.id", 1],
  [blocks('Title: a\nBody: {"id": 1}'), "result.id", FAILS],
  [blocks(), "result.note", null],
  [blocks(B, A), FIND, A],
  [blocks(A), FIND, A],
  [blocks(), FIND, null],
  [blocks({ error: "busy" }), FIND, FAILS],
  [blocks(A), "result[?0].orValue(null)", A],
  // A select that takes the result for text gets text.
  [blocks(A, "## Body"), 'result.split("\\n")[1]', "## Body"],
  [blocks(A, "## Body"), "result", '{"id":1}\n## Body'],
  [blocks(), 'result == "" ? "none" : result', "none"],
  [blocks("1.50"), "result_text", "1.50"],
  [{ ...blocks("words"), structuredContent: A }, "[result, result_text]", [A, "words"]],
];

it("reads a result in each shape that servers send", async () => {
  const remote = await scripted({ "tools/call": ({ params }) => CASES[params.arguments.at]![0] });
  const lookups = Object.fromEntries(
    CASES.map(([, select], at) => [`l${at}()`, { tool: "work", args: { at }, select }]),
  );
  const { fetch } = await lookupsOn({ url: remote.url }, { lookups, tools: { work: { effect: "read" } } });
  for (const [at, [reply, select, value]] of CASES.entries()) {
    const fact = value === FAILS ? { error: expect.any(String) } : { value };
    expect.soft(await fetch(`l${at}`), `${select} of ${JSON.stringify(reply)}`).toEqual(fact);
  }
});

it("classifies an error that comes beside prose, and one by its unparsed text", async () => {
  const replies = [blocks({ missing: true }, "Sorry."), blocks("-1")];
  const remote = await scripted({ "tools/call": () => replies.shift() });
  const errors = ["has(result.missing)", 'result_text == "-1"'].map((when) => ({ when, class: "not_found" }));
  const adapter = { errors, lookups: { "note()": { tool: "work" } }, tools: { work: { effect: "read" } } };
  const { fetch } = await lookupsOn({ url: remote.url }, adapter);
  expect([await fetch("note"), await fetch("note")]).toEqual([{ value: null }, { value: null }]);
});
