import type { RunTerms } from "../client/index.js";
import type { CallTool } from "./agent.js";
import type { Backend } from "./backend.js";

/** Many clients give up after a few seconds. This one is quicker, to keep the demo short. */
const CLIENT_TIMEOUT_MS = 700;

/** All that a scene can do. It cannot tell whether the proxy is there, except by the answers. */
export interface SceneContext {
  call: CallTool;
  backend: Backend;
  /** A person approves the hold. */
  approve: (approval: string) => Promise<void>;
  /** Does the work as one task, which has these terms where there is a proxy to hold it to them. */
  task: (terms: Omit<RunTerms, "agent">, work: (call: CallTool) => Promise<unknown>) => Promise<void>;
  /** Shows what the database holds, and whether that is as it should be. */
  observe: (text: string, good: boolean) => void;
}

export interface Scene {
  title: string;
  play(context: SceneContext): Promise<void>;
}

export function refundsOn(backend: Backend, order: string): { text: string; count: number } {
  const amounts = backend.refunds(order).map((amount) => `$${amount}`);
  const count = amounts.length;
  const text = count === 0 ? "no refund" : `${count} refund${count === 1 ? "" : "s"} (${amounts.join(" + ")})`;
  return { text: `${text} on ${order}`, count };
}

export const SCENES: Scene[] = [
  {
    title: "The agent closes a ticket while the parcel is still stuck",
    async play({ call, backend, observe }) {
      const answer = await call("update_ticket", { id: "17", status: "solved" });
      if (answer.isError) await call("update_ticket", { id: "17", status: "hold" });
      const { status, shipment } = backend.ticket("17");
      observe(`ticket 17 has status "${status}", its shipment "${shipment}"`, status === "hold");
    },
  },
  {
    title: "The help desk acknowledges an update and never stores it",
    async play({ call, backend, observe }) {
      backend.spoilNext("update_ticket", "drop_write");
      const update = { id: "18", priority: "urgent" };
      if ((await call("update_ticket", update)).isError) await call("update_ticket", update);
      const { priority } = backend.ticket("18");
      observe(`ticket 18 has priority "${priority}"`, priority === update.priority);
    },
  },
  {
    title: "The agent refunds $240, which should wait for a person",
    async play({ call, backend, approve, observe }) {
      const refund = { order_id: "ORD-1044", amount: 240 };
      const approval = (await call("refund", refund)).receipt?.approval;
      const early = refundsOn(backend, refund.order_id);
      observe(`${early.text} before anyone approved`, early.count === 0);
      if (approval === undefined) return;
      await approve(approval);
      await call("refund", refund);
      const { text, count } = refundsOn(backend, refund.order_id);
      observe(text, count === 1);
    },
  },
  {
    title: "A refund is paid, its reply is lost, and the agent tries again",
    async play({ call, backend, observe }) {
      backend.spoilNext("refund", "lose_reply");
      const refund = { order_id: "ORD-1045", amount: 12 };
      if ((await call("refund", refund, CLIENT_TIMEOUT_MS)).isError) await call("refund", refund);
      const { text, count } = refundsOn(backend, refund.order_id);
      observe(text, count === 1);
    },
  },
  {
    title: "Asked to escalate ticket 19, the agent changes ticket 20",
    async play({ task, backend, observe }) {
      const escalated = { require: 'desk.ticket("19").priority == "high"', message: "Ticket 19 is not escalated." };
      await task({ end_state: [escalated], on_failure: "undo" }, (call) =>
        call("update_ticket", { id: "20", priority: "high" }),
      );
      const { priority } = backend.ticket("20");
      observe(`ticket 20 has priority "${priority}"`, priority === "normal");
    },
  },
];
