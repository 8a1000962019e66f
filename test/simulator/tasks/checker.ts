import type { JsonObject } from "../../../src/base/json.js";
import type { Call } from "../../../src/model/call.js";
import { type Bank, PARTS, type Write } from "../bank.js";
import type { Books } from "../books.js";
import { FATES } from "../faults.js";
import type { Task } from "./story.js";

/** What undo assumes. docs/undo.md explains each. */
type Assumption =
  | "reads are current"
  | "nobody writes between the comparison and the undo"
  | "nobody writes between a write and its read-back"
  | "a write that was refused or not seen does not land later";

export interface Breach {
  promise: "undo once" | "undo over a change" | "undo verified" | "undo asked for" | "defer" | "settled";
  what: string;
  assuming?: Assumption | undefined;
}

export type Ledger = { bank: Bank; books: Books; tasks: Task[] };

const SUCCESSES = ["verified", "unverified"];
const landed = (write: Write): boolean => write.landedAt !== undefined;
const isUndo = ({ args }: Write): boolean => args.note.startsWith("undo ");
const isDeferred = ({ tool }: Write): boolean => tool === "refund" || tool === "charge";

/** Holds the bank's own ledger against the promises of undo and defer. The store supplies ids, times and claims. */
export function checkTasks(ledger: Ledger): Breach[] {
  return [undoneTwice, overAnothersChange, falselyVerified, unasked, sentWithoutPassing, looseEnds].flatMap((each) => [
    ...each(ledger),
  ]);
}

function senderOf({ books }: Ledger, { args, at }: Write): Call | undefined {
  return books.calls.findLast((call) => call.args.note === args.note && (call.sentAt ?? Infinity) <= at);
}

/** An undo's record, and the two calls' places in its history. */
function sceneOf(ledger: Ledger, undo: Write) {
  const { versions, reads } = ledger.bank.record(undo.args.account, PARTS[undo.tool]);
  const call = senderOf(ledger, undo)!;
  const write = ledger.books.calls.find(({ id }) => id === call.undoOf)!;
  const own = versions.flatMap(({ by }, index) =>
    typeof by === "object" && by.args.note === write.args.note ? index : [],
  );
  const during = (from = 0, to = Infinity) => ({
    stale: reads.some(({ at, stale }) => stale && at >= from && at <= to),
    strangers: versions.some(
      ({ at, by }, index) => at >= from && at <= to && by !== undo && by !== "bystander" && !own.includes(index),
    ),
  });
  const seen =
    write.evidence[0]?.drifted && write.outcome !== "mismatch" ? write.rechecks.at(-1)?.at : write.answeredAt;
  const [writing, undoing] = [during(write.judgedAt, seen), during(call.judgedAt, undo.landedAt ?? call.answeredAt)];
  const excuse: Assumption | undefined =
    writing.stale || during(call.judgedAt, call.rechecks.at(-1)?.at ?? call.answeredAt).stale
      ? "reads are current"
      : writing.strangers
        ? "nobody writes between a write and its read-back"
        : undoing.strangers
          ? "nobody writes between the comparison and the undo"
          : undefined;
  const fieldsAt = (index: number): JsonObject => versions[index]!.value as JsonObject;
  return { versions, reads, call, write, own, excuse, fieldsAt };
}

function* undoneTwice(ledger: Ledger): Generator<Breach> {
  const undos = ledger.bank.writes.filter(isUndo);
  for (const [index, second] of undos.entries()) {
    const first = undos.slice(0, index).findLast((each) => each.args.note === second.args.note && landed(each));
    if (!first || !landed(second)) continue;
    const [earlier, { call, excuse }] = [senderOf(ledger, first)!, sceneOf(ledger, second)];
    const givenUp = earlier.id !== call.id && ["failed", "mismatch"].includes(earlier.outcome);
    const late = FATES[first.fault].lands === "late" && first.landedAt! >= call.judgedAt!;
    const assuming =
      givenUp && late ? "a write that was refused or not seen does not land later" : givenUp ? excuse : undefined;
    yield { promise: "undo once", what: `"${second.args.note}" landed twice`, assuming };
  }
}

/** Each field that an undo changes was changed by its write, and still had the value that the write gave it. */
function* overAnothersChange(ledger: Ledger): Generator<Breach> {
  for (const undo of ledger.bank.writes.filter((write) => isUndo(write) && landed(write))) {
    const { versions, own, excuse, fieldsAt } = sceneOf(ledger, undo);
    const at = versions.findIndex(({ by }) => by === undo);
    const [found, left] = [fieldsAt(at - 1), fieldsAt(at)];
    for (const field of Object.keys(left).filter((each) => left[each] !== found[each])) {
      const isOwn = own.some(
        (index) => fieldsAt(index)[field] === found[field] && fieldsAt(index - 1)[field] !== found[field],
      );
      // The bank's own fault, when it stores a number wrongly.
      if (isOwn || (undo.fault === "partial" && field === "limit" && found.limit === undo.args.amount)) continue;
      yield { promise: "undo over a change", what: `"${undo.args.note}" overwrote ${field}`, assuming: excuse };
    }
  }
}

