import { type ChildProcess, spawn } from "node:child_process";

/** Its input is a pipe from this process, which the kernel closes however this process dies. */
const WATCHDOG = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"';

/** Ends the group that `pid` leads if this process dies, even by SIGKILL. Kill it once the group is gone. POSIX only. */
export function startWatchdog(pid: number): ChildProcess {
  const args = ["-c", WATCHDOG, "readback-watchdog", String(pid)];
  return spawn("/bin/sh", args, {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
    env: { PATH: process.env.PATH },
  });
}

export function signalGroup(pid: number, signal: NodeJS.Signals): void {
  try {
    if (process.platform !== "win32") process.kill(-pid, signal);
    else spawn("taskkill", ["/pid", String(pid), "/t", "/f"], { stdio: "ignore" }).on("error", () => undefined);
  } catch {
    // The group is empty already.
  }
}
