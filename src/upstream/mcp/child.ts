import type { ChildProcessWithoutNullStreams } from "node:child_process";
import { resolve } from "node:path";
import crossSpawn from "cross-spawn";
import { signalGroup, startWatchdog } from "../../base/process-group.js";
import type { StdioUpstream } from "../../config/settings.js";
import type { ConnectionDeps } from "../deps.js";
import { within } from "../within.js";

const WINDOWS = process.platform === "win32";
const INHERITED = WINDOWS
  ? "APPDATA COMSPEC HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE"
  : "HOME LOGNAME PATH SHELL TERM USER";
/** A server is on the proxy's network, so it needs the same way out and the same private CAs. */
const PROXIES = "HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy NODE_USE_ENV_PROXY NODE_USE_SYSTEM_CA";
const CA_PATHS = "NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE CURL_CA_BUNDLE";

/** How long a server gets to leave after its input closes, and again after SIGTERM. */
const GRACE_MS = 500;

export type Program = Pick<StdioUpstream, "name" | "command" | "args" | "env" | "cwd">;

export interface Child {
  process: ChildProcessWithoutNullStreams;
  stop(): Promise<void>;
}

/** Starts a server in a process group of its own, so that whatever npx or a shell starts for it can be ended with it. */
export function startChild({ name, command, args, env, cwd }: Program, { clock, log }: ConnectionDeps): Child {
  const inherited: NodeJS.ProcessEnv = {};
  for (const variable of `${INHERITED} ${PROXIES}`.split(" ")) inherited[variable] = process.env[variable];
  for (const variable of CA_PATHS.split(" "))
    inherited[variable] = process.env[variable] && resolve(process.env[variable]);
  const options = { cwd, env: { ...inherited, ...env }, detached: !WINDOWS, windowsHide: true };
  const child = crossSpawn(command, args, options) as ChildProcessWithoutNullStreams;
  const exited = new Promise<void>((done) => child.once("exit", () => done()));
  const { pid } = child;
  if (pid === undefined) return { process: child, stop: () => Promise.resolve() };

  const watchdog = WINDOWS ? undefined : startWatchdog(pid);
  watchdog?.on("error", (error) =>
    log.warn({ upstream: name, error: error.message }, "the upstream may outlive a proxy that is killed"),
  );

  let stopping: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    child.stdin.end();
    await within(clock, GRACE_MS, exited);
    signalGroup(pid, "SIGTERM");
    await within(clock, GRACE_MS, exited);
    signalGroup(pid, "SIGKILL");
    watchdog?.kill("SIGKILL");
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
  };
  return { process: child, stop: () => (stopping ??= stop()) };
}