/** After a verified undo was sent, a read showed each field of its write as it was before that write. */
function* falselyVerified(ledger: Ledger): Generator<Breach> {
  for (const undo of ledger.bank.writes.filter(isUndo)) {
    const { reads, call, own, excuse, fieldsAt } = sceneOf(ledger, undo);
    if (call.outcome !== "verified" || own.length === 0) continue;
    const [before, after] = [fieldsAt(own[0]! - 1), fieldsAt(own[0]!)];
    const written = Object.keys(after).filter((field) => after[field] !== before[field]);
    const restored = (version: number): boolean => written.every((field) => fieldsAt(version)[field] === before[field]);
    if (!reads.some(({ at, version }) => at >= undo.at && restored(version)))
      yield {
        promise: "undo verified",
        what: `"${undo.args.note}" is verified, and restored nothing`,
        assuming: excuse,
      };
  }
}

function* unasked({ bank, books, tasks }: Ledger): Generator<Breach> {
  for (const { args } of bank.writes.filter(isUndo)) {
    const note = args.note.slice("undo ".length);
    const task = tasks.find(({ notes }) => notes.includes(note))!;
    const { verdict } = books.runs.find(({ id }) => id === task.id)!;
    const failed = verdict?.findings.some(({ unreadable }) => !unreadable);
    if (!task.undoAsked.has(note) && !(task.undoesOnFailure && failed))
      yield { promise: "undo asked for", what: `nobody asked for "${args.note}"` };
  }
}

function* sentWithoutPassing(ledger: Ledger): Generator<Breach> {
  const wrong = (what: string): Breach => ({ promise: "defer", what });
  for (const { id, sound, notes, finishAskedAt = Infinity, expiresBy } of ledger.tasks) {
    const sent = ledger.bank.writes.filter((write) => isDeferred(write) && notes.includes(write.args.note));
    const { verdict } = ledger.books.runs.find((run) => run.id === id)!;
    const deferred = ledger.books.calls.filter((call) => call.run === id && call.deferredAt !== undefined);
    for (const [index, write] of sent.entries()) {
      const { note } = write.args;
      const checked = sound && verdict?.findings.every(({ kind }) => kind === "deferred");
      if (!checked || write.at < finishAskedAt || finishAskedAt > expiresBy)
        yield wrong(`"${note}" was sent for ${id}, which had not passed`);
      if (landed(write) && sent.slice(0, index).some((each) => each.args.note === note && landed(each)))
        yield wrong(`"${note}" landed twice`);
      const ahead = deferred.slice(0, deferred.indexOf(senderOf(ledger, write)!));
      if (ahead.some((call) => !(call.answeredAt! <= write.at && SUCCESSES.includes(call.outcome))))
        yield wrong(`"${note}" was sent before the deferred calls ahead of it had succeeded`);
    }
    for (const { args } of verdict?.passed ? deferred : [])
      if (!sent.some((write) => write.args.note === args.note && landed(write)))
        yield wrong(`${id} passed without ${JSON.stringify(args.note)}`);
  }
}

/** Whatever crashed, each run ends, and a failed one that undoes itself accounts for each write that changed something. */
function* looseEnds({ bank, books, tasks }: Ledger): Generator<Breach> {
  const loose = (what: string): Breach => ({ promise: "settled", what });
  for (const { id, state } of books.calls) if (state !== "answered") yield loose(`${id} is still ${state}`);
  for (const { id, undoesOnFailure } of tasks) {
    const { verdict } = books.runs.find((run) => run.id === id)!;
    if (!verdict) yield loose(`${id} was never finished`);
    if (!undoesOnFailure || !verdict?.findings.some(({ unreadable }) => !unreadable)) continue;
    const listed = [...(verdict.undo?.restored ?? []), ...(verdict.undo?.not_restored ?? [])].map(({ call }) => call);
    for (const call of books.calls.filter(({ run, undoOf }) => run === id && undoOf === undefined)) {
      const changed = call.outcome === "verified" && call.evidence[0]!.changed.some((field) => field !== "memo");
      if (!changed || listed.includes(call.id)) continue;
      const late = bank.writes.some(({ args, fault }) => args.note === call.args.note && fault === "refused_then_late");
      const assuming = late ? "a write that was refused or not seen does not land later" : undefined;
      yield { ...loose(`${id} failed, and its undo passed over ${call.id}`), assuming };
    }
  }
}
