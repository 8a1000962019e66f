import { isObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import { messageOf } from "../base/problem.js";
import { cut } from "../base/visible.js";
import { Facts } from "../expr/facts.js";
import type { Guard } from "../guard/guard.js";
import type { CallRequest } from "../guard/request.js";
import { type Receipt, RECEIPT_KEY } from "../model/receipt.js";
import type { CatalogTool } from "../policy/catalog.js";
import { entryFor, possibleEntries } from "../policy/entry.js";
import { redactText, redactValue } from "../redaction/redact.js";
import type { Faults } from "./faults.js";
import type { Arm, Step } from "./results.js";

const MAX_STEPS = 1000;
const MAX_ANSWER_LENGTH = 2000;

/** Stands between the agent and the guard. It tells the faults which call is which, and keeps what the agent saw. */
export class Recorder {
  #steps: Step[] = [];

  constructor(
    private readonly guard: Guard,
    private readonly faults: Faults,
    private readonly arm: Arm,
  ) {
    const call = guard.call.bind(guard);
    guard.call = (request) => this.#record(request, call);
  }

  /** The calls since the last time. */
  take(): Step[] {
    return this.#steps.splice(0);
  }

  async #record(request: CallRequest, call: Guard["call"]): Promise<ToolResult> {
    const { caller, name, args } = request;
    const access = this.guard.access(caller);
    const tool = access.tool(name);
    const hidden = tool
      ? [...access.redactions(tool.id), ...possibleEntries(tool).flatMap((entry) => entry.secretArgs)]
      : [];
    const step: Step = {
      tool: tool?.id ?? name,
      args: redactValue(args, hidden),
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
    step.answer = cut(redactText(textOf(result), hidden, [args]), MAX_ANSWER_LENGTH);
    step.is_error = result.isError === true;
    step.outcome = receipt?.outcome;
    step.repeat = receipt?.repeat_of !== undefined;
    // With the guard off, the receipt is the judge's secret.
    return this.arm === "baseline" ? { ...result, _meta: meta } : result;
  }
}

/** An entry that only a lookup could choose counts as a plain write. */
function effectOf(tool: CatalogTool, { args, caller }: CallRequest, guard: Guard): Step["effect"] {
  const vars = { args, tool: tool.id, agent: { id: caller.agent.id, roles: [...caller.agent.roles] } };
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
