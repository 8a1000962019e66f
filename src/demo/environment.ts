import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { silentLog } from "../base/log.js";
import { ReadbackClient, type RunTerms, type Verdict } from "../client/index.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { openGuard } from "../guard/create.js";
import type { Guard } from "../guard/guard.js";
import { startServer } from "../server/app.js";
import { Agent, type CallTool } from "./agent.js";
import { type Backend, HELPDESK, openBackend } from "./backend.js";

/** How long the proxy waits for the reply that never comes. */
const BILLING_TIMEOUT_MS = 1500;

type InRun = (terms: Omit<RunTerms, "agent">, work: (call: CallTool) => Promise<unknown>) => Promise<Verdict>;

export type Side = { agent: Agent; backend: Backend; inRun?: InRun };

/** Two copies of the help desk: one that an agent uses directly, and one behind the proxy. */
export interface DemoEnvironment {
  direct: Side;
  guarded: Side;
  guard: Guard;
  url: string;
  approver: { id: string; key: string };
}

/** Starts both help desks in a temporary folder, and cleans up however `use` ends. */
export async function withDemoEnvironment(use: (environment: DemoEnvironment) => Promise<void>): Promise<void> {
  const dir = mkdtempSync(join(tmpdir(), "readback-demo-"));
  const undo: (() => unknown)[] = [() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 })];
  try {
    const direct = { agent: new Agent(), backend: await openBackend(join(dir, "direct.db")) };
    const guarded = { agent: new Agent(), backend: await openBackend(join(dir, "guarded.db")) };
    const keys = { BOT_KEY: newKey(), WORKFLOW_KEY: newKey(), ONCALL_KEY: newKey(), CONTROLLER_KEY: newKey() };
    const settings = demoSettings({
      ...keys,
      HELPDESK_DB: guarded.backend.file,
      READBACK_STORE: join(dir, "readback.db"),
    });

    const guard = await openGuard(settings, loadRulebook(settings), { log: silentLog });
    undo.push(() => Promise.all([guard.stop(), direct.agent.close()]));
    const servers = ["desk", "billing"].map((name) => {
      const args = [join(HELPDESK, "server.mjs"), name];
      return new StdioClientTransport({ command: process.execPath, args, env: { HELPDESK_DB: direct.backend.file } });
    });
    await Promise.all([guard.start(), ...servers.map((server) => direct.agent.connect(server))]);

    const server = await startServer(guard, silentLog);
    undo.push(
      () => server.close(),
      () => guarded.agent.close(),
    );
    await guarded.agent.connect(transportTo(server.url, keys.BOT_KEY));
    await use({
      direct,
      guarded: { ...guarded, inRun: runsAt(server.url, keys.WORKFLOW_KEY) },
      guard,
      url: server.url,
      approver: { id: "oncall", key: keys.ONCALL_KEY },
    });
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

function transportTo(url: string, key: string): StreamableHTTPClientTransport {
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  return new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit });
}

/** What an orchestrator does: it opens a run, gives an agent its token, and finishes it. */
function runsAt(url: string, key: string): InRun {
  return async (terms, work) => {
    const [orchestrator, agent] = [new ReadbackClient({ url, key }), new Agent()];
    const run = await orchestrator.openRun({ agent: "support-bot", ...terms });
    try {
      await agent.connect(transportTo(url, run.token));
      await work(agent.call);
    } finally {
      await agent.close();
    }
    return orchestrator.finishRun(run.id);
  };
}

const newKey = (): string => randomBytes(24).toString("base64url");

/** The example's own files, on a free port and with less waiting. */
function demoSettings(env: Record<string, string>): Settings {
  const settings = loadSettings(join(HELPDESK, "readback.yaml"), env);
  const upstreams = new Map(settings.upstreams);
  const billing = upstreams.get("billing");
  if (billing) upstreams.set("billing", { ...billing, timeoutMs: BILLING_TIMEOUT_MS });
  return {
    ...settings,
    upstreams,
    listen: { host: "127.0.0.1", port: 0 },
    approvals: { ...settings.approvals, waitMs: 0 },
  };
}
