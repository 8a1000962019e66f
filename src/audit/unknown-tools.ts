import type { Clock } from "../base/clock.js";
import type { Log } from "../base/log.js";
import { messageOf } from "../base/problem.js";
import { cut, visible } from "../base/visible.js";
import { maskSecrets } from "../redaction/secrets.js";
import type { Store } from "../store/store.js";

const WINDOW_MS = 60_000;
const MAX_ENTRIES_PER_AGENT = 20;
const MAX_NAME_LENGTH = 200;

type Deps = { store: Store; clock: Clock; log: Log; settings: { secrets: readonly string[] } };

/** `tool` is the id of the hidden tool that has this name, if one does. */
export type UnknownToolCall = {
  agent: string;
  user: string;
  run: string | undefined;
  name: string;
  tool: string | undefined;
};

type Tally = { calls: number; omitted: number; hidden: Set<string> };

/**
 * Logs and audits calls to tools that the caller may not see. Past a bound, an agent's calls are only counted, except
 * the first to each hidden tool: a flood of made-up names must not bury a real attempt.
 */
export class UnknownToolLog {
  readonly #tallies = new Map<string, Tally>();
  readonly #writes = new Set<Promise<void>>();
  #cancelTimer: (() => void) | undefined;

  constructor(private readonly deps: Deps) {}

  /** It does not wait for the store, so the time to an answer does not show whether the tool exists. */
  record({ agent, user, run, name, tool }: UnknownToolCall): void {
    this.#cancelTimer ??= this.deps.clock.after(WINDOW_MS, () => this.#endWindow());
    const tally = this.#tallies.get(agent) ?? { calls: 0, omitted: 0, hidden: new Set() };
    this.#tallies.set(agent, tally);
    const isFirst = tool !== undefined && !tally.hidden.has(tool);
    if (isFirst) tally.hidden.add(tool);
    if (++tally.calls > MAX_ENTRIES_PER_AGENT && !isFirst) {
      tally.omitted++;
      return;
    }
    const shown = visible(cut(maskSecrets(name, this.deps.settings.secrets), MAX_NAME_LENGTH));
    this.#write("tool.refused", { agent, user, run, name: shown, tool }, "call to a hidden or unknown tool");
  }

  async flush(): Promise<void> {
    await Promise.all(this.#writes);
  }

  stop(): Promise<void> {
    this.#endWindow();
    return this.flush();
  }

  #endWindow(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
    for (const [agent, { omitted }] of this.#tallies) {
      if (omitted > 0)
        this.#write("tool.refusals_omitted", { agent, count: omitted }, "more calls to hidden or unknown tools");
    }
    this.#tallies.clear();
  }

  #write(type: string, data: object, message: string): void {
    const { store, log } = this.deps;
    log.warn(data, message);
    const written = store
      .write(async (tx) => tx.audit(type, data))
      .catch((error: unknown) => log.error({ type, error: messageOf(error) }, "could not write an audit entry"))
      .finally(() => this.#writes.delete(written));
    this.#writes.add(written);
  }
}
