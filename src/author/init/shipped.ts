import { isMap, isScalar, parseDocument } from "yaml";
import { isObject, type JsonObject } from "../../base/json.js";
import type { ToolDefinition } from "../../base/mcp.js";
import { ProblemsError } from "../../base/problem.js";
import { parseSignature } from "../../config/compiler.js";
import { Document } from "../../config/document.js";
import { buildRulebook } from "../../config/load.js";
import { shipped } from "../../config/paths.js";
import { readSource } from "../../config/source.js";
import { mapOf } from "../../policy/schema-parts.js";
import { draftTools, sectionsFor } from "./adapter.js";
import { yamlText } from "./yaml-text.js";

/** There is no text if the adapter cannot be used on its own. */
export type Copy = { name: string; text: string | undefined; hasDrafts: boolean };

/** A copy of the shipped adapter that describes exactly these tools, with drafts for the writes that it leaves unread. */
export function shippedFor(tools: readonly ToolDefinition[]): Copy | undefined {
  const wanted = tools.map(({ name }) => name).sort();
  for (const [name, file] of shipped("adapters")) {
    const source = readSource(file);
    const adapter = mapOf(new Document(source).value);
    if (!isObject(adapter.tools) || Object.keys(adapter.tools).sort().join() !== wanted.join()) continue;
    if (!standsAlone(name, source)) return { name, text: undefined, hasDrafts: true };
    const copy = source.text.replace(/^# yaml-language-server:.*/, `# A copy of the shipped adapter ${name}.`);
    const text = withDrafts(copy, adapter, tools);
    return { name, text, hasDrafts: text !== copy };
  }
  return undefined;
}

/** One that reads back through a second upstream needs an address and a credential that `init` cannot guess. */
function standsAlone(name: string, source: ReturnType<typeof readSource>): boolean {
  try {
    buildRulebook({ adapters: { [name]: source }, policies: [] });
    return true;
  } catch (error) {
    if (error instanceof ProblemsError) return false;
    throw error;
  }
}

function withDrafts(text: string, adapter: JsonObject, definitions: readonly ToolDefinition[]): string {
  const entryOf = (tool: string): JsonObject => mapOf(mapOf(adapter.tools)[tool]);
  const places = placesIn(text, "tools");
  const drafted = draftTools(definitions).filter(
    ({ tool: { name }, draft }) =>
      draft?.isByKey === false &&
      entryOf(name).verify === "none" &&
      draft.pairings.every(({ reader }) => entryOf(reader.name).effect === "read") &&
      places.has(name),
  );
  const { lookups, tools, lets, comments } = sectionsFor(drafted);
  const namesIn = (...sections: object[]): string[] =>
    sections.flatMap(Object.keys).map((key) => parseSignature(key).name);
  const taken = namesIn(mapOf(adapter.lookups), mapOf(adapter.let));
  if (drafted.length === 0 || namesIn(lookups, lets).some((name) => taken.includes(name))) return text;

  const entries = Object.entries(tools).map(([name, { verify = "none", lock }]): [string, JsonObject] => [
    name,
    { ...(lock !== undefined && { lock }), ...entryOf(name), verify },
  ]);
  const cuts = [...places].filter(([name]) => Object.hasOwn(tools, name)).reverse();
  const rest = cuts.reduce((kept, [, [start, end]]) => kept.slice(0, start) + kept.slice(end), text);
  return Object.entries({ lookups, let: lets, tools: Object.fromEntries(entries) }).reduce(
    (whole, [key, section]) => withSection(whole, key, yamlText({ [key]: section }, [], comments)),
    rest,
  );
}

/** The lines of each entry of a section. One that has an anchor is left out, because others repeat it. */
function placesIn(text: string, key: string): Map<string, [start: number, end: number]> {
  const section = parseDocument(text).get(key);
  const places = new Map<string, [number, number]>();
  for (const { key: name, value } of isMap(section) ? section.items : []) {
    const { range, anchor } = value as { range: number[]; anchor?: string };
    if (!isScalar(name) || anchor) continue;
    places.set(String(name.value), [text.lastIndexOf("\n", name.range?.[0]), text.indexOf("\n", (range[1] ?? 0) - 1)]);
  }
  return places;
}

/** Splices text, so that the shipped file keeps its own layout. */
function withSection(text: string, key: string, section: string): string {
  const end = [...placesIn(text, key).values()].at(-1)?.[1];
  if (end === undefined) return `${text}\n${section}`;
  return `${text.slice(0, end)}\n${section.slice(`${key}:`.length).trimEnd()}${text.slice(end)}`;
}
