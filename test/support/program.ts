import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll } from "vitest";
import { freePort, PROGRAM, ROOT } from "../../scripts/local.js";

export { freePort, PROGRAM, ROOT };

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

/** Runs when the test file ends, last in first out. */
export const cleanUp = (cleanup: () => unknown) => void cleanups.push(cleanup);

export const KEYS = {
  agent: "agent-key-0123456789abcdef0123456789",
  other: "other-agent-key-0123456789abcdef0123",
  workflow: "workflow-key-0123456789abcdef012345",
  first: "first-approver-key-0123456789abcdef",
  second: "second-approver-key-0123456789abcde",
  auditor: "auditor-key-0123456789abcdef0123456",
};

export const IDENTITIES = {
  agent: { key: KEYS.agent, roles: ["agent", "support"] },
  other: { key: KEYS.other, roles: ["agent"] },
  workflow: { key: KEYS.workflow, roles: ["orchestrator"] },
  first: { key: KEYS.first, roles: ["approver", "finance"] },
  second: { key: KEYS.second, roles: ["approver", "finance"] },
  auditor: { key: KEYS.auditor, roles: ["auditor"] },
};

/** Writes `files` into a folder; objects are written as JSON, which is also YAML. */
export function write(dir: string, files: Record<string, unknown>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    const raw = typeof content === "string" || Buffer.isBuffer(content);
    writeFileSync(join(dir, name), raw ? content : JSON.stringify(content, null, 1));
  }
}

export function folder(files: Record<string, unknown> = {}) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "readback-")));
  cleanUp(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  write(dir, files);
  return dir;
}

/** Runs the built program to its end. */
export async function readback(args: string[], options: { cwd?: string; env?: Record<string, string> } = {}) {
  const child = spawn(process.execPath, [PROGRAM, ...args], {
    cwd: options.cwd,
    env: { ...process.env, ...options.env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  cleanUp(() => child.kill("SIGKILL"));
  let [stdout, stderr] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (data) => (stdout += data));
  child.stderr.setEncoding("utf8").on("data", (data) => (stderr += data));
  const [code] = await once(child, "close");
  return { code, stdout, stderr };
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function eventually<T>(probe: () => T | Promise<T>, withinMs = 30_000): Promise<NonNullable<T>> {
  for (const until = Date.now() + withinMs; Date.now() < until; await sleep(25)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`never came true: ${probe.toString()}`);
}

/** Starts the built `readback serve` on `config`, with `files` beside it. `kill` and `start` keep the store and the port. */
export async function serve(config: object, files: Record<string, unknown> = {}, nodeFlags: string[] = [], env = {}) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const defaults = { listen: `127.0.0.1:${port}`, identities: IDENTITIES, approvals: { wait: "0s" } };
  const dir = folder({ ...files, "readback.yaml": { ...defaults, ...config } });
  let child: ReturnType<typeof spawn>;
  let log = "";

  async function start() {
    child = spawn(process.execPath, [...nodeFlags, PROGRAM, "serve"], { cwd: dir, env: { ...process.env, ...env } });
    for (const stream of [child.stdout, child.stderr]) stream?.on("data", (data) => (log += data));
    await eventually(async () => {
      if (child.exitCode !== null) throw new Error(`the proxy exited:\n${log}`);
      return (await fetch(`${url}/readyz`).catch(() => null))?.ok;
    });
  }

  async function kill(signal: NodeJS.Signals = "SIGKILL") {
    if (child.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
  }

  async function api(key: string | undefined, method: string, path: string, body?: unknown) {
    const headers = {
      ...(key && { authorization: `Bearer ${key}` }),
      ...(body !== undefined && { "content-type": "application/json" }),
    };
    const response = await fetch(url + path, {
      method,
      headers,
      ...(body !== undefined && { body: JSON.stringify(body) }),
    });
    return { status: response.status, headers: response.headers, body: await response.json().catch(() => null) };
  }

  cleanUp(kill);
  await start();
  return { url, dir, start, kill, api, log: () => log, child: () => child };
}
