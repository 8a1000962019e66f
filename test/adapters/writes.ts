import { expect, it } from "vitest";
import { readback, type serve } from "../support/program.js";
import { approvedRun } from "./servers.js";

export type Write = [tool: string, args: Record<string, unknown>];
type Rig = { proxy: Awaited<ReturnType<typeof serve>>; backend: { dropping: boolean } };

/** What every adapter of a service must do. Each write has to be valid both on its own and after those before it. */
export function itReadsBack(rig: () => Rig, writes: Write[]) {
  const all = (outcome: string) => writes.map(([tool]) => `${tool}: ${outcome}`);
  const line = (tool: string, outcome: string) => `${tool}: ${outcome.replace(" after approval", "")}`;

  it("passes check with its starter policy, which allows no write that goes untried here", async () => {
    const { code, stdout } = await readback(["check", "--json"], { cwd: rig().proxy.dir });
    const report = JSON.parse(stdout);
    expect([code, report.problems]).toEqual([0, []]);
    const allowed = report.writes.map(({ tool }: { tool: string }) => tool.split(".")[1]);
    expect(new Set(allowed)).toEqual(new Set(writes.map(([tool]) => tool)));
  });

  it("calls every write a mismatch when it is acknowledged and dropped", async () => {
    const { proxy, backend } = rig();
    backend.dropping = true;
    const outcomes = writes.map(async ([tool, args]) => line(tool, await (await approvedRun(proxy)).call(tool, args)));
    expect(await Promise.all(outcomes).finally(() => (backend.dropping = false))).toEqual(all("mismatch"));
  });

  it("verifies every write when it is stored, and the run passes", async () => {
    const { call, finish } = await approvedRun(rig().proxy);
    const outcomes = [];
    for (const [tool, args] of writes) outcomes.push(line(tool, await call(tool, args)));
    expect(outcomes).toEqual(all("verified"));
    expect(await finish()).toMatchObject({ passed: true, findings: [] });
  });
}
