import { systemClock } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import { systemRandom } from "../base/random.js";
import type { Settings, UpstreamSettings } from "../config/settings.js";
import { connect } from "../upstream/connect.js";
import type { Connection } from "../upstream/connection.js";

/** Tries each upstream once and closes them all afterwards. One that did not start says why in its `health()`. */
export async function withConnections<T>(
  { bounds, secrets, upstreams }: Settings,
  use: (connections: ReadonlyMap<string, Connection>) => T | Promise<T>,
  wanted: (upstream: UpstreamSettings) => boolean = () => true,
): Promise<T> {
  const deps = { clock: systemClock, random: systemRandom, log: silentLog, bounds, secrets };
  const connections = await Promise.all([...upstreams.values()].filter(wanted).map((each) => connect(each, deps)));
  try {
    await Promise.all(connections.map((connection) => connection.start()));
    return await use(new Map(connections.map((connection) => [connection.name, connection])));
  } finally {
    await Promise.all(connections.map((connection) => connection.close()));
  }
}
