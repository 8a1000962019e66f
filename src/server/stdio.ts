import type { Readable, Writable } from "node:stream";
import type { Json, JsonObject } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { Guard } from "../guard/guard.js";
import type { Caller } from "../guard/request.js";
import { lineSplitter } from "../mcp/lines.js";
import { within } from "../upstream/within.js";
import { Endpoint } from "./mcp/endpoint.js";
import { readIncoming, tooLarge, rejectUnparsed } from "./mcp/incoming.js";
import type { Message } from "./mcp/rpc.js";
import { mayDrop, type Outlet, Session } from "./mcp/session.js";

const LAST_READS_MS = 1500;

export interface StdioServer {
  /** Resolves when the client has gone. Its running calls count as cancelled. */
  ended: Promise<void>;
  /** Takes no more messages, and resolves once those that are running have been answered. */
  close(): Promise<void>;
}

/** Serves one client, a message to a line. */
export function serveStdio(guard: Guard, log: Log, caller: Caller, input: Readable, output: Writable): StdioServer {
  const { bounds } = guard.settings;
  const endpoint = new Endpoint(guard, log);
  const session = new Session();
  const running = new Map<Promise<void>, Message[]>();
  const write = (message: Json): void => {
    if (output.writable) output.write(`${JSON.stringify(message)}\n`);
  };
  const outlet: Outlet = {
    send(message) {
      if (!output.writable || mayDrop(message, output)) return false;
      write(message);
      return true;
    },
  };

  const receive = lineSplitter(bounds.messageBytes, (line, whole) => {
    if (whole && line.trim() === "") return;
    const incoming = whole ? readIncoming(line, bounds) : rejectUnparsed(line, tooLarge(bounds.messageBytes));
    // A modern client never says this, and hears only what it listens for.
    const initialized = "method" in incoming && incoming.method === "notifications/initialized";
    if (initialized && !session.listener) {
      session.stream = outlet;
      endpoint.open(session, caller);
    }
    const answered = endpoint
      .receive(incoming, { caller, session, outlet, source: () => ({ transport: "stdio" }) })
      .then((reply) => {
        running.delete(answered);
        if (reply) write(reply.body);
      });
    running.set(answered, [incoming].flat());
  });

  const gone = new Promise((resolve) => {
    input.on("data", receive).on("error", resolve).on("close", resolve);
    // The last line may lack its line break.
    input.on("end", () => resolve(receive(Buffer.from("\n"))));
    output.on("error", resolve);
  });

  const mayWrite = ({ name }: JsonObject): boolean => {
    const entries = typeof name === "string" ? guard.access(caller).tool(name)?.entries : undefined;
    return entries !== undefined && (entries.length === 0 || entries.some(({ effect }) => effect !== "read"));
  };

  /** A pipe of requests ends its input and still reads the answers. But the client may be gone, so no write starts. */
  async function end(): Promise<void> {
    for (const message of [...running.values()].flat()) {
      if (message.kind === "request" && message.method === "tools/call" && mayWrite(message.params))
        session.cancel(message.id);
    }
    await within(guard.clock, LAST_READS_MS, Promise.all(running.keys()));
    endpoint.end(session);
  }

  return {
    ended: gone.then(end),
    async close() {
      input.off("data", receive).pause();
      endpoint.close();
      await Promise.all(running.keys());
      await new Promise((resolve) => output.write("", resolve));
    },
  };
}
