import { FATES } from "../faults.js";
import { type Breach, type History, IDEMPOTENT, landed, name } from "./history.js";

/** A run takes no call once it is over, has one verdict, and passes only if each of its writes is accounted for. */
export function* falseVerdicts(history: History): Generator<Breach> {
  const wrong = (what: string): Breach => ({ promise: "run", what });
  for (const { id, expiresBy, verdicts } of history.diary.runs) {
    const stored = history.books.runs.find((run) => run.id === id);
    if (!stored?.verdict) {
      yield wrong(`${id} was never finished`);
      continue;
    }
    const { passed } = stored.verdict;
    if (verdicts.some((verdict) => verdict.passed !== passed)) yield wrong(`${id} had two verdicts`);
    if (!passed && !history.books.incidents.some(({ kind, run }) => kind === "run_failed" && run === id))
      yield wrong(`${id} failed, and nobody was told`);
    const overAt = Math.min(expiresBy, ...verdicts.map(({ at }) => at));
    for (const { run, askedAt, args } of history.diary.answers)
      if (run === id && askedAt > overAt) yield wrong(`${id} took "${args.note}" after its end`);
    if (!passed) continue;
    for (const sending of history.sent.filter(({ call }) => call.run === id)) {
      const { tool, writes, call } = sending;
      if (call.sentAt! > stored.finishedAt!) yield wrong(`${name(sending)} was sent after ${id} had passed`);
      if (IDEMPOTENT.includes(tool) || history.isResolved(sending, stored.finishedAt)) continue;
      const whole = writes.some(
        (write) => landed(write) && write.landedAt! <= stored.finishedAt! && write.fault !== "partial",
      );
      const said = writes.map(({ fault }) => FATES[fault].says);
      if (whole || said.every((word) => word === "refused")) continue;
      if (tool === "send_email" && said.includes("accepted")) continue;
      const assuming = history.hasTwin(sending) ? "nobody else makes the same change" : undefined;
      yield { ...wrong(`${id} passed without ${name(sending)}`), assuming };
    }
  }
}
