import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { freePort, PROGRAM, ROOT, scratch } from "../scripts/local.js";
import { KEYS, type Setup, UPSTREAM, writeFiles } from "./files.js";
import { Session } from "./session.js";

const START_WITHIN_MS = 120_000;

export interface Contender {
  port: number;
  session: Session;
  process: ChildProcess;
}

const NODE = process.execPath;
const inRoot = (path: string): string => join(ROOT, path);

export const startRelay = (): Promise<Contender> =>
  start("bare relay", (port) => [inRoot("bench/relay.mjs"), port, UPSTREAM]);

export const startMcpProxy = (): Promise<Contender> =>
  start("mcp-proxy", (port) => [
    inRoot("node_modules/.bin/mcp-proxy"),
    ...`--host 127.0.0.1 --port ${port} --server stream --`.split(" "),
    NODE,
    UPSTREAM,
  ]);

/** Stateful, because without that it starts the upstream anew for each request. */
export const startSupergateway = (): Promise<Contender> =>
  start("supergateway", (port) => [
    `--import=${inRoot("bench/loopback.mjs")}`,
    inRoot("node_modules/.bin/supergateway"),
    ...`--port ${port} --outputTransport streamableHttp --stateful --logLevel none --stdio`.split(" "),
    `"${NODE}" "${UPSTREAM}"`,
  ]);

/** With its defaults: an API key, the audit log, a synced store and a log line for each call. */
export const startReadback = (settings: Setup = {}): Promise<Contender> =>
  start("Readback", (port, dir) => [
    ...(process.env.BENCH_NODE_FLAGS?.split(" ") ?? []),
    process.env.BENCH_PROGRAM ?? PROGRAM,
    "serve",
    `--config=${writeFiles(dir, { ...settings, listen: `127.0.0.1:${port}` })}`,
  ]);

/** Its CPU time and peak resident memory so far. Linux only. */
export function usageOf({ process: { pid } }: Contender): { cpuMs: number; peakMb: number } {
  const [user, system] = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11) ?? [];
  const peakKb = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
  return { cpuMs: (Number(user) + Number(system)) * 10, peakMb: Number(peakKb) / 1024 };
}

export async function stop({ session, process }: Contender): Promise<void> {
  session.close();
  process.kill();
  await once(process, "exit");
}

export async function start(name: string, argsFor: (port: string, dir: string) => string[]): Promise<Contender> {
  const [port, dir] = [await freePort(), scratch()];
  const log = openSync(join(dir, "log"), "w");
  const child = spawn(NODE, argsFor(String(port), dir), { stdio: ["pipe", log, log] });
  process.on("exit", () => child.kill());
  for (
    const untilMs = Date.now() + START_WITHIN_MS;
    child.exitCode === null && Date.now() < untilMs;
    await sleep(100)
  ) {
    const session = await Session.open(port, KEYS.agent).catch(() => undefined);
    if (session) return { port, session, process: child };
  }
  throw new Error(`${name} did not start:\n${readFileSync(join(dir, "log"), "utf8")}`);
}
