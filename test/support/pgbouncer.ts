import { spawn } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { PGBOUNCER } from "./needs.js";
import { query } from "./postgres.js";
import { cleanUp, eventually, folder, freePort } from "./program.js";

/** The same database through PgBouncer in transaction mode, with far fewer connections than its clients have. */
export async function behindPgbouncer(databaseUrl: string) {
  const url = new URL(databaseUrl);
  const port = await freePort();
  const login = `user=${url.username}${url.password && ` password=${url.password}`}`;
  const dir = folder({
    "pgbouncer.ini": `[databases]
* = host=${url.hostname} port=${url.port || 5432} ${login}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 4
`,
  });
  chmodSync(dir, 0o755);
  // It refuses to run as root.
  const user = process.getuid?.() === 0 ? ["--user=nobody"] : [];
  const child = spawn(PGBOUNCER!, [...user, join(dir, "pgbouncer.ini")], { stdio: "ignore" });
  cleanUp(() => child.kill());
  url.host = `127.0.0.1:${port}`;
  await eventually(() => query(url.href, "select 1").catch(() => undefined));
  return url.href;
}
