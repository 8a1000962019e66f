import { isObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import { messageOf } from "../base/problem.js";
import { cut } from "../base/visible.js";
import { LOCAL_AGENT } from "../config/agents.js";
import { Facts } from "../expr/facts.js";
import type { Guard } from "../guard/guard.js";
import type { CallRequest } from "../guard/request.js";
import { type Receipt, RECEIPT_KEY } from "../model/receipt.js";
import { actorVars } from "../model/user.js";
import type { CatalogTool } from "../policy/catalog.js";
import { entryFor } from "../policy/entry.js";
import { getRun } from "../store/queries.js";
import type { Faults } from "./faults.js";
import { AttemptRedaction } from "./redaction.js";
import type { Arm, Step } from "./results.js";

const MAX_STEPS = 1000;
const MAX_ANSWER_LENGTH = 2000;
/** An answer is cut after it is redacted, so that no cut leaves half of a secret. */
const MAX_UNREDACTED_LENGTH = 32_000;

/** Wraps the guard. It identifies each call for the fault injector, and records what the agent saw. */
export class Recorder {
  #steps: Step[] = [];
  #redaction: AttemptRedaction | undefined;

  constructor(
    private readonly guard: Guard,
    private readonly faults: Faults,
    private readonly arm: Arm,
  ) {
    const call = guard.call.bind(guard);
    guard.call = (request) => this.#record(request, call);
  }

  /** The calls since the last time, with what else is reported of their run. All of it is redacted. */
  async take<T extends object>(run: string, report: T): Promise<T & { calls: Step[] }> {
    const agent = (await getRun(this.guard.store.db, run))?.agent ?? LOCAL_AGENT;
    const redaction = this.#redaction ?? new AttemptRedaction(this.guard, agent);
    this.#redaction = undefined;
    const shown = await redaction.redact({ ...report, calls: this.#steps.splice(0) }, run);
    return { ...shown, calls: shown.calls.map((step) => ({ ...step, answer: cut(step.answer, MAX_ANSWER_LENGTH) })) };
  }

  async #record(request: CallRequest, call: Guard["call"]): Promise<ToolResult> {
    const { caller, name, args } = request;
    const access = this.guard.access(caller);
    const tool = access.tool(name);
    const redaction = (this.#redaction ??= new AttemptRedaction(this.guard, caller.agent));
    const step: Step = {
      tool: tool?.id ?? name,
      args: redaction.noteArguments(args, tool),
      effect: tool ? effectOf(tool, request, this.guard) : "read",
      answer: "",
      is_error: true,
      repeat: false,
      faults: [],
    };
    if (this.#steps.length < MAX_STEPS) this.#steps.push(step);
    if (tool)
      this.faults.expect({
        upstream: tool.upstream,
        name: tool.name,
        args,
        write: step.effect !== "read",
        faults: step.faults,
      });

    const result = await call(request).catch((error: unknown) => {
      step.answer = messageOf(error);
      throw error;
    });
    const { [RECEIPT_KEY]: found, ...meta } = result._meta ?? {};
    const receipt = found as Receipt | undefined;
    redaction.noteResult(result);
    step.answer = cut(textOf(result), MAX_UNREDACTED_LENGTH);
    step.is_error = result.isError === true;
    step.outcome = receipt?.outcome;
    step.repeat = receipt?.repeat_of !== undefined;
    // In the baseline, the receipt is used for scoring and hidden from the agent.
    return this.arm === "baseline" ? { ...result, _meta: meta } : result;
  }
}

/** An entry that only a lookup could choose counts as a plain write. */
function effectOf(tool: CatalogTool, { args, caller }: CallRequest, guard: Guard): Step["effect"] {
  const vars = { args, tool: tool.id, ...actorVars(caller) };
  const chosen = entryFor(tool, {
    vars,
    facts: new Facts(),
    nowMs: guard.clock.now(),
    maxSteps: guard.settings.bounds.steps,
  });
  if ("error" in chosen) return "write";
  const { effect, idempotent } = chosen.value.entry;
  return effect === "read" ? "read" : idempotent ? "idempotent_write" : "write";
}

function textOf({ content = [], structuredContent }: ToolResult): string {
  const texts = content.flatMap((part) => (isObject(part) && typeof part.text === "string" ? part.text : []));
  return texts.length > 0 ? texts.join("\n") : JSON.stringify(structuredContent ?? "");
}
