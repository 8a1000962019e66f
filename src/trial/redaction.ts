import type { Json, JsonObject } from "../base/json.js";
import type { ToolResult } from "../base/mcp.js";
import type { Guard } from "../guard/guard.js";
import type { Identity } from "../model/receipt.js";
import { admitArguments } from "../policy/arguments.js";
import type { CatalogTool } from "../policy/catalog.js";
import { refusedArguments, secretsIn } from "../policy/secret-args.js";
import { learnFrom } from "../redaction/call.js";
import { allHiddenFields, redactionsIn } from "../redaction/lookups.js";
import { redactRecord } from "../redaction/record.js";
import { redactResultWith } from "../redaction/redact.js";
import { Redactor } from "../redaction/redactor.js";
import { callsOfRun } from "../store/calls.js";

/**
 * Collects the hidden values that pass through one attempt. With the guard off the agent sees them all, and may repeat
 * them in any later call or in its output, so the attempt is redacted as a whole when it has ended.
 */
export class AttemptRedaction {
  readonly #fields: string[];
  readonly #redactor: Redactor;
  readonly #secrets: Json[] = [];

  constructor(
    private readonly guard: Guard,
    agent: Identity,
  ) {
    const { rulebook } = guard;
    const access = guard.access({ agent });
    const lookups = [...rulebook.adapters].flatMap(([upstream, adapter]) =>
      [...adapter.lookups.keys()].map((name) => `${upstream}.${name}`),
    );
    this.#fields = redactionsIn(lookups, allHiddenFields(access, rulebook), access, rulebook);
    this.#redactor = new Redactor(this.#fields);
  }

  /** Returns the arguments to record. */
  noteArguments(args: JsonObject, tool: CatalogTool | undefined): JsonObject {
    this.#redactor.learn(args);
    if (!tool) return args;
    this.#secrets.push(...secretsIn(args, tool));
    return "problems" in admitArguments(tool, args)
      ? refusedArguments(args, tool, this.#fields, (value) => this.#redactor.learn(value, true))
      : args;
  }

  noteResult(result: ToolResult): void {
    redactResultWith(result, this.#redactor);
  }

  async redact<T extends object>(record: T, run: string): Promise<T> {
    const { store, settings } = this.guard;
    for await (const call of callsOfRun(store, run)) learnFrom(call, this.#fields, this.#redactor);
    return redactRecord(record, this.#redactor, [...settings.secrets, ...this.#secrets]);
  }
}
