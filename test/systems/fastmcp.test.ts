import { existsSync, readFileSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { expect, it } from "vitest";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacks } from "../support/needs.js";
import { folder, KEYS, readback, serve, write } from "../support/program.js";

const PYTHON = process.env.READBACK_TEST_FASTMCP ?? join(homedir(), ".cache/readback-ci/fastmcp/bin/python");

it.skipIf(lacks(existsSync(PYTHON), "fastmcp (set READBACK_TEST_FASTMCP to a Python that has it)"))(
  "an unedited draft for a FastMCP server verifies honest writes and catches dropped ones",
  async () => {
    const cwd = folder();
    const args = [join(import.meta.dirname, "fastmcp-desk.py"), join(cwd, "drops")];
    const server = { command: PYTHON, args, env: { FASTMCP_CHECK_FOR_UPDATES: "off" } };
    write(cwd, { "mcp.json": { mcpServers: { desk: server } } });
    expect((await readback(["init"], { cwd })).stdout).toContain("writes 3, read back 3");
    const copy = (path: string) => readFileSync(join(cwd, path), "utf8");
    const proxy = await serve(
      { upstreams: { desk: { ...server, timeout: "2m", adapter: "desk.yaml" } }, policies: "policy.yaml" },
      { "desk.yaml": copy("adapters/desk.yaml"), "policy.yaml": copy("policies/starter.yaml") },
    );
    const send = async (name: string, values: Record<string, unknown>) => {
      const run = await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent", isolated: true });
      return receiptOf(await (await overHttp(proxy, run.body.token)).call(name, values));
    };

    for (const [name, values] of [
      ["create_ticket", { title: "Second" }],
      ["update_ticket", { id: 1, title: "Changed", tags: ["vip"] }],
      ["add_note", { ticket_id: 1, text: "Called back" }],
    ] as const) {
      write(cwd, { drops: "" });
      expect((await send(name, values)).outcome, name).toBe("mismatch");
      rmSync(join(cwd, "drops"));
      expect((await send(name, values)).outcome, name).toBe("verified");
    }
    expect(await send("update_ticket", { id: 1, color: "#00aabb" })).toMatchObject({
      outcome: "unverified",
      why: expect.stringContaining("tidied"),
      findings: [{ path: "color", actual: "00aabb" }],
    });
  },
);
