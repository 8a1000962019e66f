import { join } from "node:path";
import { onTestFinished } from "vitest";
import { ReadbackClient } from "../../src/client/index.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { openGuard } from "../../src/guard/create.js";
import { startServer } from "../../src/server/app.js";
import { connectTo, receiptOf, type Result, textOf } from "../support/clients.js";
import { folder, IDENTITIES, write } from "../support/program.js";
import { ADAPTER } from "./wiki.js";

export const SECRET_KEY = "the-first-secret-key-0123456789abcdef";
export const keyOf = (name: string) => `${name}-key-0123456789abcdef0123456789`;
const PEOPLE = Object.fromEntries(["ada", "bob"].map((name) => [name, { key: keyOf(name), roles: ["agent"] }]));

export const project = (policy: object = {}) =>
  folder({ "wiki.yaml": ADAPTER, "policy.yaml": { allow: ["wiki.*"], resources: ["wiki.*"], ...policy } });

/** A proxy in this process, in front of the upstream `wiki`. Those that are given one `dir` share its SQLite store. */
export async function proxy(wiki: object, config: object = {}, dir = project()) {
  write(dir, {
    "readback.yaml": {
      listen: "127.0.0.1:0",
      secret_key: SECRET_KEY,
      identities: { ...IDENTITIES, ...PEOPLE },
      approvals: { wait: "0s" },
      policies: ["policy.yaml"],
      upstreams: { wiki: { adapter: "./wiki.yaml", ...wiki } },
      ...config,
    },
  });
  const settings = loadSettings(join(dir, "readback.yaml"));
  const lines: string[] = [];
  const keep = (...line: unknown[]) => void lines.push(JSON.stringify(line));
  const log = { debug: keep, info: keep, warn: keep, error: keep };
  const guard = await openGuard(settings, loadRulebook(settings), { log });
  const server = await startServer(guard, log, () => guard.start());
  const stop = () => Promise.all([server.close(), guard.stop()]);
  onTestFinished(() => stop().then(() => undefined));
  const { url } = server;

  async function client(key: string) {
    const mcp = await connectTo({ url: `${url}/mcp`, key }, { sdk: "v1" });
    const call = async (name: string, args = {}) => answerOf(await mcp.call(name, args));
    return { ...mcp, call, names: async () => (await mcp.tools()).map(({ name }) => name) };
  }

  const api = (key: string) => new ReadbackClient({ url, key });
  return { url, dir, guard, stop, client, api, log: () => lines.join("\n") };
}

export function answerOf(result: Result) {
  const text = textOf(result);
  return { ...receiptOf(result), text, link: /http:\S+\/connections\/\S+/.exec(text)?.[0] };
}
