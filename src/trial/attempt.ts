import { type Clock, sleep } from "../base/clock.js";
import { isObject } from "../base/json.js";
import { UserError } from "../base/problem.js";
import { visible, visibleLines } from "../base/visible.js";
import type { Guard } from "../guard/guard.js";
import type { Identity } from "../model/receipt.js";
import { failureOf } from "./failure.js";
import { decideHolds } from "./holds.js";
import { leavesChanges, undoneWrites } from "./left-changed.js";
import type { TrialProxy } from "./proxy.js";
import type { Arm, AttemptResult, Ending } from "./results.js";
import { type ShellResult, runShell } from "./shell.js";
import type { Task, Trial } from "./trial-file.js";

const ORCHESTRATOR: Identity = { id: "trial", roles: ["orchestrator"] };
const RESET_TIMEOUT_MS = 10 * 60_000;
/** A reset may restart the backend, and the proxy reconnects with backoff. */
const UPSTREAM_WAIT_MS = 15_000;
const UPSTREAM_POLL_MS = 50;

export type Slot = { arm: Arm; task: Task; attempt: number };

export interface AttemptContext {
  trial: Trial;
  clock: Clock;
  signal: AbortSignal;
}

const slotVariables = ({ task, attempt }: Slot) => ({ READBACK_TASK: task.id, READBACK_ATTEMPT: String(attempt) });

/** Throws on failure, because an attempt from a dirty state would not measure the agent. */
export async function resetBackend(slot: Slot, { trial, clock, signal }: AttemptContext): Promise<void> {
  const { reset, id } = slot.task;
  if (reset === undefined) return;
  const env = { ...process.env, ...slotVariables(slot) };
  const ran = await runShell(reset, {
    cwd: trial.folder,
    env,
    timeoutMs: RESET_TIMEOUT_MS,
    clock,
    signal,
    leaveRunning: true,
  });
  if (ran.code === 0) return;
  const how = ran.timedOut ? "ran out of time" : `exited with ${ran.code ?? "a signal"}`;
  const said = visibleLines((ran.stderr || ran.stdout).trim());
  throw new UserError(`The reset of task ${visible(id)} ${how}, so the trial stopped.${said && `\n${said}`}`);
}

export async function runAttempt(slot: Slot, proxy: TrialProxy, around: AttemptContext): Promise<AttemptResult> {
  const { arm, task, attempt } = slot;
  const { guard, faults, recorder } = proxy;
  await awaitUpstreams(guard, around);
  const untouched = await guard.finishRun((await guard.openRun(task.terms, ORCHESTRATOR)).id);

  const run = await guard.openRun(task.terms, ORCHESTRATOR);
  const startedAt = around.clock.now();
  const agentGone = new AbortController();
  faults.begin(task.id, attempt);
  const [ran] = await Promise.all([
    runAgent(slot, { READBACK_URL: proxy.url, READBACK_TOKEN: run.token }, around).finally(() => agentGone.abort()),
    decideHolds(guard, around.trial.holds, agentGone.signal),
  ]);
  faults.end();
  const duration_ms = around.clock.now() - startedAt;
  const verdict = await guard.finishRun(run.id);
  const left_changed = leavesChanges(verdict.changes, await undoneWrites(guard, verdict, around));

  const { calls, findings, stdout, stderr } = await recorder.take(run.id, {
    findings: verdict.findings,
    stdout: ran.stdout.replaceAll(run.token, "[token]"),
    stderr: ran.stderr.replaceAll(run.token, "[token]"),
  });
  const ending = endingOf(ran, calls.length);
  const start = { findings: untouched.findings, conditional: task.conditional };
  const failure = failureOf({ verdict, start, calls, ending });
  return {
    arm,
    task: task.id,
    attempt,
    passed: failure === null,
    failure,
    ending,
    left_changed,
    cost_usd: parseCost(ran.stdout),
    duration_ms,
    findings,
    calls,
    stdout,
    stderr,
  };
}

/** An unavailable upstream is not the agent's failure, and no attempt should inherit an open circuit breaker. */
async function awaitUpstreams(guard: Guard, { clock, signal }: AttemptContext): Promise<void> {
  const untilMs = clock.now() + UPSTREAM_WAIT_MS;
  for (const upstream of guard.upstreams.values()) {
    upstream.forget();
    for (let health = upstream.health(); !health.up; health = upstream.health()) {
      if (clock.now() > untilMs) {
        throw new UserError(
          `The upstream ${upstream.name} is unavailable, so the trial stopped: ${visible(health.reason)}`,
        );
      }
      await sleep(clock, UPSTREAM_POLL_MS, signal);
      signal.throwIfAborted();
    }
  }
}

/** The agent does not inherit the proxy's secrets: with them it could bypass the proxy or approve its own calls. */
function runAgent(
  slot: Slot,
  access: Record<string, string>,
  { trial, clock, signal }: AttemptContext,
): Promise<ShellResult> {
  const { command, prompt, timeoutMs } = slot.task;
  const inherited = Object.entries(process.env).filter(([, value = ""]) => !trial.settings.secrets.includes(value));
  const env = { ...Object.fromEntries(inherited), ...access, ...slotVariables(slot), READBACK_PROMPT: prompt };
  return runShell(command, { cwd: trial.folder, env, timeoutMs, clock, signal, leaveRunning: false });
}

function endingOf({ code, timedOut, stdout }: ShellResult, calls: number): Ending {
  if (timedOut) return "timed_out";
  if (code !== 0) return "crashed";
  return calls === 0 && stdout.trim() === "" ? "silent" : "exited";
}

function parseCost(stdout: string): number | null {
  try {
    const last: unknown = JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "");
    const cost = isObject(last) ? last.cost_usd : undefined;
    return typeof cost === "number" && Number.isFinite(cost) && cost >= 0 ? cost : null;
  } catch {
    return null;
  }
}
