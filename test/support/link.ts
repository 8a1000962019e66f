import { once } from "node:events";
import { type AddressInfo, connect, createServer } from "node:net";

/** What a proxy asks at intervals, whether or not it has calls: is anything due, locked or unchained? */
const POLL = /select [^\0]*("due_at" <=|distinct "call"|"seq" from "audit_pending" order by "seq" limit)/;

export interface Link {
  url: string;
  delayMs: number;
  /** How often a client has spoken after the server had, polls aside. */
  roundTrips: number;
}

/** The same PostgreSQL behind a relay that delays each request. */
export async function linkTo(postgresUrl: string): Promise<Link> {
  const url = new URL(postgresUrl);
  const server = { host: url.hostname, port: Number(url.port), noDelay: true };
  const link = { url: "", delayMs: 0, roundTrips: 0 };
  const relay = createServer({ noDelay: true }, (near) => {
    const far = connect(server);
    let answered = true;
    near.on("data", (data) => {
      const text = data.toString("latin1", 0, 400);
      if (answered && (text.includes("begin") || !POLL.test(text))) link.roundTrips++;
      answered = false;
      setTimeout(() => far.write(data), link.delayMs);
    });
    far.on("data", () => (answered = true)).pipe(near);
    near.on("error", () => undefined).on("close", () => far.destroy());
    far.on("error", () => undefined).on("close", () => near.destroy());
  });
  await once(relay.listen(0, "127.0.0.1").unref(), "listening");
  url.port = String((relay.address() as AddressInfo).port);
  return Object.assign(link, { url: url.href });
}
