import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { z } from "zod";
import { draftTools } from "../../src/author/init/adapter.js";
import { isObject, type Json } from "../../src/base/json.js";
import { adapterSchema } from "../../src/config/adapter-schema.js";
import { buildRulebook } from "../../src/config/load.js";
import { settingsSchema } from "../../src/config/settings-schema.js";
import { builtInClass } from "../../src/upstream/classify.js";
import { tool } from "../author/notes.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { ROOT } from "../support/program.js";

const page = (name: string) => readFileSync(join(ROOT, "docs", name), "utf8");
const rowsOf = (text: string) => [...text.matchAll(/^\| (.*) \|$/gm)].map(([, row]) => ` ${row} `.split("|"));
const spansOf = (cell = "") => [...cell.matchAll(/`([^`]+)`/g)].map(([, span]) => span!);

/** Every key at any depth, with its default if it has one. */
function keysOf(schema: Json | undefined): [key: string, fallback: Json | undefined][] {
  if (Array.isArray(schema)) return schema.flatMap(keysOf);
  if (!isObject(schema)) return [];
  const own = Object.entries(isObject(schema.properties) ? schema.properties : {});
  return [
    ...own.map(([key, part]): [string, Json | undefined] => [key, isObject(part) ? part.default : undefined]),
    ...keysOf([...own.map(([, part]) => part), schema.anyOf ?? null, schema.additionalProperties ?? null]),
  ];
}

const keysIn = (schema: z.ZodType) => keysOf(z.toJSONSchema(schema, { io: "input" }) as Json);

describe("the reference", () => {
  it("has every key of readback.yaml, with its default", () => {
    const rows = rowsOf(page("configuration.md"));
    const names = (cell = "") => spansOf(cell).flatMap((span) => span.split("."));
    const prose = page("configuration.md").replaceAll(/```[^]*?```/g, "");
    const mentioned = new Set([prose, ...rows.flat()].flatMap(names));
    const missing = keysIn(settingsSchema).filter(([key, fallback]) =>
      fallback === undefined
        ? !mentioned.has(key)
        : !rows.some(([first, second]) => names(first).includes(key) && spansOf(second)[0] === `${fallback as string}`),
    );
    expect(missing).toEqual([]);
  });

  it("has every key of an adapter, and examples that compile", () => {
    const text = page("adapters.md");
    const ofChecks = /^(for_each|read|expect|adds|key|gone|require|may_change|unordered)$/;
    const missing = keysIn(adapterSchema).filter(
      ([key]) => !ofChecks.test(key) && !new RegExp(`\`${key}\`|\\b${key}:`).test(text),
    );
    expect(missing).toEqual([]);
    const examples = [...text.matchAll(/```yaml\n([^]*?)```/g)].map(([, yaml], n) => [
      `up${n}`,
      { path: `example ${n + 1}`, text: yaml! },
    ]);
    expect(buildRulebook({ adapters: Object.fromEntries(examples), policies: [] }).adapters.size).toBeGreaterThan(5);
  });

  it("gives each example of an error its class", () => {
    const examples = rowsOf(page("adapters.md"))
      .filter((row) => row.length === 4 && /^ `(?!ok|empty)\w+` $/.test(row[0]!))
      .flatMap(([kind, cell]) => spansOf(cell).map((text) => [text, spansOf(kind)[0]] as const));
    const classOf = (text: string) =>
      builtInClass({ end: "answered", result: { isError: true, content: [{ type: "text", text }] } });
    expect(examples.length).toBeGreaterThan(15);
    expect(examples.map(([text]) => [text, classOf(text)])).toEqual(examples);
  });

  it("shows pairs that init makes", () => {
    const pairs = rowsOf(page("cli.md")).filter(([first]) => /^ `\w+\(/.test(first!));
    const toolOf = (cell = "") => tool(...(spansOf(cell)[0]!.split("(") as [string, string]));
    const readers = pairs.map(
      ([write, read]) => draftTools([toolOf(write), toolOf(read)])[0]?.draft?.pairings[0]?.reader.name,
    );
    expect(pairs.length).toBeGreaterThan(4);
    expect(readers).toEqual(pairs.map(([, read]) => toolOf(read).name));
  });

  it.skipIf(lacksShared())("counts the writes and drafts of each recorded catalog as init does", () => {
    const counted = rowsOf(page("benchmarks.md")).filter(([first]) => /` \d+\.\d+\.\d+ $/.test(first!));
    expect(counted).toHaveLength(8);
    for (const [server, writes, , drafted] of counted) {
      const [name] = /gitlab|notion|supabase|kubernetes|memory|filesystem|everything|postgres/.exec(server!)!;
      const file = join(SHARED!, "catalogs", `${name === "gitlab" ? "zereight-gitlab" : name}.json`);
      const tools = draftTools(JSON.parse(readFileSync(file, "utf8")).tools);
      const counts = [tools.filter(({ effect }) => effect !== "read"), tools.filter(({ draft }) => draft)];
      expect(
        counts.map(({ length }) => length),
        name,
      ).toEqual([Number(writes), Number(drafted)]);
    }
  });
});
