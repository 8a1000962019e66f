import type { Clock } from "../base/clock.js";
import { listedAgents, LOCAL_AGENT } from "../config/agents.js";
import type { Settings } from "../config/settings.js";
import type { Caller } from "../guard/request.js";
import type { Voter } from "../model/approval.js";
import { baseUrl } from "../notifications/views.js";
import { Credentials } from "./credentials.js";
import { HttpRefusal } from "./http-refusal.js";
import type { Source, WrongKeys } from "./wrong-keys.js";

export const RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource";

const LOCAL: Caller = { agent: LOCAL_AGENT };
const RUN_TOKEN_PREFIX = "rbr_";

interface Guarded {
  settings: Settings;
  clock: Clock;
  upstreams?: { present(user: string, jwt: string): void };
  callerForToken(token: string): Promise<Caller | undefined>;
}

function bearer(authorization: string | undefined): string | undefined {
  return /^bearer +(\S.*)$/i.exec(authorization ?? "")?.[1];
}

/** Turns an Authorization header into who is asking, and checks their role. */
export class Auth {
  readonly #credentials: Credentials;
  readonly #admitsLocal: boolean;

  constructor(
    private readonly guard: Guarded,
    private readonly wrongKeys?: WrongKeys,
  ) {
    this.#credentials = new Credentials(guard.settings, guard.clock);
    this.#admitsLocal = !guard.settings.jwt && listedAgents(guard.settings).length === 0;
  }

  /** The holder of an API key or a JWT. */
  async identify(authorization: string | undefined): Promise<Voter | undefined> {
    const credential = bearer(authorization);
    const found = credential === undefined ? undefined : await this.#credentials.check(credential);
    return found && "identity" in found ? found.identity : undefined;
  }

  /** The same, if they have one of `roles`; otherwise it throws HttpRefusal. A failure counts against `source`. */
  async require(authorization: string | undefined, roles: readonly string[], source?: Source): Promise<Voter> {
    const credential = bearer(authorization);
    if (credential === undefined) throw this.#refusal('Send a credential as "Authorization: Bearer <key>".');
    const found = await this.#credentials.check(credential);
    if ("refused" in found) {
      const why = credential.startsWith(RUN_TOKEN_PREFIX) ? "A run's token works only on /mcp." : found.refused;
      // A 401 would send the client off to sign in again, which cannot help.
      if (found.unavailable) throw new HttpRefusal(503, why, { "retry-after": "5" });
      if (found.wrongKey) throw await this.#wrongKey(why, source);
      if (source) this.wrongKeys?.recordRefusedToken(source, why);
      throw this.#refusal(why, "invalid_token");
    }
    this.requireRole(found.identity, roles);
    return found.identity;
  }

  requireRole({ roles: own, namespace }: Voter, roles: readonly string[]): void {
    if (roles.length === 0 || roles.some((role) => own.includes(role))) return;
    const claim = namespace === undefined ? undefined : this.guard.settings.jwt?.rolesClaim;
    const where =
      claim === undefined
        ? ""
        : ` The token's "${claim}" claim lacks it, and so does its entry under "identities", if any.`;
    throw this.#refusal(`This needs the role ${roles.join(" or ")}.${where}`, "insufficient_scope");
  }

  /** Who is calling /mcp. A bad credential never falls back to `local`, which may do more than a run's terms allow. */
  async caller(authorization: string | undefined, source?: Source): Promise<Caller> {
    if (authorization === undefined && this.#admitsLocal) return LOCAL;
    const credential = bearer(authorization);
    if (!credential?.startsWith(RUN_TOKEN_PREFIX)) {
      const { id, roles, namespace } = await this.require(authorization, ["agent"], source);
      // Only a JWT has a namespace. An API key is never offered for exchange.
      if (credential && namespace !== undefined) this.guard.upstreams?.present(id, credential);
      return { agent: { id, roles } };
    }
    const caller = await this.guard.callerForToken(credential);
    if (caller) return caller;
    throw await this.#wrongKey("This token belongs to no open run.", source);
  }

  async #wrongKey(message: string, source: Source | undefined): Promise<HttpRefusal> {
    const refusal = this.#refusal(message, "invalid_token");
    return source && this.wrongKeys ? this.wrongKeys.record(source, refusal) : refusal;
  }

  #refusal(message: string, error?: "invalid_token" | "insufficient_scope"): HttpRefusal {
    const { settings } = this.guard;
    const parameters = [
      'realm="readback"',
      ...(error ? [`error="${error}"`] : []),
      ...(error === "insufficient_scope" ? [`error_description="${message.replace(/\..*/, "")}"`] : []),
      ...(settings.jwt?.scopes ? [`scope="${settings.jwt.scopes.join(" ")}"`] : []),
      ...(settings.jwt ? [`resource_metadata="${baseUrl(settings)}${RESOURCE_METADATA_PATH}/mcp"`] : []),
    ];
    const headers = { "www-authenticate": `Bearer ${parameters.join(", ")}` };
    return new HttpRefusal(error === "insufficient_scope" ? 403 : 401, message, headers);
  }
}
