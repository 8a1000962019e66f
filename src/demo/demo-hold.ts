import { sleep, systemClock } from "../base/clock.js";
import { Sessions } from "../console/access/sessions.js";
import { pathTo, withQuery } from "../console/links.js";
import { getCall } from "../store/queries.js";
import type { DemoEnvironment } from "./environment.js";
import type { Printer } from "./printer.js";
import { refundsOn } from "./scenes.js";

const REFUND = { order_id: "ORD-1042", amount: 149, reason: "Fifteen days late" };
const POLL_MS = 250;

/** Leaves a hold for the user to decide, and prints the link to it. Returns the id of its call. */
export async function createDemoHold(
  { guard, guarded, url, approver }: DemoEnvironment,
  printer: Printer,
): Promise<string> {
  const { paint } = printer;
  await guarded.agent.call("get_order", { order_id: REFUND.order_id });
  const held = await guarded.agent.call("refund", REFUND);
  const { id, approval } = held.receipt ?? {};
  const who = guard.settings.identities.get(approver.id);
  if (!id || !approval || !who) throw new Error(`The last refund was not held: ${held.text}`);
  const token = await new Sessions(guard).invite(who);

  printer.say(paint("bold", `\nYour turn: a refund of $${REFUND.amount} is waiting for you in the console.`));
  printer.say(paint("cyan", `\n${url}/${withQuery("sign-in/link", { token, next: pathTo("approvals", approval) })}\n`));
  return id;
}

/** Prints that call's outcome, and keeps running until interrupted. */
export async function watchUntilInterrupted(
  environment: DemoEnvironment,
  id: string,
  printer: Printer,
  signal: AbortSignal,
): Promise<void> {
  const { guard, guarded, approver } = environment;
  printer.say("The link works once, for ten minutes. After that, sign in with this key,");
  printer.say(`which ends with the demo: ${approver.key}`);
  printer.say(printer.paint("dim", "Press Ctrl-C to stop.\n"));

  while (!signal.aborted && (await getCall(guard.store.db, id))?.state !== "answered")
    await sleep(systemClock, POLL_MS, signal);
  if (signal.aborted) return;
  const answer = await guarded.agent.call("refund", REFUND);
  printer.call("refund", { order_id: REFUND.order_id, amount: REFUND.amount }, answer);
  const { text, count } = refundsOn(guarded.backend, REFUND.order_id);
  printer.observe(text, count === (answer.isError ? 0 : 1));
  while (!signal.aborted) await sleep(systemClock, 60_000, signal);
}
