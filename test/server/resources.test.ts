import { beforeAll, describe, expect, it } from "vitest";
import { eventually, KEYS, serve } from "../support/program.js";
import { FILES, fixture, POLICY, rpc, SSN, toolCall, wire } from "./front.js";

let proxy: Awaited<ReturnType<typeof serve>>;
let agent: ReturnType<typeof wire>;
const send = (method: string, params?: object) => agent.post(rpc(method, params));
const read = (uri: string) => send("resources/read", { uri });

beforeAll(async () => {
  const upstreams = { a: fixture("legacy", "a"), b: fixture("modern", "b", { prefix: "b_" }) };
  proxy = await serve(
    { policies: ["policy.yaml"], upstreams },
    { ...FILES, "policy.yaml": { ...POLICY, for: ["support"] } },
  );
  agent = wire(proxy);
  await agent.initialize();
});

describe("resources", () => {
  it("lists what is allowed from every page of every upstream, once each", async () => {
    const { resources } = (await send("resources/list")).result;
    expect(resources.map(({ uri }: { uri: string }) => uri)).toEqual([
      "doc://public/a.md",
      "doc://public/person.md",
      "doc://public/b.md",
    ]);
    const { resourceTemplates } = (await send("resources/templates/list")).result;
    expect(resourceTemplates).toMatchObject([
      { uriTemplate: "doc://public/a/{id}.md" },
      { uriTemplate: "doc://public/b/{id}.md" },
    ]);
  });

  it.each([
    ["doc://public/a.md", "from a"],
    ["doc://public/b.md", "from b"],
    ["doc://public/b/17.md", "from b"],
    ["doc://public/two..dots%20here.md", "from a"],
  ])("reads %s from the upstream that offers it", async (uri, text) => {
    expect((await read(uri)).result).toEqual({ contents: [{ uri, text }] });
  });

  it("answers alike for a hidden resource and a missing one", async () => {
    for (const uri of ["doc://private/key.md", "doc://public/missing.md"]) {
      expect((await read(uri)).error).toEqual({ code: -32602, message: `Resource not found: ${uri}`, data: { uri } });
    }
  });

  it.each([
    "doc://public/../private/key.md",
    "doc://public/%2e%2E/private/key.md",
    "doc://public/%252e%252e%252fprivate/key.md",
    "doc://public/..\\private\\key.md",
    "doc://public/.\t./private/key.md",
    "doc://public/..;/private/key.md",
    "doc://public/．．/private/key.md",
    "doc://public/key.pem?.md",
    "doc://public/key.pem#.md",
    "doc://public/key.pem%00.md",
  ])("does not let %j slip past the glob", async (uri) => {
    expect((await read(uri)).error?.message).toBe(`Resource not found: ${uri}`);
    expect((await send("resources/subscribe", { uri })).error?.code).toBe(-32602);
    expect(await agent.journal()).not.toContainEqual({ read: uri });
  });

  it("redacts a resource, and leaves hidden parts out of a folder", async () => {
    const [{ text }] = (await read("doc://public/person.md")).result.contents;
    expect(text).toContain("Ada");
    expect(text).not.toContain(SSN);
    expect((await read("doc://public/folder.md")).result.contents).toMatchObject([
      { uri: "doc://public/a.md" },
      { uri: "doc://public/person.md" },
    ]);
  });

  it("shares one subscription among sessions, and drops it with the last", async () => {
    const [uri, second] = ["doc://public/a.md", wire(proxy)];
    await second.initialize();
    const about = async () => (await agent.journal()).filter((entry) => entry.subscribed ?? entry.unsubscribed);
    for (const client of [agent, second])
      expect((await client.post(rpc("resources/subscribe", { uri }))).result).toEqual({});
    await send("resources/unsubscribe", { uri });
    expect(await about()).toEqual([{ subscribed: uri }]);
    await second.open("DELETE");
    await eventually(async () => (await about()).length === 2);
    expect(await about()).toEqual([{ subscribed: uri }, { unsubscribed: uri }]);
  });
});

describe("prompts and completions", () => {
  it("offers allowed prompts under their upstream's prefix, redacted", async () => {
    const { prompts } = (await send("prompts/list")).result;
    expect(prompts.map(({ name }: { name: string }) => name)).toEqual([
      "greet",
      "get_asking",
      "b_greet",
      "b_get_asking",
    ]);
    const [{ content }] = (await send("prompts/get", { name: "b_greet", arguments: { who: "Ada" } })).result.messages;
    expect(content.text).toContain("b greets Ada");
    expect(content.text).not.toContain(SSN);
  });

  it.each(["internal", "gone"])("calls the prompt %s unknown", async (name) => {
    const unknown = { code: -32602, message: `Unknown prompt: ${name}` };
    expect((await send("prompts/get", { name })).error).toEqual(unknown);
    const argument = { name: "who", value: "" };
    expect((await send("completion/complete", { ref: { type: "ref/prompt", name }, argument })).error).toEqual(unknown);
  });

  it("completes at the right upstream, but not for a hidden template or a redacted field", async () => {
    const complete = (ref: object, name = "who") => send("completion/complete", { ref, argument: { name, value: "" } });
    expect((await complete({ type: "ref/prompt", name: "b_greet" })).result.completion.values).toEqual(["b greet"]);
    const uri = "doc://public/b/{id}.md";
    expect((await complete({ type: "ref/resource", uri })).result.completion.values).toEqual([`b ${uri}`]);
    expect((await complete({ type: "ref/resource", uri: "doc://private/{id}.md" })).error.code).toBe(-32602);
    expect((await complete({ type: "ref/prompt", name: "greet" }, "ssn")).result.completion.values).toEqual([]);
  });
});

it("offers nothing to an agent that no policy is for", async () => {
  const other = wire(proxy, KEYS.other);
  const { result } = await other.initialize();
  expect(Object.keys(result.capabilities)).toEqual(["tools", "logging"]);
  expect(result.instructions).toBeUndefined();
  expect((await other.post(rpc("resources/list"))).result).toEqual({ resources: [] });
  expect((await other.post(rpc("resources/read", { uri: "doc://public/a.md" }))).error.code).toBe(-32602);
});

it("narrows resources and prompts by a run's terms", async () => {
  const { body } = await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent", allow: ["b.*"] });
  const run = wire(proxy, body.token);
  expect((await run.post(rpc("prompts/list"))).result.prompts).toMatchObject([
    { name: "b_greet" },
    { name: "b_get_asking" },
  ]);
  expect((await run.post(rpc("resources/read", { uri: "doc://public/a.md" }))).result.contents[0].text).toBe("from b");
});

it("tells only the right upstream of a cancelled read", async () => {
  const calls = [agent.post(toolCall("wait", { tag: "a" }, 7)), agent.post(toolCall("b_wait", { tag: "b" }, 8))];
  await eventually(async () => (await agent.journal()).some(({ waiting }) => waiting));
  await eventually(async () => (await agent.journal("b_journal")).some(({ waiting }) => waiting));
  await agent.post({ jsonrpc: "2.0", method: "notifications/cancelled", params: { requestId: 8 } });
  expect((await calls[1])!.messages).toEqual([]);
  await eventually(async () => (await agent.journal("b_journal")).some(({ cancelled }) => cancelled === "b"));
  expect((await agent.journal()).filter(({ cancelled }) => cancelled)).toEqual([]);
  await agent.post(toolCall("release"));
  expect((await calls[0])!.result.content[0].text).toBe("a");
});
