import { canonical, sha256 } from "../../base/json.js";
import { cut, visible } from "../../base/visible.js";
import type { Call } from "../../model/call.js";
import { MAX_MESSAGE_CHARS } from "../../model/message.js";
import type { Identity } from "../../model/receipt.js";
import type { Run } from "../../model/run.js";
import { redactCall } from "../../redaction/call.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { callsOfRun, findCall, type Reader } from "../../store/calls.js";
import { lastPromptOf } from "../../store/messages.js";
import { getRun, listRuns } from "../../store/queries.js";
import { findOpenRun } from "../../store/runs.js";
import type { GuardDeps } from "../deps.js";
import { recheckCall } from "../recheck/recheck.js";
import { asAgentSees, feedbackText } from "./check.js";
import { unmetEndState } from "./end-state.js";
import type { ImplicitRuns } from "./implicit.js";
import { recordMessages } from "./messages.js";
import { findingsOf } from "./verdict.js";

const MAX_LISTED = 20;
const MAX_ARGUMENTS_CHARS = 300;

/** One window of a client such as Claude Code. All the windows of an agent share its implicit run. */
export interface ClientSession {
  agent: Identity;
  id: string;
}

const keyOf = ({ agent, id }: ClientSession): string => sha256(canonical([agent.id, id]));

/** What `readback hook` does, in a process of its own that shares only the store with the proxy. */
export class Hook {
  private started: Promise<unknown> | undefined;

  constructor(
    private readonly deps: GuardDeps,
    private readonly implicit: ImplicitRuns,
  ) {}

  async recordPrompt(session: ClientSession, prompt: string): Promise<void> {
    const run = await this.implicit.idFor(session.agent);
    const message = { role: "user", text: cut(prompt, MAX_MESSAGE_CHARS), source: "hook" } as const;
    await recordMessages(this.deps, run, [message], session.agent, keyOf(session));
  }

  /** Why the agent may not end its turn with `reply`, or undefined if it may. */
  async whyNotStop(session: ClientSession, reply: string | undefined): Promise<string | undefined> {
    const { store, settings } = this.deps;
    if (settings.mode === "shadow") return undefined;
    const { runs, sinceMs } = await this.turnOf(session);
    const lines: string[] = [];
    for (const run of runs)
      for await (const call of writesSince(store, run.id, sinceMs))
        if (lines.length < MAX_LISTED) lines.push(...(await this.doubtsAbout(run, call)));

    if (lines.length > 0)
      lines.push("If you did not make one of these calls, another window did. Leave that one alone.");

    const latest = runs.at(-1);
    const { policies } = this.deps.registry.access(session);
    if (latest && policies.some(({ endState }) => endState.length > 0)) {
      await this.startUpstreams();
      const draft = reply ? ({ role: "assistant", text: reply, source: "hook" } as const) : undefined;

      const { findings } = await unmetEndState(this.deps, latest, undefined, draft);
      lines.push(...findings.slice(0, MAX_LISTED).map(({ message }) => message));
    }
    return lines.length === 0 ? undefined : maskSecrets(feedbackText([...new Set(lines)]), settings.secrets);
  }

  /** The turn's runs, oldest first. A long turn can outlast a run, which goes idle or rolls over. */
  private async turnOf(session: ClientSession): Promise<{ runs: Run[]; sinceMs: number }> {
    const { store } = this.deps;
    const prompt = await lastPromptOf(store.db, keyOf(session));
    const open = await findOpenRun(store, "implicit_for", session.agent.id);
    const firstId = prompt?.run ?? open?.previous?.id ?? open?.id;
    const first = firstId === undefined ? undefined : await getRun(store.db, firstId);
    if (!first) return { runs: open ? [open] : [], sinceMs: 0 };
    const runs = new Map([[first.id, first]]);
    const filter = { agent: session.agent.id, sinceMs: first.createdAt, oldestFirst: true };
    for (let cursor: string | undefined, more = first.id !== open?.id; more; more = cursor !== undefined) {
      const page = await listRuns(store.db, { ...filter, cursor });
      for (const run of page.items) if (run.openedBy === null) runs.set(run.id, run);
      cursor = page.next;
    }
    return { runs: [...runs.values()], sinceMs: prompt?.at ?? 0 };
  }

  /** A write in doubt is read again, since it may have landed. A turn with none starts no upstream. */
  private async doubtsAbout(run: Run, stored: Call): Promise<string[]> {
    const show = asAgentSees(this.deps, run);
    const doubts = (call: Call): string[] =>
      findingsOf(run, call, false, show).flatMap(({ kind, message }) => (kind === "withdrawn" ? [] : message));
    // One that was sent and has no answer is in doubt too: the client gave up on it, or the proxy died.
    if ((stored.state !== "answered" && stored.sentAt === undefined) || doubts(stored).length === 0) return [];
    if (stored.state === "answered") await this.startUpstreams();
    const call = stored.state === "answered" ? await recheckCall(this.deps, stored, "early") : stored;
    const sent = Object.entries(redactCall(call).value(call.args)).filter(([name]) => !call.fixed?.includes(name));
    const args = visible(cut(JSON.stringify(Object.fromEntries(sent)), MAX_ARGUMENTS_CHARS));
    return doubts(call).map((message) => `${message} (call ${call.id}, with ${args})`);
  }

  private startUpstreams(): Promise<unknown> {
    const { upstreams, registry } = this.deps;
    return (this.started ??= Promise.all([...upstreams.values()].map(({ connection }) => connection.start())).then(() =>
      registry.refresh(),
    ));
  }
}

/** A write counts if it was asked for, asked for again or, after a hold, sent in that time. */
async function* writesSince(store: Reader, run: string, sinceMs: number): AsyncGenerator<Call> {
  const seen = new Set<string>();
  for await (const call of callsOfRun(store, run, "writes")) {
    const id = call.repeatOf ?? call.id;
    if (Math.max(call.createdAt, call.sentAt ?? 0) < sinceMs || seen.has(id)) continue;
    seen.add(id);
    yield id === call.id ? call : ((await findCall(store, id)) ?? call);
  }
}
