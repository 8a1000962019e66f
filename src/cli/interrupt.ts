import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Aborts at the first signal, so that a command can clean up. A second signal exits at once. */
export function abortOnSignal(): AbortSignal {
  const controller = new AbortController();
  for (const name of SIGNALS) {
    process.on(name, () => {
      process.exitCode = 128 + constants.signals[name];
      if (controller.signal.aborted) process.exit();
      controller.abort();
    });
  }
  return controller.signal;
}
