import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { type Clock, sleep } from "../base/clock.js";
import { signalGroup, startWatchdog } from "../base/process-group.js";

const POSIX = process.platform !== "win32";
const MAX_OUTPUT_LENGTH = 16_384;
/** How long output may go on after the command has ended: something that it started can hold the pipes open. */
const DRAIN_MS = 250;

export type ShellResult = { code: number | null; timedOut: boolean; stdout: string; stderr: string };

export interface ShellOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  clock: Clock;
  signal: AbortSignal;
  /** Whether what the command started in the background may outlive it, as a backend that a reset starts must. */
  leaveRunning: boolean;
}

/** Runs a command in its own process group, so that its children can be killed too. Keeps the output's tail. */
export async function runShell(command: string, options: ShellOptions): Promise<ShellResult> {
  const { cwd, env, clock, signal } = options;
  signal.throwIfAborted();
  const child = spawn(command, { shell: true, cwd, env, detached: POSIX, stdio: ["ignore", "pipe", "pipe"] });
  const ran: ShellResult = { code: null, timedOut: false, stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name]
      .setEncoding("utf8")
      .on("data", (text: string) => (ran[name] = (ran[name] + text).slice(-MAX_OUTPUT_LENGTH)));
  }
  const closed = new AbortController();
  child.on("close", () => closed.abort());

  await once(child, "spawn");
  const pid = child.pid as number;
  const kill = (): void => signalGroup(pid, "SIGKILL");
  const watchdog = POSIX ? startWatchdog(pid) : undefined;
  const cancelTimeout = clock.after(options.timeoutMs, () => {
    ran.timedOut = true;
    kill();
  });
  signal.addEventListener("abort", kill);
  try {
    [ran.code] = (await once(child, "exit")) as [number | null];
  } finally {
    cancelTimeout();
    signal.removeEventListener("abort", kill);
    watchdog?.kill("SIGKILL");
  }
  if (!options.leaveRunning) kill();
  await sleep(clock, DRAIN_MS, closed.signal);
  for (const pipe of [child.stdout, child.stderr]) if (!pipe.destroyed) (pipe as Socket).unref();
  signal.throwIfAborted();
  return ran;
}
