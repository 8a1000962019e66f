import type { Clock } from "../base/clock.js";
import type { Peer } from "../base/mcp.js";
import type { Work } from "./call/context.js";

/** The client, with the time that it spends on a question not counted toward `work`'s deadline. */
export function offTheClock(clock: Clock, work: Work, peer: Peer): Peer {
  return {
    capabilities: peer.capabilities,
    wantsProgress: peer.wantsProgress,
    notify: (method, params) => peer.notify(method, params),
    ask(method, params) {
      const askedAt = clock.now();
      work.asking += 1;
      return peer.ask(method, params).finally(() => {
        work.asking -= 1;
        work.reading.from.untilMs += clock.now() - askedAt;
      });
    },
  };
}
