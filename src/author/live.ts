import { existsSync } from "node:fs";
import { systemClock } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import { systemRandom } from "../base/random.js";
import { desktopAgent } from "../config/agents.js";
import type { Settings, UpstreamSettings } from "../config/settings.js";
import { NO_USER } from "../upstream/attempt.js";
import { connect } from "../upstream/connect.js";
import type { Connection } from "../upstream/connection.js";
import { intercept } from "../upstream/intercept.js";
import { isPerUser } from "../upstream/users/grant.js";

/** A proxy lets a slow upstream join later. A command has no later, and `npx` may have to download the server. */
const START_WAIT_MS = 25_000;

type Use<T> = (connections: ReadonlyMap<string, Connection>) => T | Promise<T>;

/**
 * Tries each upstream once and closes them all afterwards. One that did not start says why in its `health()`.
 * One with `user_auth` is reached as `user`, by default the desktop's. If they are not connected, it can only list tools.
 */
export async function withConnections<T>(
  settings: Settings,
  use: Use<T>,
  wanted: (upstream: UpstreamSettings) => boolean = () => true,
  user?: string,
): Promise<T> {
  const { bounds, secrets, upstreams, store, secretKey } = settings;
  const deps = { clock: systemClock, random: systemRandom, log: silentLog, bounds, secrets };
  const shared = await Promise.all([...upstreams.values()].filter(wanted).map((each) => connect(each, deps)));
  const perUser = shared.filter(({ name }) => isPerUser(upstreams.get(name)));
  const refuse = async () => NO_USER;
  const connections = new Map(
    shared.map((each) => [each.name, perUser.includes(each) ? intercept(each, { call: refuse, read: refuse }) : each]),
  );
  const hasStore = store.kind === "sqlite" ? existsSync(store.path) : user !== undefined;
  if (perUser.length === 0 || !hasStore || secretKey === undefined) return startAndUse(connections, use);

  const who = { id: user ?? desktopAgent(settings).id };
  const apis = perUser.filter(({ kind }) => kind !== "mcp");
  return (await import("./with-users.js")).withUsers(
    settings,
    async (users) => {
      for (const { name } of perUser) {
        const own = !(await users.ready(name, who.id)) && users.get(name, who);
        if (own) connections.set(name, own.connection);
      }
      return startAndUse(connections, use);
    },
    apis,
  );
}

async function startAndUse<T>(connections: ReadonlyMap<string, Connection>, use: Use<T>): Promise<T> {
  try {
    await Promise.all([...connections.values()].map((connection) => connection.start(START_WAIT_MS)));
    return await use(connections);
  } finally {
    await Promise.all([...connections.values()].map((connection) => connection.close()));
  }
}

/** What to do about a server that would not list its tools to a command. */
export function connectAdvice(upstream: string): string {
  return `run \`readback connect ${upstream}\`, or name a user who has connected with --as`;
}
