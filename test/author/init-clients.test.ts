import { join } from "node:path";
import { expect, it } from "vitest";
import { readClientConfig } from "../../src/author/init/client-config.js";
import { Credentials } from "../../src/author/init/credentials.js";
import { exposedNames } from "../../src/author/init/exposed-names.js";
import { folder } from "../support/program.js";

const read = (file: string, content: string | object, others = {}) =>
  readClientConfig(join(folder({ [file]: content, ...others }), file));

it.each<[string, string | object]>([
  [".codex/config.toml", '[mcp_servers.s]\nurl = "http://127.0.0.1/"\nbearer_token_env_var = "KEY"\n'],
  [
    ".gemini/settings.json",
    { mcpServers: { s: { httpUrl: "http://127.0.0.1/", headers: { Authorization: "Bearer $KEY" } } } },
  ],
  ["opencode.json", { mcp: { s: { url: "http://127.0.0.1/", headers: { Authorization: "Bearer {env:KEY}" } } } }],
  [
    "mcp_config.json",
    { mcpServers: { s: { serverUrl: "http://127.0.0.1/", headers: { Authorization: "Bearer ${env:KEY}" } } } },
  ],
])("reads a server and its variable from %s", (file, content) => {
  expect(read(file, content).servers.get("s")).toEqual({
    url: "http://127.0.0.1/",
    headers: { Authorization: "Bearer ${KEY}" },
  });
});

it("names the servers and settings that it leaves out", () => {
  const servers = { s: { command: { path: "node", args: ["a"] }, timeout: 5 }, extension: { settings: {} } };
  const config = read(".zed/settings.json", { context_servers: servers });
  expect(config.servers.get("s")).toMatchObject({ command: "node", args: ["a"] });
  expect([[...config.skipped.keys()], config.ignored?.get("s")]).toEqual([["extension"], ["timeout"]]);
});

it("takes both of Claude Code's scopes, and the project's wins", () => {
  const [user, own] = [{ command: "user" }, { command: "own" }];
  const projects = { [process.cwd()]: { mcpServers: { b: own } }, "/other": { mcpServers: { c: own } } };
  const { servers, skipped } = read(".claude.json", { mcpServers: { a: user, b: user }, projects });
  expect([Object.fromEntries(servers), [...skipped.keys()]]).toMatchObject([{ a: user, b: own }, ["c of /other"]]);
});

it("saves no text of an envFile", () => {
  const config = read(
    "mcp.json",
    { servers: { s: { command: "node", envFile: ".env" } } },
    { ".env": "WORD=swordfish\n" },
  );
  const credentials = new Credentials();
  expect(JSON.stringify(credentials.strip("s", config.servers.get("s")!))).not.toContain("swordfish");
  expect(credentials.values.get("WORD")).toBe("swordfish");
});

it("gives a dotted tool a name that no other has", () => {
  expect([...exposedNames(["a.b", "a_b"], "")]).toEqual([["a.b", "a_b_2"]]);
});
