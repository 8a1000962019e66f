import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { readClientConfig, serverOfCommand } from "../../src/author/init/client-config.js";
import { Credentials } from "../../src/author/init/credentials.js";
import { serverCommand } from "../adapters/servers.js";
import { connectTo, receiptOf } from "../support/clients.js";
import { eventually, folder, readback, ROOT, write } from "../support/program.js";
import { NOTES_SERVER, NOTES_TOOLS, tool } from "./notes.js";

const notes = (dir: string) => {
  write(dir, { "setup.json": { tools: NOTES_TOOLS, style: "bare" } });
  return { command: process.execPath, args: [NOTES_SERVER, join(dir, "setup.json")] };
};

describe("readback init", () => {
  it("leads from an mcp.json to passing checks and tests, a verified write and an approval, with no edit", async () => {
    const data = folder();
    const cwd = folder({ "mcp.json": { mcpServers: { "My files": serverCommand("filesystem", data) } } });
    const drafted = await readback(["init", "--from", "mcp.json", "--json"], { cwd });
    expect(drafted).toMatchObject({ code: 0, stderr: "" });
    expect(await readback(["check"], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("No problems."),
    });
    expect(await readback(["pin"], { cwd })).toMatchObject({ code: 0 });
    expect(await readback(["test"], { cwd })).toMatchObject({ code: 0 });

    const { client, approver_key } = JSON.parse(drafted.stdout);
    const agent = await connectTo(client.mcpServers.readback);
    const [source, destination] = [join(data, "a.txt"), join(data, "b.txt")];
    expect(receiptOf(await agent.call("write_file", { path: source, content: "hello" })).outcome).toBe("verified");

    const moving = agent.call("move_file", { source, destination });
    const { id } = await eventually(
      async () => JSON.parse((await readback(["approvals", "list", "--json"], { cwd })).stdout).items[0],
    );
    expect(existsSync(destination)).toBe(false);
    await readback(["approvals", "approve", id], { cwd, env: { READBACK_KEY: approver_key } });
    expect(receiptOf(await moving).outcome).toBe("verified");
  });

  it("drafts from a command line, and its drafts pass check and test", async () => {
    const cwd = folder();
    const { command, args } = notes(folder());
    const { stdout } = await readback(["init", "--", command, ...args], { cwd });
    expect(stdout).toContain("notes: reads 2, writes 6, read back 6, held for approval 3");
    expect(await readback(["check"], { cwd })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("No problems."),
    });
    expect(await readback(["test"], { cwd })).toMatchObject({ code: 0 });
  });

  it("does not copy a shipped adapter that needs a second upstream, and says so", async () => {
    const names = Object.keys(parse(readFileSync(join(ROOT, "adapters/github.yaml"), "utf8")).tools);
    const cwd = folder({ "setup.json": { tools: names.map((name) => tool(name)), style: "bare" } });
    const { stdout } = await readback(["init", "--", process.execPath, NOTES_SERVER, join(cwd, "setup.json")], { cwd });
    expect(stdout).toContain("The shipped adapter github fits, but needs a second upstream");
    expect(await readback(["check"], { cwd })).toMatchObject({ code: 0 });
  });

  it("writes no secret, prefixes clashing tools, and leaves out a server that does not start", async () => {
    const server = { ...notes(folder()), env: { API_KEY: "first-secret" } };
    const servers = {
      a: server,
      b: { ...server, env: { API_KEY: "second-secret" } },
      c: { command: "no-such-program" },
    };
    const cwd = folder({ ".vscode/mcp.json": { servers } });
    const { stdout } = await readback(["init", "--json"], { cwd });
    const result = JSON.parse(stdout);
    expect(result).toMatchObject({
      upstreams: [{ prefix: "a_" }, { prefix: "b_" }],
      skipped: { c: expect.stringContaining("no-such-program") },
      variables: ["API_KEY", "API_KEY_2"],
      client: { servers: { readback: {} } },
    });
    const written = result.files.map((file: string) => readFileSync(join(cwd, file), "utf8")).join();
    expect(written + stdout).not.toMatch(/(first|second)-secret/);
    expect(written).not.toContain(result.approver_key);
  });

  it("writes nothing if one file exists, or no server answers", async () => {
    const cwd = folder({ "policies/starter.yaml": "mine" });
    const { command, args } = notes(folder());
    expect(await readback(["init", "--", command, ...args], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("policies/starter.yaml"),
    });
    expect(await readback(["init", "--", "no-such-program"], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("was not found"),
    });
    expect(readdirSync(cwd)).toEqual(["policies"]);
    expect(readFileSync(join(cwd, "policies/starter.yaml"), "utf8")).toBe("mine");
  });
});

