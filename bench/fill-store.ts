import { newId } from "../src/base/random.js";
import { auditAnswer } from "../src/guard/lifecycle/audit.js";
import type { Approval } from "../src/model/approval.js";
import type { Call } from "../src/model/call.js";
import type { Incident } from "../src/model/incident.js";
import type { Run } from "../src/model/run.js";
import { insertApproval } from "../src/store/approvals.js";
import { appendToLog, readMeta, saveMeta } from "../src/store/audit-log.js";
import { insertCalls } from "../src/store/calls.js";
import { insertIncident } from "../src/store/incidents.js";
import { insertRun } from "../src/store/runs.js";
import type { Store } from "../src/store/store.js";
import { HOUR_MS, Tx } from "../src/store/transaction.js";
import { AGENTS, type Dice, HOLD, madeUpCall, skewed } from "./made-up-calls.js";

/** The implicit run of the busiest agent, which is never idle and has a fifth of all the calls. */
export const LONG_RUN = "run_implicit";

const CALLS_PER_MOMENT = 250;
const MOMENTS_PER_COMMIT = 40;
const DAY_MS = 24 * HOUR_MS;

/**
 * Fills an empty store with made-up calls, and their runs, approvals, incidents and audit entries, through the
 * store's own functions. They are spread over `days` up to now, and are the same for the same `seed`. The last day's
 * incidents stay open. Nothing is due, so a proxy on this store stays idle.
 */
export async function fillStore(store: Store, { calls = 1_000_000, days = 30, seed = 1 } = {}): Promise<void> {
  let state = seed;
  const dice: Dice = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const [endMs, moments] = [store.now(), Math.ceil(calls / CALLS_PER_MOMENT)];
  for (let first = 0; first < moments; first += MOMENTS_PER_COMMIT) {
    await store.write(async (tx) => {
      const { db, kind, vault } = tx;
      const meta = await readMeta(tx);
      for (let moment = first; moment < Math.min(moments, first + MOMENTS_PER_COMMIT); moment++) {
        const atMs = Math.floor(endMs - (days * DAY_MS * (moments - moment)) / moments);
        const nextSeq = (): number => (meta.last_seq = Math.max(meta.last_seq + 1, atMs * 1000));
        const past = new Tx({ db, kind, now: atMs, vault, secrets: [], nextSeq });
        const agent = { id: String(AGENTS[0]), roles: ["agent"] };
        if (moment === 0)
          await insertRun(past, {
            id: LONG_RUN,
            agent,
            openedBy: null,
            tokenHash: null,
            terms: {},
            state: "open",
            createdAt: atMs,
            dueAt: null,
          });
        const count = Math.min(CALLS_PER_MOMENT, calls - moment * CALLS_PER_MOMENT);
        await addMoment(past, count, dice, endMs - atMs < DAY_MS);
        await appendToLog(tx, meta, [past.recorded]);
      }
      await saveMeta(tx, meta);
    });
  }
}

async function addMoment(tx: Tx, count: number, dice: Dice, recent: boolean): Promise<void> {
  const digits = (): string =>
    Math.floor(dice() * 2 ** 32)
      .toString(16)
      .padStart(8, "0");
  const idOf = (prefix: string): string => newId(prefix, tx.now, { fraction: dice, hex: () => digits() + digits() });
  const calls: Call[] = [];
  while (calls.length < count) {
    const agent = { id: skewed(AGENTS, dice), roles: ["agent"] };
    const run = agent.id === AGENTS[0] && dice() < 0.4 ? LONG_RUN : idOf("run");
    const length = Math.min(count - calls.length, 2 + Math.floor(dice() ** 4 * 60));
    const own = Array.from({ length }, () => madeUpCall({ id: idOf("call"), run, agent, createdAt: tx.now }, dice));
    for (const [index, call] of own.entries()) {
      const earlier = own[index - 1];
      if (earlier?.outcome === "verified" && dice() < 0.01)
        own[index] = { ...earlier, id: call.id, repeatOf: earlier.id, attempts: [], evidence: [] };
      else if (call.rules.includes(HOLD)) {
        const approval = approvalOf(call, idOf("appr"));
        own[index] = { ...call, approval: approval.id };
        await insertApproval(tx, approval);
      } else if (isTrouble(call)) {
        const incident = incidentOf(call, idOf("inc"), recent);
        own[index] = { ...call, incident: incident.id };
        await insertIncident(tx, incident);
      }
    }
    calls.push(...own);
    if (run === LONG_RUN) continue;
    const finished = runOf(run, agent, own, tx.now);
    await insertRun(tx, finished);
  }
  await insertCalls(tx, calls);
  for (const call of calls) auditAnswer(tx, call);
}

const isTrouble = ({ outcome }: Call): boolean => outcome === "mismatch" || outcome === "unknown";

function approvalOf({ id: call, run, agent, tool, args, outcome, createdAt }: Call, id: string): Approval {
  const refused = outcome === "rejected";
  const record = `desk.ticket(${JSON.stringify(args.id)})`;
  return {
    id,
    call,
    run,
    agent: agent.id,
    tool,
    summary: `Solve ticket ${JSON.stringify(args.id)}`,
    args,
    requirements: [{ rule: HOLD.id, message: HOLD.message, quorum: 1 }],
    previews: [{ record, change: "update", now: { status: "open" }, becomes: { status: "solved" } }],
    seen: "",
    votes: [{ by: "oncall", roles: ["approver"], decision: refused ? "reject" : "approve", at: createdAt }],
    status: refused ? "refused" : "approved",
    createdAt,
    expiresAt: createdAt + DAY_MS,
    decidedAt: createdAt,
  };
}

function incidentOf(call: Call, id: string, open: boolean): Incident {
  const { run, agent, tool, outcome, findings, createdAt } = call;
  return {
    id,
    kind: outcome === "unknown" ? "unknown" : "mismatch",
    about: call.id,
    call: call.id,
    run,
    agent: agent.id,
    tool,
    summary: `${tool} is not confirmed by the system of record. ${call.why ?? "The record did not change."}`,
    findings,
    createdAt,
    status: open ? "open" : "resolved",
    ...(!open && { resolution: "not_applied", resolvedBy: "oncall", resolvedAt: createdAt + HOUR_MS }),
  };
}

function runOf(id: string, agent: Run["agent"], calls: Call[], atMs: number): Run {
  const findings = calls
    .filter(isTrouble)
    .map(({ id: call, tool }) => ({ kind: "unknown" as const, call, message: `${tool} was not confirmed.` }));
  return {
    id,
    agent,
    openedBy: "workflow",
    tokenHash: null,
    terms: { agent: agent.id, subject: { ticket: calls[0]?.args.id ?? null } },
    state: "finished",
    verdict: { passed: findings.length === 0, findings, calls: calls.length, changes: [] },
    createdAt: atMs,
    finishedAt: atMs + 1000,
    dueAt: null,
  };
}
