import { sleep, systemClock as clock } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { loadRulebook, loadSettings } from "../config/load.js";
import type { Call } from "../model/call.js";
import { getCall } from "../store/queries.js";
import type { Inbox } from "./inbox.js";

/** A running proxy looks for approved calls four times a second. */
const PROXY_TAKES_IT_MS = 1000;
const POLL_MS = 50;

/** Sees that an approved call runs: in a proxy if one is up, else here. Returns what to tell the approver. */
export async function seeThatItRuns({ settings, store }: Inbox, id: string): Promise<string> {
  const waitUntil = async (done: (call: Call) => boolean, limitMs: number): Promise<Call | undefined> => {
    for (const untilMs = clock.now() + limitMs; clock.now() < untilMs; await sleep(clock, POLL_MS)) {
      const call = await getCall(store.db, id);
      if (call && done(call)) return call;
    }
    return undefined;
  };
  if (await waitUntil(({ state, owner }) => state !== "approved" || owner !== null, PROXY_TAKES_IT_MS))
    return "The proxy checks the call again and, if it still stands, sends it.";

  try {
    // The upstreams' variables are needed from here on.
    const whole = loadSettings(settings.file);
    const { openGuard } = await import("../guard/create.js");
    const guard = await openGuard(whole, loadRulebook(whole), { log: silentLog });
    try {
      await guard.start();
      const call = await waitUntil(
        ({ state }) => state === "answered" || state === "held" || state === "deferred",
        whole.deadlineMs,
      );
      if (call) return `No proxy was up, so the call was run here: it is ${call.outcome}. See ${id}.`;
      return "Its upstream is unavailable. The call runs when a proxy next reaches it, unless the approval has expired.";
    } finally {
      await guard.stop();
    }
  } catch (error) {
    return `No proxy is up, and the call could not be run here, so it runs when a proxy next starts. ${messageOf(error)}`;
  }
}
