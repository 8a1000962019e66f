import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { silentLog } from "../base/log.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { openGuard } from "../guard/create.js";
import type { Guard } from "../guard/guard.js";
import { startServer } from "../server/app.js";
import { Agent } from "./agent.js";
import { type Backend, HELPDESK, openBackend } from "./backend.js";

/** How long the proxy waits for the reply that never comes. */
const BILLING_TIMEOUT_MS = 1500;

export type Side = { agent: Agent; backend: Backend };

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
    const requestInit = { headers: { authorization: `Bearer ${keys.BOT_KEY}` } };
    await guarded.agent.connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit }));
    await use({ direct, guarded, guard, url: server.url, approver: { id: "oncall", key: keys.ONCALL_KEY } });
  } finally {
    for (const step of undo.reverse()) await step();
  }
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
