import { LRUCache } from "lru-cache";
import type { Clock } from "../../base/clock.js";
import { isObject, type JsonObject, sha256 } from "../../base/json.js";
import { systemRandom } from "../../base/random.js";
import type { Caller } from "../../guard/request.js";
import type { Endpoint } from "./endpoint.js";
import type { HttpOutlet } from "./http-outlet.js";
import { limitExceeded, REFUSED, RpcFailure } from "./rpc.js";
import { ownerOf, Session } from "./session.js";

const IDLE_MS = 10 * 60_000;
const SWEEP_EVERY_MS = 60_000;
const ID = /^([\da-f]{32}-([a-z]*))-([\da-f]{16})$/;
/** The capabilities that decide what a client may be asked, each with its letter in a session's id. */
const CAPABILITY_CODES = {
  e: ["elicitation"],
  f: ["elicitation", "form"],
  u: ["elicitation", "url"],
  s: ["sampling"],
  t: ["sampling", "tools"],
  r: ["roots"],
} as const;

export class HttpSession extends Session {
  override stream: HttpOutlet | undefined = undefined;
  usedAtMs = 0;
  /** Whether it was opened elsewhere, or forgotten here, and so may have missed a change. */
  adopted = false;

  constructor(
    readonly id: string,
    readonly owner: string,
  ) {
    super();
  }
}

/**
 * The sessions of legacy HTTP clients. An id holds what a tool call needs, so a proxy that has never seen it (another
 * replica, or this one after a restart) takes the session up. The id grants nothing: every request is authenticated.
 */
export class Sessions {
  /** The least recently used comes first. */
  readonly #open = new Map<string, HttpSession>();
  readonly #deleted = new LRUCache<string, true>({ max: 10_000 });
  #stopSweeping: () => void;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly clock: Clock,
    private readonly max: number,
  ) {
    this.#stopSweeping = clock.after(SWEEP_EVERY_MS, () => this.#sweep());
  }

  create(caller: Caller, capabilities: JsonObject): HttpSession {
    const stem = `${systemRandom.hex()}-${encodeCapabilities(capabilities)}`;
    return this.find(`${stem}-${checksum(stem, ownerOf(caller))}`, caller, false);
  }

  /** Throws 404 for an id that is made up, deleted or someone else's, which tells the client to initialize again. */
  find(id: string, caller: Caller, adopted = true): HttpSession {
    const owner = ownerOf(caller);
    const known = this.#open.get(id);
    const session = known?.owner === owner ? known : this.#takeUp(id, caller, adopted);
    session.usedAtMs = this.clock.now();
    this.#open.delete(id);
    this.#open.set(id, session);
    return session;
  }

  delete(session: HttpSession): void {
    this.#deleted.set(session.id, true);
    this.#forget(session);
  }

  close(): void {
    this.#stopSweeping();
    for (const { stream } of this.#open.values()) stream?.end();
  }

  #takeUp(id: string, caller: Caller, adopted: boolean): HttpSession {
    const [, stem = "", letters = "", sealed] = ID.exec(id) ?? [];
    if (sealed !== checksum(stem, ownerOf(caller)) || this.#deleted.has(id)) {
      throw new RpcFailure(REFUSED, "Session not found. Send initialize to open a new one.", { status: 404 });
    }
    if (this.#open.size >= this.max) this.#makeRoom();
    const session = new HttpSession(id, ownerOf(caller));
    session.capabilities = decodeCapabilities(letters);
    session.adopted = adopted;
    this.endpoint.open(session, caller);
    return session;
  }

  #makeRoom(): void {
    for (const session of this.#open.values()) if (isIdle(session)) return this.#forget(session);
    throw limitExceeded("sessions", `${this.max} sessions are in use`, 429);
  }

  #forget(session: HttpSession): void {
    this.#open.delete(session.id);
    this.endpoint.end(session);
    session.stream?.end();
  }

  #sweep(): void {
    const longAgoMs = this.clock.now() - IDLE_MS;
    for (const session of this.#open.values())
      if (session.usedAtMs < longAgoMs && isIdle(session)) this.#forget(session);
    this.#stopSweeping = this.clock.after(SWEEP_EVERY_MS, () => this.#sweep());
  }
}

function isIdle({ stream, running }: HttpSession): boolean {
  return !stream && running.size === 0;
}

/** It needs no secret: whoever forges an id only opens one more session of their own. */
function checksum(stem: string, owner: string): string {
  return sha256(`${stem} ${owner}`).slice(0, 16);
}

function encodeCapabilities(capabilities: JsonObject): string {
  const declared = Object.entries(CAPABILITY_CODES).filter(([, [name, part]]) => {
    const capability = capabilities[name];
    return isObject(capability) && (part === undefined || capability[part] !== undefined);
  });
  return declared.map(([letter]) => letter).join("");
}

function decodeCapabilities(letters: string): JsonObject {
  const capabilities: Record<string, JsonObject> = {};
  for (const [letter, [name, part]] of Object.entries(CAPABILITY_CODES)) {
    if (letters.includes(letter)) capabilities[name] = { ...capabilities[name], ...(part && { [part]: {} }) };
  }
  return capabilities;
}
