import { InFlight } from "../../base/in-flight.js";
import { messageOf } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import type { Call, EarlyResult, NewCall } from "../../model/call.js";
import { CHECK_TOOL_ID } from "../../policy/catalog.js";
import { possibleEntries } from "../../policy/entry.js";
import type { GuardDeps } from "../deps.js";
import { transition, withDetails } from "../lifecycle/transition.js";
import type { Answered, Caller, CallRequest } from "../request.js";
import { SENT_BEFORE } from "../response/messages.js";
import { resultFor, resultOptions, textBlock, unguardedResult } from "../response/result.js";
import { CHECK_DEFINITION, checkResult, checkRun } from "../runs/check-tool.js";
import type { ImplicitRuns } from "../runs/implicit.js";
import { type CallContext, createContext } from "./context.js";
import { Deadline } from "./deadline.js";
import { logUnclaimedCall } from "./log-unclaimed.js";
import { prepareOwnTool, type ToollessAnswer } from "./own-tools.js";
import { runCall } from "./pipeline.js";
import { Progress } from "./progress.js";
import { newCall, validate } from "./validate.js";

const TIMED_OUT: EarlyResult = { outcome: "failed", class: "timeout", why: "Time ran out." };

/** Puts each request into its run, keeps count of those in flight, and sees that each gets one answer in time. */
export class CallHandler {
  private readonly inFlight = new InFlight<Promise<unknown>, Progress>();

  constructor(
    private readonly deps: GuardDeps,
    private readonly implicit: ImplicitRuns,
    private readonly mode: CallContext["mode"],
  ) {}

  async call(request: CallRequest): Promise<Answered> {
    const { deps, mode } = this;
    const { caller, meta, signal, peer } = request;
    if (request.name === CHECK_DEFINITION.name && deps.registry.access(caller).allowsCheck) return this.check(caller);
    const deadline = new Deadline(deps.clock, deps.settings.deadlineMs);
    const toolless = deps.upstreams.perUser.length > 0 && (await prepareOwnTool(deps, request, deadline));
    if (toolless) return this.answerWithoutTool(request, toolless);

    const { rulebook } = deps.registry;
    const { access, tool, details, stop } = validate(deps, request, mode === "observe");
    const source = possibleEntries(tool).some(({ effect }) => effect !== "read") ? request.source?.() : undefined;
    const received = withDetails(newCall(deps, caller, tool.id, tool.exposedAs), { source, ...details });
    const progress = new Progress({ at: "unsent", call: received });
    const parts = { deps, mode, caller, rulebook, access, tool, deadline, progress, meta, signal, peer };
    const running = this.run(parts, received, stop).catch((error: unknown) => this.failed(progress, error));
    const call = await deadline.race(this.track(progress, running), () => progress.answerSoFar(TIMED_OUT));
    if (mode === "observe") return { call, result: unguardedResult(call) };
    const structured = tool.definition.outputSchema !== undefined;
    return { call, result: resultFor(call, resultOptions(deps, parts, structured)) };
  }

  busyWith(run: string): boolean {
    return this.inFlight.values().some((progress) => progress.current.call.run === run);
  }

  async idle(): Promise<void> {
    while (this.inFlight.size > 0) await Promise.allSettled(this.inFlight.keys());
  }

  private async run(
    parts: Omit<CallContext, "facts">,
    received: NewCall,
    stop: EarlyResult | undefined,
    again = false,
  ): Promise<Call> {
    const { deps, caller, progress } = parts;
    if (deps.stopping.aborted) throw new Error("the proxy is shutting down");
    if (deps.batch.full) throw new Error("the store cannot be written");
    const call = withDetails(received, { run: caller.run?.id ?? (await this.implicit.idFor(caller.agent)) });
    progress.reach({ at: "unsent", call });
    const context = createContext(parts, call);
    try {
      return await runCall(context, { call, stop });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (caller.run || again) return logUnclaimedCall(context, call, { outcome: "denied", why: error.message });
      // Another process has finished the agent's implicit run.
      this.implicit.forget(caller.agent.id);
      return this.run(parts, received, stop, true);
    }
  }

  private failed(progress: Progress, error: unknown): Call {
    const { id, tool, effect } = progress.current.call;
    this.deps.log.error({ call: id, tool, error: messageOf(error) }, "could not finish a call");
    // Without the store there is no telling whether this is a repeat.
    const caution = effect === "read" ? "" : ` ${SENT_BEFORE}`;
    return progress.answerSoFar({ outcome: "failed", why: `Internal proxy error: ${messageOf(error)}.${caution}` });
  }

  /** With no definition there is no telling which arguments are secret, so none is stored. */
  private async answerWithoutTool({ caller, name }: CallRequest, { tool, result }: ToollessAnswer): Promise<Answered> {
    const { deps } = this;
    // If the store is down the answer still holds, though it cannot be recorded.
    const run = caller.run?.id ?? (await Promise.resolve(this.implicit.idFor(caller.agent)).catch(() => ""));
    const received = withDetails(newCall(deps, caller, tool, name), { run });
    const { call } = transition(received, { type: "logged", result }, deps.store.now());
    if (run !== "") deps.batch.add(call);
    const audience = { access: deps.registry.access(caller), rulebook: deps.registry.rulebook };
    const answer = resultFor(call, resultOptions(deps, audience, false));
    return { call, result: answer.isError ? answer : { ...answer, content: [textBlock(result.why ?? "")] } };
  }

  /** The proxy's own tool, with which an agent asks whether its run would pass. */
  private async check(caller: Caller): Promise<Answered> {
    const { deps } = this;
    const received = newCall(deps, caller, CHECK_TOOL_ID, CHECK_DEFINITION.name);
    const audience = { access: deps.registry.access(caller), rulebook: deps.registry.rulebook };
    const progress = new Progress({ at: "unsent", call: received });
    const checking = async () => {
      const call = withDetails(received, { run: caller.run?.id ?? (await this.implicit.idFor(caller.agent)) });
      progress.reach({ at: "unsent", call });
      return checkRun(deps, call, audience);
    };
    const log = (result: EarlyResult): Call => {
      const { call } = transition(progress.current.call, { type: "logged", result }, deps.store.now());
      deps.batch.add(call);
      return call;
    };
    try {
      const verdict = await this.track(progress, checking());
      const call = log({ outcome: "ok", class: "ok" });
      return { call, result: checkResult(call, verdict, deps.settings.secrets) };
    } catch (error) {
      const call = log({ outcome: "failed", why: `The check could not be made: ${messageOf(error)}.` });
      return { call, result: resultFor(call, resultOptions(deps, audience, false)) };
    }
  }

  private track<T>(progress: Progress, work: Promise<T>): Promise<T> {
    const tracked: Promise<T> = work.finally(() => this.inFlight.delete(tracked));
    this.inFlight.set(tracked, progress);
    return tracked;
  }
}
