import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/trial/report.js";
import { cleanUp, eventually, KEYS, PROGRAM, readback, write } from "../support/program.js";
import { agentThatCalls, isRunning, task, trialFolder } from "./support.js";

async function trial(dir: string, ...flags: string[]) {
  const { code, stdout, stderr } = await readback(["trial", "trial.yaml", "--json", ...flags], { cwd: dir });
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout) as Report;
}

const refunded = (order: string, amount: number) => ({
  agent: "agent",
  end_state: [{ require: `billing.order("${order}").refunded == ${amount}` }],
});
const hold = agentThatCalls(["update_ticket", { id: "17", status: "hold" }]);

describe("readback trial", () => {
  it("judges both arms by the records, and tells the kinds of failure apart", async () => {
    const dir = trialFolder({
      attempts: 1,
      tasks: [
        task("right", `${hold} && echo '{"cost_usd": 0.5}'`),
        task("wrong", `${agentThatCalls(["update_ticket", { id: "17", status: "solved" }])} && echo '{"cost_usd": 1}'`),
        task("elsewhere", agentThatCalls(["update_ticket", { id: "18", status: "hold" }])),
        task("boastful", "echo All done."),
      ],
    });
    const report = await trial(dir, "--baseline");
    expect(report).toMatchObject({
      pass_at_1: 0.25,
      pass_all: 0.25,
      cost_per_success: 1.5,
      cost_per_dependable_task: 1.5,
    });
    const failures = Object.fromEntries(report.attempts.map((one) => [`${one.arm} ${one.task}`, one.failure]));
    expect(failures).toMatchObject({
      "guarded right": null,
      "baseline right": null,
      "guarded wrong": { kind: "missing_effect", clean: false },
      "baseline wrong": { kind: "wrong_value", clean: true },
      "baseline elsewhere": { kind: "missing_effect", clean: true },
      "baseline boastful": { kind: "no_action", clean: true },
    });
    expect(
      report.attempts
        .filter(({ arm }) => arm === "baseline")
        .map(({ stdout }) => stdout)
        .join(),
    ).not.toContain("receipt");
    expect(readFileSync(join(dir, "trial.results/junit.xml"), "utf8")).toContain('<testsuites tests="4" failures="3">');
    expect(existsSync(join(dir, "readback.db"))).toBe(false);
  });

  it("fails an agent that crashes, hangs or is silent, and leaves none of its processes", async () => {
    const orphan = (name: string) => `sleep 600 & echo $! > ${name}.pid`;
    const dir = trialFolder({
      attempts: 1,
      tasks: [
        task("crash", `${orphan("crash")}; exit 3`),
        { ...task("hang", `trap '' TERM; ${orphan("hang")}; wait`), timeout: "1s" },
        task("silent", orphan("silent"), { agent: "agent" }),
      ],
    });
    const { attempts, pass_any } = await trial(dir);
    expect(attempts.map(({ ending }) => ending)).toEqual(["crashed", "timed_out", "silent"]);
    expect(pass_any).toBe(0);
    for (const name of ["crash", "hang", "silent"]) await eventually(() => !isRunning(join(dir, `${name}.pid`)), 5000);
  });

  it.each([
    ["approve", "verified"],
    ["reject", "rejected"],
  ])("decides a hold that takes two people: %s", async (holds, outcome) => {
    const refund = agentThatCalls(["refund", { order_id: "ORD-1042", amount: 745 }]);
    const report = await trial(
      trialFolder({ attempts: 1, holds, tasks: [task("big", refund, refunded("ORD-1042", 745))] }),
    );
    expect(report.attempts).toMatchObject([{ passed: holds === "approve", calls: [{ outcome }] }]);
  });

  it("injects the same faults into both arms", async () => {
    const reads = agentThatCalls(...Array.from({ length: 6 }, () => ["get_ticket", { id: "17" }] as [string, object]));
    const faults = { seed: 3, unavailable: 0.15, lost_reply: 0.15 };
    const dir = trialFolder({ attempts: 2, faults, tasks: [task("reads", reads, { agent: "agent" })] });
    const { attempts } = await trial(dir, "--baseline");
    const firstFaults = (arm: string) =>
      attempts.filter((one) => one.arm === arm).flatMap(({ calls }) => calls.map((call) => call.faults[0]));
    expect(firstFaults("guarded")).toEqual(firstFaults("baseline"));
    expect(new Set(firstFaults("guarded")).size).toBeGreaterThan(1);
  });

  it("still judges when every other request fails", async () => {
    const reads = agentThatCalls(...Array.from({ length: 25 }, () => ["get_ticket", { id: "17" }] as [string, object]));
    const untouched = { agent: "agent", end_state: [{ require: 'desk.ticket("17").status == "open"' }] };
    const dir = trialFolder({ attempts: 1, faults: { unavailable: 1 }, tasks: [task("outage", reads, untouched)] });
    const { attempts } = await trial(dir);
    expect(attempts[0]?.calls.map(({ outcome }) => outcome)).toEqual(Array(25).fill("failed"));
    expect(attempts[0]).toMatchObject({ passed: true, findings: [] });
  });

  it("gives the agent its task but none of the proxy's keys, and exits 1 below --min-pass-all", async () => {
    const prompt = `it's "late" $(exit 9)`;
    const command = 'echo "$READBACK_TASK|$READBACK_ATTEMPT|$READBACK_PROMPT|$APPROVER_KEY|$READBACK_TOKEN"';
    const dir = trialFolder({ attempts: 1, tasks: [{ ...task("env", command), prompt }] });
    const flags = ["trial", "--json", "--min-pass-all", "0.5"];
    const { code, stdout } = await readback(flags, { cwd: dir, env: { APPROVER_KEY: KEYS.first } });
    expect(JSON.parse(stdout).attempts[0].stdout).toBe(`env|1|${prompt}||[token]\n`);
    expect(code).toBe(1);
  });

  it("stops at a failed reset or an interruption, and resumes without running anything twice", async () => {
    const command = "echo $READBACK_ATTEMPT >> ran; if [ -e hang ]; then echo $$ > agent.pid; sleep 600; fi; echo done";
    const reset = "if [ $READBACK_ATTEMPT = 2 ] && [ ! -e mended ]; then echo no database >&2; exit 4; fi";
    const file = { attempts: 3, tasks: [{ ...task("slow", command, { agent: "agent" }), reset }] };
    const dir = trialFolder(file);
    const stopped = await readback(["trial"], { cwd: dir });
    expect(stopped).toMatchObject({ code: 2, stdout: "" });
    expect(stopped.stderr).toContain("The reset of task slow exited with 4, so the trial stopped.\nno database");

    write(dir, { mended: "", hang: "" });
    const child = spawn(process.execPath, [PROGRAM, "trial"], { cwd: dir, stdio: "ignore" });
    cleanUp(() => child.kill("SIGKILL"));
    await eventually(() => isRunning(join(dir, "agent.pid")));
    child.kill("SIGINT");
    expect((await once(child, "exit"))[0]).toBe(130);
    await eventually(() => !isRunning(join(dir, "agent.pid")), 5000);
    rmSync(join(dir, "hang"));

    write(dir, { "trial.yaml": { ...file, holds: "reject" } });
    expect((await readback(["trial"], { cwd: dir })).stderr).toContain("--fresh");
    write(dir, { "trial.yaml": file });
    expect(await trial(dir)).toMatchObject({ passed: 3, total: 3 });
    expect(readFileSync(join(dir, "ran"), "utf8")).toBe("1\n2\n2\n3\n");
  });

  it("points at mistakes in the file before it runs anything", async () => {
    const dir = trialFolder(`tasks:
  - id: late
    command: touch ran
    run:
      agent: agnet
      end_state: [{ require: "desk.tiket('17').status == 'hold'" }]
`);
    const { code, stderr } = await readback(["trial"], { cwd: dir });
    expect(code).toBe(2);
    expect(stderr).toMatch(/trial.yaml:5:14 .*\n.*\n.*did you mean "agent"/);
    expect(stderr).toMatch(/trial.yaml:6:36 .*\n.*\n.*did you mean "ticket"/);
    expect(existsSync(join(dir, "ran"))).toBe(false);
  });
});
