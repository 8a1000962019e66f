import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { silentLog } from "../base/log.js";
import type { Settings } from "../config/settings.js";
import { openGuard } from "../guard/create.js";
import type { Guard } from "../guard/guard.js";
import { startServer } from "../server/app.js";
import { Faults } from "./faults.js";
import { Recorder } from "./recorder.js";
import type { Arm } from "./results.js";
import type { Trial } from "./trial-file.js";

/** The real proxy for one arm, on a scratch store and a free port, with no channels. */
export interface TrialProxy {
  guard: Guard;
  url: string;
  faults: Faults;
  recorder: Recorder;
  close(): Promise<void>;
}

export async function openProxy(trial: Trial, arm: Arm): Promise<TrialProxy> {
  const scratch = mkdtempSync(join(tmpdir(), "readback-trial-"));
  const undo: (() => unknown)[] = [() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 })];
  const close = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step();
  };
  try {
    const faults = new Faults(trial.faults);
    const guard = await openGuard(scratchSettings(trial.settings, scratch), trial.rulebook, {
      log: silentLog,
      wrap: (connection) => faults.wrap(connection),
      unguarded: arm === "baseline",
    });
    undo.push(() => guard.stop());
    const recorder = new Recorder(guard, faults, arm);
    await guard.start();
    const server = await startServer(guard, silentLog);
    undo.push(() => server.close());
    return { guard, url: new URL("/mcp", server.url).href, faults, recorder, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function scratchSettings(settings: Settings, scratch: string): Settings {
  return {
    ...settings,
    listen: { host: "127.0.0.1", port: 0 },
    publicUrl: undefined,
    store: { kind: "sqlite", path: join(scratch, "readback.db") },
    mode: "enforce",
    channels: new Map(),
    audit: { ...settings.audit, keyFile: undefined },
    // The trial decides every hold at once, so the agent always has its answer within the call.
    approvals: { ...settings.approvals, waitMs: settings.deadlineMs / 2 },
  };
}
