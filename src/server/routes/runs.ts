import { z } from "zod";
import { instant } from "../../base/clock.js";
import { RunFilter } from "../../client/filters.js";
import { OpenedRun, Run, Verdict } from "../../client/shapes.js";
import { runTermsSchema } from "../../config/run-terms.js";
import { READERS } from "../../model/receipt.js";
import type * as records from "../../model/run.js";
import { instantIfAny } from "../../notifications/views.js";
import { listRuns, getRun } from "../../store/records.js";
import { type Collection, readingRoutes } from "./reading.js";
import { route } from "./route.js";

function runView(run: records.Run, base: string): Run {
  return {
    id: run.id,
    status: run.state,
    agent: run.agent.id,
    user: (run.user ?? run.agent).id,
    opened_by: run.openedBy ?? undefined,
    terms: run.terms,
    verdict: run.verdict,
    created_at: instant(run.createdAt),
    finished_at: instantIfAny(run.finishedAt),
    url: `${base}/runs/${run.id}`,
  };
}

const runs: Collection<records.Run, Run, RunFilter> = {
  noun: "run",
  shape: Run,
  filter: RunFilter,
  list: (source, filter) => listRuns(source, { ...filter, state: filter.status }),
  show: getRun,
  view: runView,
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
    body: z.strictObject({}),
    reply: Verdict,
    handle: ({ guard, id }) => guard.finishRun(id),
  }),
  ...readingRoutes(runs, READERS),
];
