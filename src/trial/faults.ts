import { canonical, type JsonObject, sha256 } from "../base/json.js";
import type { Connection } from "../upstream/connection.js";
import { intercept } from "../upstream/intercept.js";
import type { Attempt, CallOptions, RequestOptions, ToolProvider } from "../upstream/provider.js";
import { acknowledgement } from "./acknowledgement.js";
import { FAULT_KINDS, type FaultKind } from "./results.js";

export type FaultRates = { seed: number } & Record<FaultKind, number>;

/** A call of the agent, in the upstream's terms. Faults that hit it are added to `faults`. */
export type AgentCall = { upstream: string; name: string; args: JsonObject; write: boolean; faults: FaultKind[] };

/** The fault for `key`, if any. It depends on nothing else, so one draw never affects another. */
export function draw(rates: FaultRates, key: readonly (string | number)[]): FaultKind | undefined {
  let point = parseInt(sha256(JSON.stringify([rates.seed, ...key])).slice(0, 12), 16) / 2 ** 48;
  return FAULT_KINDS.find((kind) => (point -= rates[kind]) < 0);
}

/**
 * Injects faults between the proxy and its upstreams. A send is keyed by tool, call number and attempt number, and a
 * lookup by its arguments. So both arms get the same faults, whatever requests the guard adds.
 */
export class Faults {
  #attempt: readonly (string | number)[] | undefined;
  #calls: (AgentCall & { ordinal: number })[] = [];
  readonly #counts = new Map<string, number>();

  constructor(private readonly rates: FaultRates | undefined) {}

  begin(task: string, attempt: number): void {
    this.#attempt = [task, attempt];
    this.#calls = [];
    this.#counts.clear();
  }

  end(): void {
    this.#attempt = undefined;
  }

  expect(call: AgentCall): void {
    this.#calls.push({ ...call, ordinal: this.#count(["call", call.upstream, call.name]) });
  }

  wrap(connection: Connection): Connection {
    return intercept(connection, {
      call: (...sent) => this.#call(...sent),
      read: (source, target, values, options) =>
        injectFault(this.#forLookup([source.name, target, canonical(values)], options), () =>
          source.read(target, values, options),
        ),
    });
  }

  async #call(provider: ToolProvider, tool: string, args: JsonObject, options: CallOptions): Promise<Attempt> {
    const send = (): Promise<Attempt> => provider.call(tool, args, options);
    if (options.purpose !== "call") {
      return injectFault(this.#forLookup([provider.name, tool, canonical(args)], options), send);
    }
    const fault = this.#forCall(provider.name, tool, args);
    if (fault !== "dropped_write") return injectFault(fault, send);
    const definition = provider.tools().find(({ name }) => name === tool);
    return { end: "answered", result: acknowledgement(definition?.outputSchema, args) };
  }

  #forCall(upstream: string, name: string, sent: JsonObject): FaultKind | undefined {
    // The guard may have added fixed arguments and an idempotency key.
    const wasSent = (args: JsonObject): boolean => canonical({ ...sent, ...args }) === canonical(sent);
    const call = this.#calls.findLast((one) => one.upstream === upstream && one.name === name && wasSent(one.args));
    const fault = call && this.#draw(["send", upstream, name, call.ordinal]);
    if (!fault || (fault === "dropped_write" && !call.write)) return undefined;
    call.faults.push(fault);
    return fault;
  }

  #forLookup(question: string[], { purpose }: RequestOptions): FaultKind | undefined {
    return purpose === "run_verdict" ? undefined : this.#draw(["lookup", ...question]);
  }

  #draw(key: (string | number)[]): FaultKind | undefined {
    return this.rates && this.#attempt && draw(this.rates, [...this.#attempt, ...key, this.#count(key)]);
  }

  #count(key: (string | number)[]): number {
    const text = JSON.stringify(key);
    const count = (this.#counts.get(text) ?? 0) + 1;
    this.#counts.set(text, count);
    return count;
  }
}

async function injectFault(fault: FaultKind | undefined, send: () => Promise<Attempt>): Promise<Attempt> {
  if (fault === "unavailable") return { end: "http_error", status: 503, body: "Service Unavailable" };
  if (fault === "rate_limited") return { end: "http_error", status: 429, body: "Too Many Requests" };
  const attempt = await send();
  return fault === "lost_reply" ? { end: "lost", detail: "the connection was reset" } : attempt;
}
