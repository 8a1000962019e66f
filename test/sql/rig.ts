import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { overHttp, receiptOf, textOf } from "../support/clients.js";
import { freshDatabase, query } from "../support/postgres.js";
import { cleanUp, eventually, KEYS, serve } from "../support/program.js";

type Trap = { at: RegExp; act: (forward: () => void, hangUp: () => void, dropClient: () => void) => unknown };

/** A relay to the database that can do something once, when the proxy sends a message that matches. */
export async function relayTo(url: string) {
  const target = new URL(url);
  const sockets = new Set<Socket>();
  let trap: Trap | undefined;
  const server = createServer({ noDelay: true }, (client) => {
    const database = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    let trapped = false;
    for (const socket of [client, database]) sockets.add(socket.on("error", () => undefined));
    database.on("data", (data) => trapped || client.write(data)).on("close", () => client.destroy());
    client.on("close", () => trapped || database.end());
    client.on("data", (data) => {
      if (!trap?.at.test(data.toString("latin1"))) return void database.write(data);
      const { act } = trap;
      [trap, trapped] = [undefined, true];
      act(
        () => database.write(data),
        () => (client.destroy(), database.end()),
        () => client.destroy(),
      );
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => (server.close(), sockets.forEach((socket) => socket.destroy())));
  const relayed = new URL(url);
  relayed.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url: relayed.href, once: (at: RegExp, act: Trap["act"]) => void (trap = { at, act }) };
}

/** The built proxy in front of a new database, `shop`. */
export async function shop(
  schema: string,
  policy: object = {},
  upstream: object = {},
  { config = {}, role = "" } = {},
) {
  const url = await freshDatabase();
  await query(url, schema);
  const relay = await relayTo(url);
  const proxy = await serve(
    {
      upstreams: { shop: { sql: relay.url + (role && `?options=-crole%3D${role}`), tools: true, ...upstream } },
      policies: ["policy.yaml"],
      ...config,
    },
    { "policy.yaml": { allow: ["shop.*"], ...policy } },
  );
  let agent = await overHttp(proxy);

  async function call(tool: string, sql: string, params?: unknown[], client = agent) {
    const result = await client.call(tool, { sql, ...(params && { params }) });
    return { ...receiptOf(result), text: textOf(result), data: result.structuredContent as { rows: object[] } };
  }
  const get = async (path: string) => (await proxy.api(KEYS.first, "GET", `/v1/${path}`)).body;

  return {
    url,
    relay,
    proxy,
    get,
    call,
    agent: () => agent,
    sql: (text: string) => query(url, text),
    query: (sql: string, params?: unknown[]) => call("query", sql, params),
    execute: (sql: string, params?: unknown[]) => call("execute", sql, params),
    /** Approves a hold, and gives its call once that has ended. */
    async approve({ id, approval }: { id: string; approval?: string }) {
      await proxy.api(KEYS.first, "POST", `/v1/approvals/${approval}/decision`, { decision: "approve" });
      return eventually(async () => {
        const stored = await get(`calls/${id}`);
        return !stored.running && stored.outcome !== "held" && stored;
      });
    },
    async restart() {
      await proxy.start();
      agent = await overHttp(proxy);
    },
  };
}

export type Shop = Awaited<ReturnType<typeof shop>>;
