import { z } from "zod";
import { RunFilter } from "../../client/filters.js";
import { OpenedRun, Run, Verdict } from "../../client/shapes.js";
import { runTermsSchema } from "../../config/run-terms.js";
import type * as records from "../../model/run.js";
import { runSummaryView } from "../../notifications/views.js";
import { getRun } from "../../store/records.js";
import { searchRuns } from "../../store/search/search.js";
import { READERS_AND_ORCHESTRATORS } from "./own-records.js";
import { type Collection, oneOf, readingRoutes } from "./reading.js";
import { Accepted, route } from "./route.js";

function runView(run: records.Run, base: string): Run {
  return { ...runSummaryView(run, base), terms: run.terms };
}

const runs: Collection<records.Run, Run, RunFilter> = {
  noun: "run",
  shape: Run,
  filter: RunFilter,
  list: (source, filter) => searchRuns(source, { ...filter, state: filter.status }),
  show: getRun,
  view: runView,
  isOwn: (_source, by, run) => Promise.resolve(run.opened_by === by.id),
};

export const runRoutes = [
  route({
    name: "openRun",
    method: "POST",
    path: "/v1/runs",
    summary: "Open a run",
    roles: ["orchestrator"],
    uncheckedBody: runTermsSchema,
    reply: OpenedRun,
    status: 201,
    handle: ({ guard, body, by }) => guard.openRun(body, by),
  }),
  route({
    name: "finishRun",
    method: "POST",
    path: "/v1/runs/:id/finish",
    summary: "Finish a run and verify it against the live system; asked again, it gives the same verdict",
    roles: ["orchestrator"],
    body: z.strictObject({
      holds: z.enum(["withdraw", "wait"]).default("withdraw").describe("What becomes of holds that are still pending."),
    }),
    reply: Verdict,
    accepted: { reply: Run, when: "The run waits for its holds. Ask again, or wait for the event run.finished." },
    async handle({ guard, id, body, base }) {
      if (body.holds === "withdraw") return guard.finishRun(id);
      return (await guard.finishRunAfterHolds(id)) ?? new Accepted(await oneOf(runs, { source: guard, base }, id));
    },
  }),
  ...readingRoutes(runs, READERS_AND_ORCHESTRATORS),
];
