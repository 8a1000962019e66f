import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startControlPlane } from "./control-plane.mjs";

const PROGRAM = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
const CONFIG = fileURLToPath(new URL("readback.yaml", import.meta.url));

const keys = {
  PLANE_READ_TOKEN: randomUUID(),
  PLANE_WRITE_TOKEN: randomUUID(),
  BOT_KEY: randomUUID(),
  PLAYBOOK_KEY: randomUUID(),
  SOC_LEAD_KEY: randomUUID(),
  ONCALL_KEY: randomUUID(),
};

/**
 * Starts the control plane and `readback serve` with new keys and a scratch store, and clears them away afterwards.
 * @param {(services: { url: string, planeUrl: string, keys: typeof keys }) => Promise<void>} use
 */
export async function withServices(use) {
  const plane = await startControlPlane({ read: keys.PLANE_READ_TOKEN, write: keys.PLANE_WRITE_TOKEN });
  const scratch = mkdtempSync(join(tmpdir(), "readback-incident-"));
  const port = await freePort();
  const env = {
    ...process.env,
    ...keys,
    PLANE_URL: plane.url,
    PORT: `${port}`,
    READBACK_STORE: join(scratch, "readback.db"),
  };
  const proxy = spawn(process.execPath, [PROGRAM, "serve", "--config", CONFIG], { env });
  const exited = once(proxy, "close");
  let log = "";
  for (const stream of [proxy.stdout, proxy.stderr]) stream.on("data", (data) => (log += data));
  process.on("exit", () => {
    proxy.kill();
    rmSync(scratch, { recursive: true, force: true });
  });
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));

  try {
    const url = `http://127.0.0.1:${port}`;
    const until = Date.now() + 60_000;
    while (!(await fetch(`${url}/readyz`).catch(() => undefined))?.ok) {
      if (proxy.exitCode !== null || Date.now() > until) throw new Error(`The proxy did not start.\n${log}`);
      await sleep(50);
    }
    await use({ url, planeUrl: plane.url, keys });
  } finally {
    proxy.kill();
    await exited;
    await plane.close();
  }
}

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return port;
}
