import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { request } from "node:https";
import { join } from "node:path";
import { cleanUp, eventually, folder, freePort } from "../../support/program.js";
import { listen } from "./rest.js";

const TOKEN = "cluster-admin-token";

/**
 * A real etcd and kube-apiserver from the folder `bin`, with no nodes and no controllers. While `dropping` is set,
 * writes become dry runs, which the API server answers in full and does not store.
 */
export async function cluster(bin: string) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const dir = folder({
    "accounts.key": privateKey.export({ type: "pkcs1", format: "pem" }),
    "tokens.csv": `${TOKEN},admin,1,system:masters\n`,
  });
  function start(program: string, flags: Record<string, unknown>) {
    const args = Object.entries(flags).map(([name, value]) => `--${name}=${String(value)}`);
    const child = spawn(join(bin, program), args, { cwd: dir, stdio: "ignore" });
    cleanUp(() => child.kill("SIGKILL") && once(child, "exit"));
  }

  const [etcd, peer, port] = [
    `http://127.0.0.1:${await freePort()}`,
    `http://127.0.0.1:${await freePort()}`,
    await freePort(),
  ];
  start("etcd", {
    "data-dir": "etcd",
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  });
  start("kube-apiserver", {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "cert-dir": "certs",
    "token-auth-file": "tokens.csv",
    "service-cluster-ip-range": "10.0.0.0/24",
    "service-account-issuer": "https://127.0.0.1",
    "service-account-key-file": "accounts.key",
    "service-account-signing-key-file": "accounts.key",
    // It waits for an account that only a controller would make.
    "disable-admission-plugins": "ServiceAccount",
  });

  const state = { dropping: false };
  const url = await listen(
    createServer((incoming, outgoing) => {
      const { method } = incoming;
      const target = new URL(incoming.url!, `https://127.0.0.1:${port}`);
      const dropped = state.dropping && method !== "GET";
      if (dropped) target.searchParams.set("dryRun", "All");
      // The options in a deletion's body would override those in its query.
      const bodiless = dropped && method === "DELETE";
      const headers = {
        ...incoming.headers,
        authorization: `Bearer ${TOKEN}`,
        ...(bodiless && { "content-length": 0 }),
      };
      const sent = request(target, { method, headers, rejectUnauthorized: false }, (answer) => {
        answer.pipe(outgoing.writeHead(answer.statusCode!, answer.headers));
      }).on("error", () => outgoing.writeHead(502).end());
      if (bodiless) sent.end();
      else incoming.pipe(sent);
    }),
  );
  await eventually(async () => (await fetch(`${url}/readyz`)).ok, 120_000);

  /** The path of a kubeconfig with one context for each namespace, named after it. */
  function kubeconfig(...namespaces: string[]) {
    const config = {
      apiVersion: "v1",
      kind: "Config",
      clusters: [{ name: "test", cluster: { server: url } }],
      users: [{ name: "test", user: {} }],
      contexts: namespaces.map((name) => ({ name, context: { cluster: "test", user: "test", namespace: name } })),
      "current-context": namespaces[0],
    };
    return join(folder({ config }), "config");
  }
  return Object.assign(state, { kubeconfig });
}
