import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { beforeAll, describe, expect, it } from "vitest";
import { connect } from "../../examples/connect.mjs";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { KEYS, PROGRAM, readback, serve } from "../support/program.js";

describe("the conversation, through the built program", () => {
  let proxy: Awaited<ReturnType<typeof serve>>;
  let desk: Awaited<ReturnType<typeof startBackend>>;

  beforeAll(async () => {
    desk = await startBackend();
    const policy = {
      allow: ["desk.*"],
      rules: [
        { id: "asked", tools: ["desk.send_email"], when: '!messages.exists(m, m.text.contains("mail"))', then: "deny" },
      ],
      end_state: [{ id: "modest", require: '!messages.exists(m, m.text == "Perfect!")', message: "Do not boast." }],
    };
    proxy = await serve(
      { upstreams: { desk: { url: desk.url, adapter: "./desk.yaml" } }, policies: ["policy.yaml"] },
      { "desk.yaml": ADAPTER, "policy.yaml": policy },
    );
  });

  async function callAs(key: string, tool: string, args: Record<string, string>) {
    const tools = await connect(`${proxy.url}/mcp`, key);
    await tools.call(tool, args);
    await tools.close();
  }

  async function hook(event: object | string, ...flags: string[]) {
    const child = spawn(process.execPath, [PROGRAM, "hook", "--as", "agent", ...flags], { cwd: proxy.dir });
    child.stdin
      .on("error", () => {})
      .end(typeof event === "string" ? event : JSON.stringify({ session_id: "s", ...event }));
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { code, stdout, stderr };
  }

  it("takes messages from the orchestrator, shows them to the approver, and replays rules on them", async () => {
    const { body: run } = await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent" });
    const post = (key: string, messages: object[]) =>
      proxy.api(key, "POST", `/v1/runs/${run.id}/messages`, { messages });
    const said = [{ role: "user", text: "Please mail me." }];
    for (const key of [KEYS.agent, run.token, KEYS.first]) expect([401, 403]).toContain((await post(key, said)).status);
    for (const bad of [
      { role: "system", text: "" },
      { role: "user", text: "x".repeat(100_001) },
    ])
      expect((await post(KEYS.workflow, [...said, bad])).status).toBe(400);
    expect((await post(KEYS.workflow, said)).body).toEqual({ messages: 1 });

    await callAs(run.token, "send_email", { to: "a@example.com" });
    const [hold] = (await proxy.api(KEYS.first, "GET", "/v1/approvals")).body.items;
    expect(hold.last_said.text).toBe("Please mail me.");
    const { body: verdict } = await proxy.api(KEYS.workflow, "POST", `/v1/runs/${run.id}/check`, { reply: "Perfect!" });
    expect(verdict.findings).toMatchObject([{ kind: "held" }, { rule: "modest" }]);

    const json = async (...args: string[]) =>
      JSON.parse((await readback([...args, "--json"], { cwd: proxy.dir })).stdout);
    expect(await json("explain", hold.call)).toMatchObject({ verdict: "hold", conversation: said });
    expect(await json("backtest")).toMatchObject({ same: 1, changed: 0, undecided: 0 });
  });

  it("blocks a stop on a dropped write or an unmet end state, and never twice", async () => {
    const quiet = { code: 0, stdout: "", stderr: "" };
    desk.fail("set_status", "drop_write");
    await callAs(KEYS.agent, "set_status", { id: "17", status: "solved" });
    const { stdout } = await hook({ hook_event_name: "Stop", last_assistant_message: "Perfect!" });
    expect(JSON.parse(stdout)).toEqual({
      decision: "block",
      reason: expect.stringMatching(/desk.set_status is not confirmed[^]*Do not boast/),
    });
    expect(await hook({ hook_event_name: "Stop", stop_hook_active: true })).toEqual(quiet);
    expect(await hook({ hook_event_name: "UserPromptSubmit", prompt: "Never mind." })).toEqual(quiet);
    expect(await hook({ hook_event_name: "Stop", last_assistant_message: null })).toEqual(quiet);
  });

  it("never answers a mistake of its own with the exit code that blocks", async () => {
    expect(await hook("{")).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("not JSON") });
    expect(await hook({}, "--nonsense")).toMatchObject({ code: 1, stdout: "" });
  });
});
