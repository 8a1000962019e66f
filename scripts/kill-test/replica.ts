import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { ReadbackClient } from "../../src/client/index.js";
import { type Identity, type Receipt, RECEIPT_KEY } from "../../src/model/receipt.js";
import type { Hold, Proxy } from "../../test/simulator/actors.js";
import type { Args } from "../../test/simulator/bank.js";
import type { Dice } from "../../test/simulator/dice.js";
import { keyOf, PEOPLE } from "../../test/simulator/terms.js";
import { PROGRAM } from "../local.js";

/** The built `readback serve`, on the files in `dir`. */
export class Replica {
  url = "";
  /** How often it has ended without being killed. */
  died = 0;
  ready = false;
  private child: ChildProcess | undefined;

  constructor(private readonly dir: string) {}

  async start(): Promise<void> {
    const child = spawn(process.execPath, [PROGRAM, "serve"], { cwd: this.dir, stdio: ["ignore", "ignore", "pipe"] });
    this.child = child;
    this.url = await new Promise((resolve, reject) => {
      let lastWords = "";
      createInterface(child.stderr).on("line", (line) => {
        const [, url] = /ready: agents connect to (\S+)\/mcp/.exec((lastWords = line)) ?? [];
        if (url) resolve(url);
      });
      child.on("close", () => {
        this.died += Number(!child.killed);
        reject(new Error(`The proxy did not start: ${lastWords}`));
      });
    });
    this.ready = true;
  }

  async kill(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    const { child } = this;
    this.ready = false;
    if (child?.exitCode === null && child.signalCode === null && child.kill(signal)) await once(child, "exit");
  }
}

/** A load balancer, which keeps a request waiting while no replica is ready. */
export function proxyOver(replicas: readonly Replica[], dice: Dice, ending: AbortSignal): Proxy {
  const url = async (): Promise<string> => {
    while (!replicas.some(({ ready }) => ready)) await sleep(20, undefined, { signal: ending });
    return dice.pick(replicas.filter(({ ready }) => ready)).url;
  };
  const as = async (by: Identity = PEOPLE[1]!): Promise<ReadbackClient> =>
    new ReadbackClient({ url: await url(), key: keyOf(by.id) });
  return {
    async call(agent, name, args, meta, signal) {
      const response = await fetch(`${await url()}/mcp`, {
        method: "POST",
        headers: {
          authorization: `Bearer ${keyOf(agent.id)}`,
          "content-type": "application/json",
          accept: "application/json, text/event-stream",
        },
        body: JSON.stringify({
          jsonrpc: "2.0",
          id: 1,
          method: "tools/call",
          params: { name, arguments: args, _meta: meta },
        }),
        signal,
      });
      const text = await response.text();
      const { result } = JSON.parse(/^data: (.+)$/m.exec(text)?.[1] ?? text) as {
        result: { _meta: Record<string, Receipt> };
      };
      return result._meta[RECEIPT_KEY]!;
    },
    async holds() {
      const { items } = await (await as()).listApprovals({ status: "pending" });
      return items.map((item) => ({ ...item, expiresAt: Date.parse(item.expires_at) }) as Hold);
    },
    decide: async (id, by, decision) => (await as(by)).decide(id, decision),
    incidents: async () => (await (await as()).listIncidents({ status: "open" })).items,
    async show(id) {
      const call = await (await as()).getCall(id);
      return { args: call.args as Args, createdAt: Date.parse(call.created_at) };
    },
    resolve: async (id, by, resolution) => (await as(by)).resolve(id, resolution),
  };
}
