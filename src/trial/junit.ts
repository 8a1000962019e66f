import { junitXml } from "../author/junit.js";
import { FAILURE_TITLES, reasonsOf, type Report } from "./report.js";

/** A suite for each task and a case for each attempt. The baseline is left out: its failures must not fail a build. */
export function reportJunit({ tasks, attempts, note }: Report): string {
  const suites = tasks.map(({ id }) => ({
    name: note === null ? id : `${id} (${note})`,
    cases: attempts
      .filter(({ arm, task }) => arm === "guarded" && task === id)
      .map((one) => ({
        name: `attempt ${one.attempt}`,
        tookMs: one.duration_ms,
        failure: one.failure ? [FAILURE_TITLES[one.failure.kind], ...reasonsOf(one)].join("\n") : undefined,
      })),
  }));
  return junitXml(suites);
}
