import type { Clock } from "../../base/clock.js";
import { messageOf } from "../../base/problem.js";
import { maskSecrets } from "../../redaction/secrets.js";
import { type Failure, neverLeft } from "../attempt.js";
import type { Credential } from "../provider.js";
import type { Grant, NoGrant } from "./grant.js";
import type { Grants } from "./grants.js";

/** The requests of one attempt share one read of the store. */
const REUSE_MS = 250;
const MAX_TOKENS = 4;

/** One user's credential for one upstream. */
export class UserCredential implements Credential {
  private latest: { grant: Grant; atMs: number } | undefined;
  private refusedToken: string | undefined;
  private sent: string[] = [];

  constructor(
    private readonly grants: Grants,
    private readonly user: string,
    private readonly clock: Clock,
  ) {}

  /** Whether the upstream has answered 401 to the present token. */
  get isRefused(): boolean {
    return this.refusedToken !== undefined && this.refusedToken === this.latest?.grant.accessToken;
  }

  get canRenew(): boolean {
    return Boolean(this.latest?.grant.refreshToken ?? this.latest?.grant.subjectToken);
  }

  /** Asks the store, so a disconnection on any replica holds at once. Never rejects. */
  async load(): Promise<Grant | NoGrant> {
    const found = await this.grants
      .current(this.user, this.refusedToken)
      .catch((error: unknown): NoGrant => ({ problem: "unavailable", detail: messageOf(error) }));
    // An issuer may hand out the same token again.
    if (!("problem" in found) && found.renewAtMs !== this.latest?.grant.renewAtMs) this.refusedToken = undefined;
    this.latest = "problem" in found ? undefined : { grant: found, atMs: this.clock.now() };
    return found;
  }

  async current(): Promise<string | Failure> {
    const { latest } = this;
    const found = latest && this.clock.now() - latest.atMs < REUSE_MS ? latest.grant : await this.load();
    if ("problem" in found) return neverLeft(found.detail ?? "the user has no credential for it");
    if (!this.sent.includes(found.accessToken)) this.sent = [found.accessToken, ...this.sent].slice(0, MAX_TOKENS);
    return found.accessToken;
  }

  headersFor(token: string): Record<string, string> {
    const { userAuth } = this.grants.upstream;
    return userAuth.kind === "token"
      ? { [userAuth.header]: userAuth.prefix + token }
      : { authorization: `Bearer ${token}` };
  }

  refused(token: string): void {
    if (token === this.latest?.grant.accessToken) this.refusedToken = token;
  }

  mask<T>(value: T): T {
    return maskSecrets(value, this.sent);
  }
}
