import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { NOTE_KEY } from "../../src/model/receipt.js";
import { connectTo, overHttp, overStdio, type Sdk, SDKS, type TestClient } from "../support/clients.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { KEYS, ROOT, serve } from "../support/program.js";
import { rpc, wire } from "./front.js";

const EVERYTHING = {
  command: process.execPath,
  args: [join(ROOT, "node_modules/@modelcontextprotocol/server-everything/dist/index.js")],
};
const ALL = { allow: ["*"], resources: ["*"], prompts: ["*"] };
const answers = {
  elicit: () => ({ action: "accept", content: { name: "Ada" } }),
  sample: () => ({ role: "assistant", model: "m", content: { type: "text", text: "sampled" } }),
};

const CALLS: [string, Record<string, unknown>][] = [
  ["echo", { message: "Error: é😀" }],
  ["get-sum", { a: 1.5, b: 2 }],
  ["get-annotated-message", { messageType: "error", includeImage: true }],
  ["get-resource-links", { count: 2 }],
  ["get-resource-reference", {}],
  ["get-structured-content", { location: "Chicago" }],
  ["get-tiny-image", {}],
  ["gzip-file-as-resource", { data: "data:text/plain,hello", outputType: "resource" }],
  ["trigger-long-running-operation", { duration: 0.02, steps: 2 }],
  ["trigger-elicitation-request", {}],
  ["trigger-sampling-request", { prompt: "Hello" }],
];

/** Less what the proxy adds, what a revision adds or lacks, and the time of day. */
function comparable(value: unknown) {
  const aside = new RegExp(`^(readback/|io.modelcontextprotocol/|${NOTE_KEY}$|ttlMs$|cacheScope$|execution$)`);
  const text = JSON.stringify(value, (key, part) => (aside.test(key) ? undefined : part));
  return JSON.parse(text.replace(/\d+:\d\d:\d\d(\s[AP]M)?/g, "TIME"), (key, part) =>
    key === "_meta" && Object.keys(part).length === 0 ? undefined : part,
  );
}

/** The proxy withholds the others. */
const needsNoTasks = (tool: any) => tool.execution?.taskSupport !== "required";

async function answersOf({ client, call, tools }: TestClient, names: string[]) {
  const uri = "demo://resource/dynamic/text/{resourceId}";
  // Its gzip tool adds a resource for each session.
  const resources = (await client.listResources()).resources.filter((item) => !item.uri.includes("/session/"));
  const seen: Record<string, unknown> = {
    instructions: client.getInstructions(),
    tools: (await tools()).filter(({ name }) => names.includes(name)),
    resources,
    templates: await client.listResourceTemplates(),
    static: await client.readResource({ uri: resources[0]!.uri }),
    dynamic: await client.readResource({ uri: uri.replace("{resourceId}", "3") }),
    prompts: await client.listPrompts(),
    prompt: await client.getPrompt({ name: "args-prompt", arguments: { city: "Oslo" } }),
    embedding: await client.getPrompt({
      name: "resource-prompt",
      arguments: { resourceType: "Text", resourceId: "1" },
    }),
    byPrompt: await client.complete({
      ref: { type: "ref/prompt", name: "completable-prompt" },
      argument: { name: "department", value: "E" },
    }),
    byTemplate: await client.complete({
      ref: { type: "ref/resource", uri },
      argument: { name: "resourceId", value: "1" },
    }),
  };
  for (const [name, args] of CALLS) seen[name] = await call(name, args);
  return comparable(seen);
}

describe("server-everything", () => {
  let names: string[];
  let direct: Record<string, unknown>;
  let proxy: Awaited<ReturnType<typeof serve>>;

  beforeAll(async () => {
    const client = await connectTo(EVERYTHING, { sdk: "v1", ...answers });
    await client.client.ping();
    names = (await client.tools()).filter(needsNoTasks).map(({ name }) => name);
    direct = await answersOf(client, names);
    const adapter = { tools: Object.fromEntries(names.map((name) => [name, { effect: "read" }])) };
    const upstreams = { everything: { ...EVERYTHING, adapter: "adapter.yaml", sampling: true } };
    proxy = await serve({ policies: ["policy.yaml"], upstreams }, { "adapter.yaml": adapter, "policy.yaml": ALL });
  });

  const ways = SDKS.flatMap((sdk): [Sdk, string][] => [
    [sdk, "HTTP"],
    [sdk, "stdio"],
  ]);
  it.each(ways)("gives SDK %s over %s the answers that it gives directly", async (sdk, transport) => {
    const options = { sdk, ...answers };
    const client = await (transport === "HTTP"
      ? overHttp(proxy, KEYS.agent, options)
      : overStdio(proxy.dir, ["--as", "agent"], options));
    expect(await answersOf(client, names)).toEqual(direct);
  });
});

it.skipIf(lacksShared())("lists the catalogs of real servers with their input schemas unchanged", async () => {
  const catalogs = readdirSync(join(SHARED!, "catalogs"))
    .filter((file) => file.endsWith(".json"))
    .map((file, index) => ({ name: `c${index}`, path: join(SHARED!, "catalogs", file) }));
  const entry = (name: string, path: string) => ({
    command: process.execPath,
    args: [join(import.meta.dirname, "fixtures/catalog.mjs"), path],
    prefix: `${name}_`,
  });
  const upstreams = Object.fromEntries(catalogs.map(({ name, path }) => [name, entry(name, path)]));
  const proxy = await serve({ policies: ["policy.yaml"], upstreams }, { "policy.yaml": ALL });

  type Tool = { name: string; inputSchema: object };
  const schemas = (tools: Tool[], prefix = "") =>
    tools.map(({ name, inputSchema }) => [prefix + name, inputSchema] as const);
  const recorded = catalogs.flatMap(({ name, path }) =>
    schemas(JSON.parse(readFileSync(path, "utf8")).tools.filter(needsNoTasks), `${name}_`),
  );
  expect(new Map(schemas((await wire(proxy).post(rpc("tools/list"))).result.tools))).toEqual(new Map(recorded));
  for (const sdk of SDKS)
    expect(await (await overHttp(proxy, KEYS.agent, { sdk })).tools()).toHaveLength(recorded.length);
});
