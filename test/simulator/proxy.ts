import type { Guard } from "../../src/guard/guard.js";
import { callsDigest } from "../../src/guard/incidents/resolve.js";
import { type Receipt, RECEIPT_KEY } from "../../src/model/receipt.js";
import { getCall, listApprovals, listIncidents } from "../../src/store/queries.js";
import type { Proxy } from "./actors.js";
import type { Args, Tool } from "./bank.js";
import type { Dice } from "./dice.js";
import type { Machine } from "./machine.js";
import { ORCHESTRATOR } from "./terms.js";

/** A call as the process that served it saw it, which is all that the proxy can know of what its agent heard. */
export interface Exchange {
  agent: string;
  tool: Tool;
  args: Args;
  arrivedAt: number;
  hungUpAt?: number;
  /** None if the process died first. `connected`: the agent was still listening. */
  reply?: { at: number; receipt: Receipt; connected: boolean };
}

/** A load balancer that picks any process, live or not, and notes each call in `wire`. */
export function proxyOver(machines: readonly Machine[], dice: Dice, wire: Exchange[]): Required<Proxy> {
  const reach = <T>(act: (guard: Guard) => Promise<T>): Promise<T> => dice.pick(machines).serve(act);
  return {
    call: (agent, tool, args, meta, signal, token) =>
      reach(async (guard) => {
        const caller = token === undefined ? { agent } : await guard.callerForToken(token);
        if (!caller) throw new Error("the run's token no longer works");
        const exchange: Exchange = { agent: agent.id, tool, args, arrivedAt: guard.clock.now() };
        wire.push(exchange);
        signal.addEventListener("abort", () => (exchange.hungUpAt = guard.clock.now()));
        const receipt = (await guard.call({ caller, name: tool, args, meta, signal }))._meta?.[RECEIPT_KEY] as Receipt;
        exchange.reply = { at: guard.clock.now(), receipt, connected: !signal.aborted };
        return receipt;
      }),
    holds: () => reach(async ({ store }) => (await listApprovals(store.db, { status: "pending" })).items),
    decide: (id, by, decision) => reach((guard) => guard.decide(id, by, decision)),
    incidents: () => reach(async ({ store }) => (await listIncidents(store.db, { status: "open" })).items),
    show: (id) =>
      reach(async ({ store }) => (await getCall(store.db, id)) as unknown as { args: Args; createdAt: number }),
    resolve: (id, by, resolution, calls) =>
      reach((guard) => guard.resolve(id, by, resolution, undefined, callsDigest({ calls }))),
    runs: {
      open: (terms) => reach((guard) => guard.openRun(terms, ORCHESTRATOR)),
      finish: (id) => reach((guard) => guard.finishRun(id)),
    },
  };
}