describe("a client's config", () => {
  const read = (content: unknown, name = "mcp.json") => readClientConfig(join(folder({ [name]: content }), name));

  it("may have comments, trailing commas, tabs, CRLF and a byte order mark, and is UTF-8", () => {
    const text =
      '\uFEFF// mine\r\n{\r\n\t"mcpServers": { /* one */\r\n\t\t"café": { "url": "https://a.example/mcp", },// two\r\n\t},\r\n}';
    expect([...read(text).servers]).toEqual([["café", { url: "https://a.example/mcp", headers: {} }]]);
    expect(() => read(Buffer.from(text, "utf16le"))).toThrow(/UTF-8/);
  });

  it("has its editor's variables translated", () => {
    const env = { A: "${input:api-key}", B: "${env:B}", PORT: 80 };
    const { servers } = read(
      { mcp: { servers: { s: { command: "x", args: "${workspaceFolder}/y", env } } } },
      ".vscode/settings.json",
    );
    const { cwd, ...server } = servers.get("s")!;
    expect(server).toEqual({ command: "x", args: [`${cwd}/y`], env: { A: "${API_KEY}", B: "${B}", PORT: "80" } });
    expect(cwd).not.toContain(".vscode");
  });

  it("is refused for a doubled key, without showing its secrets", () => {
    const doubled = () => read('{"mcpServers": {"s": {"command": "x", "env": {"K": "hunter2", "K": "hunter3"}}}}');
    expect(doubled).toThrow(/mcp.json:1:63 {2}this key is given twice/);
    expect(doubled).not.toThrow(/hunter/);
  });

  it("has disabled servers and Readback itself left out", () => {
    const mcpServers = {
      off: { command: "x", disabled: true },
      us: { command: "npx", args: ["readback-mcp", "stdio"] },
    };
    expect([...read({ mcpServers }).skipped.keys()]).toEqual(["off", "us"]);
  });

  it.each([
    ["npx -y @modelcontextprotocol/server-filesystem@latest /data", "filesystem"],
    ["npx @playwright/mcp", "playwright"],
    ["node tools/weather/dist/index.js", "weather"],
    ["docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server", "github"],
    ["https://mcp.linear.example/mcp", "linear"],
  ])("names the server of `%s`", (line, name) => {
    expect([...serverOfCommand(line.split(" "), undefined).servers.keys()]).toEqual([name]);
  });

  it("has credentials replaced wherever they stand, and nothing else", () => {
    const credentials = new Credentials();
    const args = [
      "--token",
      "t1",
      "--api-key=k1",
      "--header",
      "Authorization: Bearer b1",
      "postgres://u:p1@db/x",
      "--port",
      "80",
      "/srv/keys",
    ];
    const server = {
      args,
      env: { DB_PASSWORD: "1234", KEY_FILE: "./a.pem", USE_TOKEN: "true" },
      headers: { "X-Api-Key": "h1" },
    };
    expect(credentials.strip("s", server)).toEqual({
      args: [
        "--token",
        "${S_TOKEN}",
        "--api-key=${S_API_KEY}",
        "--header",
        "Authorization: Bearer ${S_AUTHORIZATION}",
        "${S_ARG}",
        ...args.slice(-3),
      ],
      env: { ...server.env, DB_PASSWORD: "${DB_PASSWORD}" },
      headers: { "X-Api-Key": "${S_X_API_KEY}" },
    });
    expect(credentials.values.get("S_AUTHORIZATION")).toBe("b1");
  });
});
