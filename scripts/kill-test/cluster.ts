import { execFile } from "node:child_process";
import { chmodSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, scratch } from "../local.js";

const DEBIAN = "/usr/lib/postgresql";

export interface Cluster {
  url: string;
  /** With no shutdown, so that it has to recover from its log. */
  restart(): Promise<void>;
  stop(): Promise<void>;
}

/** A PostgreSQL server of this script's own, from the programs on PATH or in Debian's place for them. */
export async function startCluster(): Promise<Cluster> {
  const version = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort().at(-1) : undefined;
  const dir = scratch();
  const asRoot = process.getuid?.() === 0;
  // PostgreSQL refuses to run as root.
  if (asRoot) chmodSync(dir, 0o1777);
  const run = async (name: string, ...args: string[]): Promise<void> => {
    const command = [version ? join(DEBIAN, version, "bin", name) : name, "-D", join(dir, "data"), ...args];
    const [program = "", ...rest] = asRoot ? ["runuser", "-u", "postgres", "--", ...command] : command;
    await promisify(execFile)(program, rest, { cwd: dir });
  };
  const port = await freePort();
  const options = ["-l", join(dir, "log"), "-o", `-p ${port} -c listen_addresses=127.0.0.1 -k ${dir}`];
  await run("initdb", "-U", "postgres", "-A", "trust");
  await run("pg_ctl", ...options, "start");
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    restart: () => run("pg_ctl", ...options, "-m", "immediate", "restart"),
    stop: () => run("pg_ctl", "-m", "immediate", "stop"),
  };
}
