import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { hookSettings } from "../../src/author/init/hooks.js";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { lacks } from "../support/needs.js";
import { folder, PROGRAM, write } from "../support/program.js";
import { type ModelTurn, scriptedModel } from "../support/scripted-model.js";

const CLAUDE = process.env.READBACK_TEST_CLAUDE_CODE;
const UPDATE = { tool: "mcp__readback__update_ticket", input: { id: "17", status: "hold" } };

/** One turn of the real program. Returns its last word, and the conversation as the model last saw it. */
async function turn(desk: { url: string }, script: ModelTurn[]) {
  let heard = "";
  const model = await scriptedModel(({ tools, messages }) => {
    if (!tools?.some(({ name }) => name === UPDATE.tool)) return "This request is not the agent's turn.";
    heard = JSON.stringify(messages);
    return script.shift() ?? "The script has run out.";
  });
  const dir = folder();
  const config = join(dir, "my $files", "readback.yaml");
  write(dir, {
    "my $files/readback.yaml": {
      upstreams: { desk: { url: desk.url, adapter: "./desk.yaml" } },
      policies: ["policy.yaml"],
    },
    "my $files/desk.yaml": ADAPTER,
    "my $files/policy.yaml": { allow: ["desk.*"] },
    "mcp.json": {
      mcpServers: { readback: { command: process.execPath, args: [PROGRAM, "stdio", "--config", config] } },
    },
    ".claude/settings.json": { hooks: hookSettings([process.execPath, PROGRAM], config) },
  });
  const env = {
    PATH: process.env.PATH,
    HOME: dir,
    ANTHROPIC_BASE_URL: model,
    ANTHROPIC_API_KEY: "not-a-key",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    // The scripted model refuses to be a proxy, so nothing leaves loopback.
    HTTP_PROXY: model,
    HTTPS_PROXY: model,
    NO_PROXY: "127.0.0.1",
    MCP_TIMEOUT: "120000",
  };
  const flags = ["--mcp-config", "mcp.json", "--strict-mcp-config", "--allowedTools", UPDATE.tool, "--tools", ""];
  const running = promisify(execFile)(CLAUDE!, ["-p", "Put ticket 17 on hold.", ...flags], {
    cwd: dir,
    env,
    timeout: 200_000,
  });
  running.child.stdin?.end();
  return { said: (await running).stdout.trim(), heard };
}

describe.skipIf(lacks(CLAUDE, "Claude Code (set READBACK_TEST_CLAUDE_CODE to its program)"))("Claude Code", () => {
  it("cannot end its turn on a dropped write, and is stopped only once", async () => {
    const desk = await startBackend();
    desk.fail("update_ticket", "drop_write", "drop_write", "drop_write");
    const { said, heard } = await turn(desk, [UPDATE, "Done!", "The ticket could not be put on hold."]);
    expect(said).toBe("The ticket could not be put on hold.");
    expect(heard).toMatch(/Done!.*Readback checked your work.*desk.update_ticket is not confirmed/);
    expect(desk.tickets[17].status).toBe("open");
  });

  it("ends its turn on a write that was verified", async () => {
    const desk = await startBackend();
    expect((await turn(desk, [UPDATE, "Done!"])).said).toBe("Done!");
    expect(desk.tickets[17].status).toBe("hold");
  });
});
