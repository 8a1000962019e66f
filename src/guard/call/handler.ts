import { InFlight } from "../../base/in-flight.js";
import type { ToolResult } from "../../base/mcp.js";
import { messageOf } from "../../base/problem.js";
import { Refusal } from "../../base/refusal.js";
import type { Call } from "../../model/call.js";
import { CHECK_TOOL_ID } from "../../policy/catalog.js";
import type { GuardDeps } from "../deps.js";
import { record } from "../record.js";
import type { Answered, CallRequest } from "../request.js";
import { SENT_BEFORE } from "../response/messages.js";
import { answerFor } from "../response/result.js";
import { CHECK_DEFINITION, checkRun } from "../runs/check-tool.js";
import type { ImplicitRuns } from "../runs/implicit.js";
import { plainAnswer, watchCall } from "../unguarded.js";
import type { Ending, Work } from "./context.js";
import { withinDeadline } from "./deadline.js";
import { guardCall } from "./pipeline.js";
import { admit, blankCall } from "./validate.js";

/** Puts each request into its run, keeps count of those in hand, and sees that each gets one answer in time. */
export class FrontDoor {
  private readonly inHand = new InFlight<Promise<unknown>, Call>();

  constructor(
    private readonly deps: GuardDeps,
    private readonly implicit: ImplicitRuns,
    private readonly unguarded: boolean,
  ) {}

  async call(request: CallRequest): Promise<Answered> {
    const { deps } = this;
    if (request.name === CHECK_DEFINITION.name && deps.registry.access(request.caller).allowsCheck)
      return this.check(request);
    const { work, refusal } = admit(deps, request);
    const answer = this.track(
      work.call,
      this.pass(work, refusal).catch((error: unknown) => this.failed(work, error)),
    );
    const call = await withinDeadline(deps, work, answer);
    if (this.unguarded) return { call, result: plainAnswer(call) };
    const result = answerFor(call, {
      access: work.access,
      rulebook: work.reading.from.rulebook,
      structured: work.tool.definition.outputSchema !== undefined,
      nowMs: deps.store.now(),
      credentials: deps.settings.secrets,
    });
    return { call, result };
  }

  busyWith(run: string): boolean {
    return this.inHand.values().some((call) => call.run === run);
  }

  async idle(): Promise<void> {
    while (this.inHand.size > 0) await Promise.allSettled(this.inHand.keys());
  }

  private async pass(work: Work, refusal: Ending | undefined, again = false): Promise<Call> {
    const { deps } = this;
    const { call, caller } = work;
    if (deps.stopping.aborted) throw new Error("the proxy is shutting down");
    if (deps.recorder.full) throw new Error("the store cannot be written");
    if (!caller.run) call.run = work.reading.from.run.id = await this.implicit.idFor(caller.agent);
    if (refusal) return record(deps, work, refusal);
    try {
      return await (this.unguarded ? watchCall(deps, work) : guardCall(deps, work));
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (caller.run || again) return record(deps, work, { outcome: "denied", why: error.message });
      // Another process has finished the agent's implicit run.
      this.implicit.forget(caller.agent.id);
      return this.pass(work, refusal, true);
    }
  }

  private failed({ call, leaving, follows }: Work, error: unknown): Call {
    // Without the store there is no telling whether this is a repeat.
    const caution = call.effect === "read" ? "" : ` ${SENT_BEFORE}`;
    const why = `The proxy could not go on: ${messageOf(error)}.${caution}`;
    this.deps.log.error(
      { call: call.id, tool: call.tool, error: messageOf(error) },
      "could not take a call to its end",
    );
    if (follows?.resultPending) return follows;
    return { ...call, why, outcome: follows || (leaving && call.effect !== "read") ? "unknown" : "failed" };
  }

  private async check({ caller }: CallRequest): Promise<Answered> {
    const { deps } = this;
    const call = blankCall(deps, caller.agent, CHECK_TOOL_ID, CHECK_DEFINITION.name, {});
    const audience = { access: deps.registry.access(caller), rulebook: deps.registry.rulebook };
    const checking = async (): Promise<ToolResult> => {
      call.run = caller.run?.id ?? (await this.implicit.idFor(caller.agent));
      return checkRun(deps, call, audience);
    };
    const result = await this.track(call, checking()).catch((error: unknown) => {
      call.why = `The check could not be made: ${messageOf(error)}.`;
      return answerFor(call, {
        ...audience,
        structured: false,
        nowMs: call.createdAt,
        credentials: deps.settings.secrets,
      });
    });
    deps.recorder.add(Object.assign(call, { state: "answered", answeredAt: deps.store.now() }));
    return { call, result };
  }

  private track<T>(call: Call, work: Promise<T>): Promise<T> {
    const tracked: Promise<T> = work.finally(() => this.inHand.delete(tracked));
    this.inHand.set(tracked, call);
    return tracked;
  }
}
