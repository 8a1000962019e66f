import { METHOD_NOT_FOUND } from "@modelcontextprotocol/server";
import { isObject, type JsonObject } from "../../base/json.js";
import { CLIENT_ERROR, MISSING_CAPABILITY, type Peer, type RpcError, type ToolResult } from "../../base/mcp.js";
import { RECEIPT_KEY } from "../../model/receipt.js";
import { metaOf, type Profile } from "./revisions.js";
import { notification, REFUSED, type Request, RpcFailure } from "./rpc.js";
import type { Link } from "./session.js";

const MAX_OPEN_QUESTIONS = 64;
const LOG_LEVELS: unknown[] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];
const CAPABILITY_FOR = new Map([
  ["elicitation/create", "elicitation"],
  ["sampling/createMessage", "sampling"],
  ["roots/list", "roots"],
]);

/** One request as its handler sees it. */
export interface Exchange {
  request: Request;
  link: Link;
  modern: boolean;
  profile: Profile;
  signal: AbortSignal;
}

type Ask = (method: string, params: JsonObject, key?: string) => Promise<JsonObject>;

export function wantsLog({ logLevel }: Profile, { level }: JsonObject): boolean {
  return logLevel !== undefined && LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(logLevel);
}

export function supportsRequest({ capabilities }: Profile): boolean {
  return [...CAPABILITY_FOR.values()].some((name) => capabilities[name] !== undefined);
}

/** The client, as the guard and the upstream see it during one call. */
export class ClientPeer implements Peer {
  #lastProgress = -Infinity;
  #progressOffset = 0;
  #openQuestions = 0;
  #clientError: RpcFailure | undefined;

  constructor(
    /** The request that is waiting for the call now. A modern client's call has several, and none between them. */
    public exchange: Exchange | undefined,
    private readonly redact: (params: JsonObject) => JsonObject,
    private readonly put: Ask,
    readonly capabilities = exchange?.profile.capabilities ?? {},
    readonly wantsProgress = exchange !== undefined && metaOf(exchange.request.params).progressToken !== undefined,
  ) {}

  notify(method: string, params: JsonObject): void {
    if (!this.exchange || this.exchange.signal.aborted) return;
    const { link, profile, request } = this.exchange;
    if (method === CLIENT_ERROR) return void (this.#clientError = this.#failureOf(params as RpcError, this.exchange));
    if (method === "notifications/message" && !wantsLog(profile, params)) return;
    if (method !== "notifications/progress") return void link.outlet.send(notification(method, this.redact(params)));

    const { progressToken } = metaOf(request.params);
    const { progress, total } = params;
    if (progressToken === undefined || typeof progress !== "number") return;
    // Progress must increase, but the upstream counts from its own start after a hold or a retry.
    if (progress + this.#progressOffset <= this.#lastProgress) this.#progressOffset = this.#lastProgress + 1 - progress;
    this.#lastProgress = progress + this.#progressOffset;
    const shifted = {
      progress: this.#lastProgress,
      ...(typeof total === "number" && { total: total + this.#progressOffset }),
    };
    link.outlet.send(notification(method, { ...this.redact(params), ...shifted, progressToken }));
  }

  async ask(method: string, params: JsonObject, key?: string): Promise<JsonObject> {
    if (!this.#canAnswer(method, params))
      throw new RpcFailure(METHOD_NOT_FOUND, `The client does not support this ${method}.`);
    if (this.#openQuestions >= MAX_OPEN_QUESTIONS) {
      throw new RpcFailure(REFUSED, `A call may have ${MAX_OPEN_QUESTIONS} questions open at once.`);
    }
    this.#openQuestions++;
    try {
      return await this.put(method, this.redact(params), key);
    } finally {
      this.#openQuestions--;
    }
  }

  /** Throws the upstream's own error if only this client can mend it, and the call is known to have changed nothing. */
  orClientError(result: ToolResult): ToolResult {
    const receipt = result._meta?.[RECEIPT_KEY];
    if (this.#clientError && isObject(receipt) && receipt.outcome === "failed") throw this.#clientError;
    return result;
  }

  /** Each of these errors belongs to one era. A client that would not understand it reads it in the result's text. */
  #failureOf({ code, message, data }: RpcError, { modern }: Exchange): RpcFailure | undefined {
    const understood =
      code === MISSING_CAPABILITY ? modern : !modern && this.#canAnswer("elicitation/create", { mode: "url" });
    if (!understood) return undefined;
    const shown = this.redact({ message, data: data ?? null });
    return new RpcFailure(code, typeof shown.message === "string" ? shown.message : "", {
      data: shown.data,
      status: modern ? 400 : 200,
    });
  }

  #canAnswer(method: string, params: JsonObject): boolean {
    const name = CAPABILITY_FOR.get(method);
    const declared = name && this.capabilities[name];
    if (!isObject(declared)) return false;
    if (name === "sampling") return params.tools === undefined || declared.tools !== undefined;
    if (name !== "elicitation") return true;
    // An empty declaration dates from before there were modes, and means forms.
    return params.mode === "url"
      ? declared.url !== undefined
      : declared.form !== undefined || declared.url === undefined;
  }
}
