import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { chownSync, copyFileSync, existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { lacks } from "./needs.js";
import { cleanUp, eventually, folder, freePort, write } from "./program.js";

const BIN = process.env.READBACK_TEST_GITEA ?? join(homedir(), ".cache/readback-ci/gitea/bin");

export const lacksGitea = () =>
  lacks(existsSync(join(BIN, "gitea")), "Gitea (set READBACK_TEST_GITEA to the folder of its program)");

export const PASSWORD = "correct-horse-battery-1";
const NOBODY = 65534;

/** Starts real Gitea on loopback, with the administrator `admin`. It is stopped when the test file ends. */
export async function startGitea(extraSettings = "") {
  const [dir, port] = [folder(), await freePort()];
  const url = `http://127.0.0.1:${port}`;
  write(dir, { "app.ini": settings(dir, port) + extraSettings });
  // A copy, because another user may not be able to reach the folder in which it is installed.
  const program = join(dir, "gitea");
  copyFileSync(join(BIN, "gitea"), program);
  const options = { cwd: dir, env: { HOME: dir, PATH: process.env.PATH, GITEA_WORK_DIR: dir }, ...unprivileged(dir) };
  const command = ["--config", join(dir, "app.ini")];
  const run = (...args: string[]) => promisify(execFile)(program, [...command, ...args], options);
  await run("migrate");
  const account = ["--username", "admin", "--password", PASSWORD, "--email", "admin@example.com"];
  const created = await run("admin", "user", "create", "--admin", "--access-token", ...account);
  const token = /\b[0-9a-f]{40}\b/.exec(created.stdout)![0];

  const child = spawn(program, [...command, "web"], options);
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (log += data));
  cleanUp(async () => child.exitCode === null && child.kill("SIGKILL") && (await once(child, "exit")));
  await eventually(async () => {
    if (child.exitCode !== null) throw new Error(`Gitea exited:\n${log}`);
    return (await fetch(`${url}/api/healthz`).catch(() => null))?.ok;
  }, 120_000);

  /** Asks Gitea directly, as the administrator by default. It throws on any failure but a GET's 404, which gives null. */
  async function api(method: string, path: string, body?: unknown, authorization = `token ${token}`) {
    const response = await fetch(`${url}/api/v1${path}`, {
      method,
      headers: { authorization, "content-type": "application/json" },
      ...(body !== undefined && { body: JSON.stringify(body) }),
    });
    const text = await response.text();
    if (method === "GET" && response.status === 404) return null;
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text === "" ? {} : JSON.parse(text);
  }

  /** Adds an ordinary user, and returns a token of theirs. */
  async function addUser(username: string): Promise<string> {
    const email = `${username}@example.com`;
    await api("POST", "/admin/users", { username, email, password: PASSWORD, must_change_password: false });
    const basic = `Basic ${btoa(`${username}:${PASSWORD}`)}`;
    return (await api("POST", `/users/${username}/tokens`, { name: "test", scopes: ["all"] }, basic)).sha1;
  }

  const specification = async () => (await fetch(`${url}/swagger.v1.json`)).text();
  return { url, apiUrl: `${url}/api/v1`, token, api, addUser, specification };
}

export type Gitea = Awaited<ReturnType<typeof startGitea>>;

/** Gitea refuses to run as root. */
function unprivileged(dir: string) {
  if (process.getuid?.() !== 0) return {};
  for (const path of [dir, join(dir, "app.ini")]) chownSync(path, NOBODY, NOBODY);
  return { uid: NOBODY, gid: NOBODY };
}

const settings = (dir: string, port: number) => `
RUN_MODE = prod
WORK_PATH = ${dir}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${port}
ROOT_URL = http://127.0.0.1:${port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
PATH = ${dir}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 10000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
`;
