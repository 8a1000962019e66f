import { instant } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { loadRulebook } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { watchRulebook } from "../config/watch.js";
import { openGuard } from "../guard/create.js";
import type { Guard } from "../guard/guard.js";
import { startIndexer } from "../store/search/indexer.js";
import { within } from "../upstream/within.js";
import { tuneHeap } from "./heap.js";
import { createLogger, logCall } from "./logger.js";
import { startTracing } from "./tracing.js";

/** How long running calls have to answer by themselves before the guard tells them to. */
const DRAIN_MS = 2000;
const LAST_SPANS_MS = 2000;

/** A transport in front of a started guard. */
export interface Front {
  /** Resolves if there is nobody left to serve. */
  ended?: Promise<void>;
  close(): Promise<void>;
}

/** Runs the proxy as this process's whole job, until a signal or the front ends it. */
export async function runProxy(settings: Settings, open: (guard: Guard, log: Log) => Promise<Front>): Promise<void> {
  const rulebook = loadRulebook(settings);
  const log = createLogger(settings);
  tuneHeap();
  const tracing = await startTracing(log);
  const guard = await openGuard(settings, rulebook, { log, ...tracing });
  guard.onCall((call, tookMs) => logCall(log, call, tookMs));
  const stopReloading = reloadOnChange(guard, log);
  const signalled = stopSignal();
  const front = await Promise.race([open(guard, log), signalled]).catch(async (error: unknown) => {
    await guard.stop();
    throw error;
  });

  const stopIndexing = startIndexer(guard, guard.clock, log);
  if (front) {
    warnOfTestSettings(settings, log);
    await Promise.race([signalled, front.ended ?? signalled]);
  }
  log.info({}, "stopping");
  stopReloading();
  const closed = front?.close();
  await within(guard.clock, DRAIN_MS, Promise.all([closed, stopIndexing()]));
  await guard.stop();
  await closed;
  if (tracing) await within(guard.clock, LAST_SPANS_MS, tracing.flush());
  process.exit();
}

function warnOfTestSettings({ pinnedNowMs, mode }: Settings, log: Log): void {
  if (pinnedNowMs !== undefined)
    log.warn({ now: instant(pinnedNowMs) }, "the clock is pinned: conditions never see another time");
  if (mode === "shadow") log.warn({}, "shadow mode: rules, limits and holds are recorded, not enforced");
}

/** A second signal ends the process at once, which is safe: every write's intent is on disk. */
function stopSignal(): Promise<undefined> {
  return new Promise((resolve) => {
    const stop = (): void => {
      process.off("SIGINT", stop).off("SIGTERM", stop);
      resolve(undefined);
    };
    process.on("SIGINT", stop).on("SIGTERM", stop);
  });
}

/** Reloads run one at a time, so that an earlier read of the files never replaces a later one. */
function reloadOnChange(guard: Guard, log: Log): () => void {
  let last = Promise.resolve();
  let stopped = false;
  const reload = async (): Promise<void> => {
    if (stopped) return;
    try {
      const rulebook = loadRulebook(guard.settings);
      const changed = rulebook.hash !== guard.rulebook.hash;
      if (changed) await guard.reload(rulebook);
      log.info({ rulebook: rulebook.hash }, changed ? "reloaded the files" : "reload: the files have not changed");
    } catch (error) {
      log.error(
        { rulebook: guard.rulebook.hash },
        `not reloaded; the earlier files stay in force: ${messageOf(error)}`,
      );
    }
  };
  const queue = (): void => void (last = last.then(reload));
  process.on("SIGHUP", queue);
  const stopWatching = watchRulebook(guard.settings, queue);
  return () => {
    stopped = true;
    stopWatching();
  };
}
