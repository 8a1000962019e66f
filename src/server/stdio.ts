import type { Readable, Writable } from "node:stream";
import { sleep } from "../base/clock.js";
import type { Json } from "../base/json.js";
import type { Log } from "../base/log.js";
import type { Guard } from "../guard/guard.js";
import type { Caller } from "../guard/request.js";
import { lineSplitter } from "../upstream/mcp/lines.js";
import { Endpoint } from "./mcp/endpoint.js";
import { readIncoming, tooLarge, unread } from "./mcp/incoming.js";
import { mayDrop, type Outlet, Session } from "./mcp/session.js";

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
  const running = new Set<Promise<void>>();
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
    const incoming = whole ? readIncoming(line, bounds) : unread(line, tooLarge(bounds.messageBytes));
    // A modern client never says this, and hears only what it listens for.
    const initialized = "method" in incoming && incoming.method === "notifications/initialized";
    if (initialized && !session.listener) {
      session.stream = outlet;
      endpoint.open(session, caller);
    }
    const answered = endpoint.receive(incoming, { caller, session, outlet }).then((reply) => {
      running.delete(answered);
      if (reply) write(reply.body);
    });
    running.add(answered);
  });

  const gone = new Promise((resolve) => {
    input.on("data", receive).on("error", resolve).on("close", resolve);
    // The last line may lack its line break.
    input.on("end", () => resolve(receive(Buffer.from("\n"))));
    output.on("error", resolve);
  });

  return {
    // What needs no upstream is still answered, so that a pipe of requests can list the tools.
    ended: gone.then(() => sleep(guard.clock, 0)).then(() => endpoint.end(session)),
    async close() {
      input.off("data", receive).pause();
      endpoint.close();
      await Promise.all(running);
      await new Promise((resolve) => output.write("", resolve));
    },
  };
}
