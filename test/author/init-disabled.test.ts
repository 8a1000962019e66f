import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { readClientConfig } from "../../src/author/init/client-config.js";
import { isOffered } from "../../src/author/init/switched-off.js";
import { connectTo } from "../support/clients.js";
import { folder, readback } from "../support/program.js";
import { NOTES_SERVER, NOTES_TOOLS } from "./notes.js";

/** What is left of the tools `get` and `put` of the servers `a` and `b`. */
function offered(entry: object, top: object = {}, file = "mcp.json", others: Record<string, unknown> = {}) {
  const dir = folder({
    [file]: { ...top, mcpServers: { a: { command: "x" }, b: { command: "x", ...entry } } },
    ...others,
  });
  vi.stubEnv("HOME", join(dir, "home"));
  const { servers, filters } = readClientConfig(join(dir, file));
  vi.unstubAllEnvs();
  return [...servers.keys()]
    .flatMap((name) =>
      ["get", "put"].filter((tool) => isOffered(filters.get(name)!, tool)).map((tool) => `${name}.${tool}`),
    )
    .join(" ");
}

describe("what a client has turned off", () => {
  const GEMINI = ".gemini/settings.json";

  it.each<Parameters<typeof offered>>([
    [{ disabled: true }],
    [{ enabled: false }],
    [{ isActive: false }],
    [{ includeTools: [] }],
    [{}, { mcp: { excluded: ["b"] } }],
    [{}, { mcp: { allowed: ["a"] } }],
    [{}, { excludeMCPServers: ["b"] }],
    [{}, { disabledMcpServers: ["b"] }],
    [{}, { deniedMcpServers: [{ serverName: "b" }] }],
    [{}, { permissions: { deny: ["mcp__b"] } }],
    [{}, {}, ".mcp.json", { ".claude/settings.local.json": { disabledMcpjsonServers: ["b"] } }],
    [{}, {}, GEMINI, { "home/.gemini/mcp-server-enablement.json": { b: { enabled: false } } }],
    [{}, {}, GEMINI, { "home/.gemini/settings.json": { mcp: { excluded: ["b"] } } }],
  ])("leaves out a server: %j %j %s %j", (...config) => expect(offered(...config)).toBe("a.get a.put"));

  it.each<Parameters<typeof offered>>([
    [{ excludeTools: ["put"] }],
    [{ disabledTools: ["p*"] }],
    [{ disabled_tools: ["put"] }],
    [{ includeTools: ["get", "put"], excludeTools: ["put"] }],
    [{ includeTools: ["get(id)"] }],
    [{ tools: ["get"] }],
    [{ tools: { exclude: "put" } }],
    [{ tools: { put: { enabled: false } } }],
    [{}, { tools: { exclude: ["b__put"] } }],
    [{}, {}, ".mcp.json", { "home/.claude/settings.json": { permissions: { deny: ["Bash(rm *)", "mcp__b__put"] } } }],
  ])("leaves out a tool: %j %j %s %j", (...config) => expect(offered(...config)).toBe("a.get a.put b.get"));

  it("is nothing where a setting only saves a prompt", () => {
    const entry = { enabled: true, disabled: false, tools: ["*"], autoApprove: ["get"], env: { DISABLED: "true" } };
    expect(offered(entry, { enabledMcpjsonServers: ["a"] })).toBe("a.get a.put b.get b.put");
  });

  it("stays hidden from the agent behind the drafted project, whose checks and tests pass", async () => {
    const setup = join(folder({ "setup.json": { tools: NOTES_TOOLS, style: "bare" } }), "setup.json");
    const server = {
      command: process.execPath,
      args: [NOTES_SERVER, setup],
      includeTools: ["*_note"],
      excludeTools: ["create_note"],
    };
    const cwd = folder({ "mcp.json": { mcpServers: { "My notes": server } } });
    const { client, upstreams } = JSON.parse((await readback(["init", "--json"], { cwd })).stdout);
    expect(upstreams[0].disabled).toEqual(["create_note", "list_tags", "add_tag", "remove_tag"]);
    const { tools } = await (await connectTo(client.mcpServers.readback)).client.listTools();
    expect(tools.map(({ name }) => name).sort()).toEqual(["close_note", "delete_note", "get_note", "update_note"]);
    expect((await readback(["check"], { cwd })).stdout).toContain("No problems.");
    expect(await readback(["test"], { cwd })).toMatchObject({ code: 0 });
  });
});
