import { appendFileSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { testFileSchema } from "../../src/author/test-schema.js";
import { isObject } from "../../src/base/json.js";
import { adapterSchema } from "../../src/config/adapter-schema.js";
import { Document } from "../../src/config/document.js";
import { buildRulebook } from "../../src/config/load.js";
import { policySchema } from "../../src/config/policy-schema.js";
import { settingsSchema } from "../../src/config/settings-schema.js";
import { readSource } from "../../src/config/source.js";
import { overStdio, receiptOf } from "../support/clients.js";
import { folder, readback, ROOT, write } from "../support/program.js";

const page = (name: string) => readFileSync(join(ROOT, "docs", name), "utf8");

/** Each fenced block, with the paragraph before it. */
const blocksOf = (text: string) =>
  [...text.matchAll(/(?<=^|\n\n)(?:((?:(?!```).+\n)+)\n)?```(\w*)\n([^]*?)```/g)].map((match) => ({
    lead: match[1]?.trim() ?? "",
    language: match[2],
    text: match[3]!,
    at: match.index,
  }));

it("the tutorial works as it is written", { timeout: 180_000 }, async () => {
  const cwd = folder();
  // The copy in node_modules stands in for the one that npx would download.
  const server = [process.execPath, join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js")];
  const local = (text: string) =>
    text.replace(
      /"npx", "args": \["-y", "[^"]+"/,
      `${JSON.stringify(server[0])}, "args": [${JSON.stringify(server[1])}`,
    );
  const tutorial = /^## From an mcp.json[^]*?(?=^## )/m.exec(page("getting-started.md"))![0];
  const calls = [...tutorial.matchAll(/^\| `(\w+)` +\| `(\{.*\})` +\| `(\w+)`/gm)];
  expect(calls).toHaveLength(3);

  async function actAsTheAgent() {
    appendFileSync(join(cwd, "readback.yaml"), "approvals: { wait: 0s }\n");
    const agent = await overStdio(cwd);
    for (const [, name, args, outcome] of calls.splice(0)) {
      expect(receiptOf(await agent.call(name!, JSON.parse(args!))).outcome).toBe(outcome);
    }
    await agent.close();
  }

  const codes = [];
  let output = "";
  for (const { lead, language, text, at } of blocksOf(tutorial)) {
    if (calls[0] && at > calls[0].index) await actAsTheAgent();
    const [, whole] = /^`([^`]+)`$/.exec(lead) ?? [];
    const [, extended] = /the end of `([^`]+)`/.exec(lead) ?? [];
    const [program, ...words] = (text.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replaceAll("'", ""));
    if (whole) write(cwd, { [whole]: local(text) });
    else if (extended) appendFileSync(join(cwd, extended), text);
    else if (language === "text") expect(output).toContain(text.trimEnd());
    else if (program === "mkdir") mkdirSync(join(cwd, words[0]!));
    else {
      const { code, stdout, stderr } = await readback(words, { cwd });
      output = stdout + stderr;
      codes.push(`${words[0]} ${code}`);
    }
  }
  expect(codes).toEqual(["init 0", "check 1", "explain 0", "test 1", "test 0", "pin 0", "backtest 0"]);
});

describe("the YAML examples", () => {
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const examples = pages.flatMap((name) =>
    [...page(name).matchAll(/```yaml\n([^]*?)```/g)].map(([, text], index) => [`${name} ${index + 1}`, text!] as const),
  );
  // An example shows only the keys that it is about.
  const kinds = [settingsSchema.partial(), policySchema, adapterSchema, testFileSchema.partial()];

  it.each(examples)("in %s are valid", (path, text) => {
    const document = new Document({ path, text });
    const { value } = document;
    const keys = isObject(value) ? Object.keys(value) : [];
    const schema = kinds.find((kind) => keys.every((key) => key in kind.shape));
    // Variables stand for values of any form, and some examples are parts of a file or files of other programs.
    if (schema && !(schema === kinds[0] && text.includes("${"))) document.parse<unknown>(schema);
    expect(document.problems).toEqual([]);
  });

  it("in policies.md compile against the help desk's adapters", () => {
    const adapter = (name: string) => [name, readSource(join(ROOT, `examples/helpdesk/adapters/${name}.yaml`))];
    const policies = examples
      .filter(([path]) => path.startsWith("policies.md"))
      .map(([path, text]) => ({ path, text }));
    const rulebook = buildRulebook({ adapters: Object.fromEntries(["desk", "billing"].map(adapter)), policies });
    expect(rulebook.policies[0]?.rules).toHaveLength(3);
  });
});
