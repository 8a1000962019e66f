import type { Call, EarlyResult } from "../../model/call.js";
import { asRepeat } from "../lifecycle/duplicates.js";
import { provisional } from "../lifecycle/transition.js";
import { withoutFreshRead } from "../recheck/confirm-again.js";

export type Stage =
  | { at: "unsent"; call: Call }
  /** Its hold is being written, which may go through even if the store never says so. */
  | { at: "holding"; call: Call }
  /** It has been handed to the upstream. */
  | { at: "sent"; call: Call }
  /** It waits for a stored call's answer: its own hold's, or an identical call's. */
  | { at: "waiting"; call: Call; stored: Call };

/** How far a request has come, so that it can be answered truly if it runs out of time or meets an error. */
export class Progress {
  constructor(private stage: Stage) {}

  get current(): Stage {
    return this.stage;
  }

  reach(stage: Stage): void {
    this.stage = stage;
  }

  /** `failure` is the answer if nothing can have happened. */
  answerSoFar(failure: EarlyResult): Call {
    const { stage } = this;
    const timedOut = failure.class === "timeout";
    const unknown = (): Call => provisional(stage.call, { outcome: "unknown", ...(!timedOut && { why: failure.why }) });
    switch (stage.at) {
      case "unsent":
        return provisional(stage.call, failure);
      // A person could still set it going, so it has not failed.
      case "holding":
        return unknown();
      case "sent":
        if (stage.call.effect === "read") return provisional(stage.call, failure);
        return timedOut ? stage.call : unknown();
      case "waiting":
        if (stage.stored.resultPending) return withoutFreshRead(stage.stored);
        return timedOut ? asRepeat(withoutFreshRead(stage.stored), stage.call) : unknown();
    }
  }
}
