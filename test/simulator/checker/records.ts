import { DAY_MS } from "../terms.js";
import { type Breach, type History, IDEMPOTENT, name, type Sending } from "./history.js";
import { isAbout } from "./unheard.js";

/** P4: every request, every answer that tells of an effect or a hold, and every vote is in the store. */
export function* lostRecords(history: History): Generator<Breach> {
  const { books, diary, orphans, sendings } = history;
  const lost = (what: string): Breach => ({ promise: "P4", what });
  for (const { tool, args } of orphans) yield lost(`${tool} "${args.note}" reached the bank with no stored intent`);
  for (const sending of history.sent) {
    if (!books.audited.has(`call.journaled ${sending.call.id}`)) yield lost(`${name(sending)} is not in the audit log`);
  }
  for (const { receipt, tool, args } of diary.answers) {
    // These can be true of a request that the store never took.
    if (["failed", "denied", "unknown"].includes(receipt.outcome) || sendings.has(receipt.repeat_of ?? receipt.id))
      continue;
    yield lost(`${tool} "${args.note}" was answered ${receipt.outcome} and is not stored`);
  }
  const approvals = new Map(books.approvals.map((approval) => [approval.id, approval]));
  for (const { hold, by, decision, acknowledged } of diary.votes) {
    const stored = approvals.get(hold.id)?.votes.some((vote) => vote.by === by.id && vote.decision === decision);
    if (acknowledged && !stored) yield lost(`${by.id}'s vote on ${hold.id} is not stored`);
    if (acknowledged && !books.audited.has(`approval.voted ${hold.id}`))
      yield lost(`a vote on ${hold.id} is not audited`);
  }
  for (const { receipt } of diary.answers) {
    if (receipt.outcome === "held" && !approvals.has(receipt.approval ?? "")) yield lost(`${receipt.id} has no hold`);
  }
}

/** Once the faults have stopped, each call has an answer, and each doubt has an open incident or a person's word. */
export function* looseEnds(history: History): Generator<Breach> {
  const { books, sendings } = history;
  const loose = (what: string): Breach => ({ promise: "settled", what });
  const open = new Set(
    books.incidents.filter(({ status }) => status === "open").flatMap(({ call, calls }) => calls ?? [call]),
  );
  const reported = new Set(books.incidents.map(({ call }) => call));
  const approved = new Set(
    books.approvals
      .filter(({ votes, status }) => votes.length > 0 && ["approved", "stale"].includes(status))
      .map(({ call }) => call),
  );
  // An approval that waited out an outage ends as `expired`.
  const voted = new Set(books.approvals.filter(({ votes }) => votes.length > 0).map(({ call }) => call));
  const spending = new Set(books.spenders);
  const locking = new Set(books.lockHolders);
  for (const sending of sendings.values()) {
    const { id, state, outcome, unsettled, rechecks, dueAt, sentAt = 0 } = sending.call;
    const doubtful = outcome === "unknown" || outcome === "mismatch";
    const succeeded = outcome === "verified" || outcome === "unverified";
    if (state !== "answered") yield loose(`${name(sending)} is still ${state}`);
    else if (approved.has(id) && !succeeded && sending.writes.length === 0 && !reported.has(id))
      yield loose(`${name(sending)} was approved and did not run, and nobody was told`);
    else if (doubtful && !open.has(id) && !history.isResolved(sending) && !isMended(history, sending))
      yield loose(`${name(sending)} has no open incident`);
    else if (locking.has(id) && !(unsettled && open.has(id)))
      yield loose(`${name(sending)} keeps its lock, and nobody knows`);
    else if (
      unsettled &&
      sending.tool !== "send_email" &&
      dueAt === null &&
      !rechecks.some(({ at }) => at >= sentAt + DAY_MS)
    )
      yield loose(`${name(sending)} is not rechecked`);
    else if (outcome === "failed" && spending.has(id)) yield loose(`${name(sending)} keeps its share of a limit`);
    else if (
      open.has(id) &&
      !doubtful &&
      !(voted.has(id) && !succeeded) &&
      rechecks.every(({ result }) => result === "agreed")
    ) {
      yield loose(`${name(sending)} has an open incident for no reason`);
    }
  }
  for (const { id, status } of books.approvals) if (status === "pending") yield loose(`${id} is still pending`);
}

/** Only what sets values outright can be put right, by a later verified write to its record. */
function isMended({ sendings }: History, { call, tool, account }: Sending): boolean {
  const later = sendings.get(call.supersededBy ?? "");
  const sameRecord = later?.tool === tool && later.account === account;
  return IDEMPOTENT.includes(tool) && sameRecord && later.call.outcome !== "unknown";
}

/** A proxy that refused everything would keep every promise. With no fault at all, nothing may go wrong. */
export function* falseAlarms({ books, sendings, wire }: History): Generator<Breach> {
  const unheard = wire.filter(({ reply }) => !reply?.connected);
  for (const sending of sendings.values()) {
    const { outcome, dropped, rules } = sending.call;
    const byPolicy = rules.some(({ id, error }) => ["refunds", "blocked"].includes(id) && error === undefined);
    // Each answer that went unheard is good for one denial.
    const excused = (): boolean => {
      const index = unheard.findIndex((exchange) => isAbout(exchange, sending));
      return index >= 0 && unheard.splice(index, 1).length > 0;
    };
    const wrong =
      outcome === "denied" ? !byPolicy && !excused() : ["failed", "mismatch", "unknown"].includes(outcome) && !dropped;
    if (wrong) yield { promise: "progress", what: `${name(sending)} met no fault` };
  }
  for (const { kind, summary } of books.incidents) {
    // A limit may have filled, or a card have gone, while a person decided.
    if (kind === "not_run") continue;
    yield { promise: "progress", what: `an incident with no fault: ${summary}` };
  }
}
