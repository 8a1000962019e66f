import { z } from "zod";
import { instantIfAny } from "../../approval/views.js";
import { instant } from "../../base/clock.js";
import { RunFilter } from "../../client/filters.js";
import { OpenedRun, Run, Verdict } from "../../client/shapes.js";
import { runTermsSchema } from "../../config/run-terms.js";
import { listRuns, showRun } from "../../store/queries.js";
import type * as records from "../../store/records.js";
import { found, pageOf, READERS, storeFilter, viewPage } from "./reading.js";
import { route } from "./route.js";

function runView(run: records.Run, base: string): Run {
  return {
    id: run.id,
    status: run.state,
    agent: run.agent.id,
    opened_by: run.openedBy ?? undefined,
    terms: run.terms,
    verdict: run.verdict,
    created_at: instant(run.createdAt),
    finished_at: instantIfAny(run.finishedAt),
    url: `${base}/runs/${run.id}`,
  };
}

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
    summary: "Finish a run and judge it against the live system; asked again, it gives the same verdict",
    roles: ["orchestrator"],
    body: z.strictObject({}),
    reply: Verdict,
    handle: ({ guard, id }) => guard.finishRun(id),
  }),
  route({
    name: "listRuns",
    method: "GET",
    path: "/v1/runs",
    summary: "List runs",
    roles: READERS,
    query: RunFilter,
    reply: pageOf(Run),
    handle: async ({ guard, query, base }) =>
      viewPage(await listRuns(guard.store.db, { ...storeFilter(query), state: query.status }), runView, base),
  }),
  route({
    name: "getRun",
    method: "GET",
    path: "/v1/runs/:id",
    summary: "Show a run",
    roles: READERS,
    reply: Run,
    handle: async ({ guard, id, base }) => runView(found(await showRun(guard.store.db, id), "run"), base),
  }),
];
