import { instant } from "../../base/clock.js";
import { CallFilter } from "../../client/filters.js";
import { Call } from "../../client/shapes.js";
import type * as records from "../../model/call.js";
import { receiptOf } from "../../model/receipt-of.js";
import { instantIfAny } from "../../notifications/views.js";
import { getCall } from "../../store/records.js";
import { searchCalls } from "../../store/search/search.js";
import { opened, READERS_AND_ORCHESTRATORS, requireOwnRun } from "./own-records.js";
import { type Collection, readingRoutes } from "./reading.js";

function callView(call: records.Call, base: string): Call {
  return {
    ...receiptOf(call),
    agent: call.agent.id,
    args: call.args,
    effect: call.effect,
    running: call.state !== "answered" && call.state !== "held" && call.state !== "deferred",
    unsettled: call.unsettled ?? false,
    why: call.why,
    evidence: call.evidence.map(({ record, before, after, expected, changed }) => ({
      record,
      before,
      after,
      expected,
      changed,
    })),
    tries: call.attempts.map((each) => ({
      at: instant(each.at),
      took_ms: each.tookMs,
      class: each.class,
      detail: each.detail,
    })),
    rechecks: call.rechecks.map(({ at, result, findings, error }) => ({ at: instant(at), result, findings, error })),
    resolution: call.resolution,
    superseded_by: call.supersededBy,
    created_at: instant(call.createdAt),
    sent_at: instantIfAny(call.sentAt),
    answered_at: instantIfAny(call.answeredAt),
    url: `${base}/calls/${call.id}`,
  };
}

export const calls: Collection<records.Call, Call, CallFilter> = {
  noun: "call",
  shape: Call,
  filter: CallFilter,
  list: searchCalls,
  show: getCall,
  view: callView,
  isOwn: (source, by, call) => opened(source, by, call.run),
  checkOwnFilter: (source, by, { run }) => requireOwnRun(source, by, run),
};

export const callRoutes = readingRoutes(calls, READERS_AND_ORCHESTRATORS);
