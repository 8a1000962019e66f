import { LRUCache } from "lru-cache";
import { type Clock, sleep } from "../../base/clock.js";
import type { Log } from "../../base/log.js";
import type { Random } from "../../base/random.js";
import { cut } from "../../base/visible.js";
import { maskSecrets } from "../../redaction/secrets.js";
import {
  connectionId,
  type ConnectionRow,
  deleteConnection,
  findConnection,
  leaseConnection,
  putConnection,
  releaseConnection,
} from "../../store/connections.js";
import { deleteSealedValue } from "../../store/sealed-values.js";
import type { Store } from "../../store/store.js";
import type { Tx } from "../../store/transaction.js";
import { TOKEN_TIMEOUT_MS } from "../http/token-request.js";
import {
  addressOf,
  expiryOf,
  fromTokens,
  type Grant,
  type NewGrant,
  type NoGrant,
  type PerUserUpstream,
  secretsOf,
} from "./grant.js";
import { renew } from "./renew.js";

/** Longer than a renewal can take, which is two token requests. */
const LEASE_MS = 3 * TOKEN_TIMEOUT_MS;
const POLL_MS = 50;
const SAVE_TRIES = 20;
const SAVE_RETRY_MS = 500;
const REASON_LENGTH = 300;

export interface GrantDeps {
  store: Store;
  clock: Clock;
  random: Random;
  log: Log;
  secrets: string[];
}

/** The users' credentials for one upstream, in the store. */
export class Grants {
  /** For a token exchange: the latest JWT with which each user has called this process. */
  private readonly presented = new LRUCache<string, string>({ max: 10_000 });
  private readonly renewing = new Map<string, Promise<Grant | NoGrant | undefined>>();

  constructor(
    readonly upstream: PerUserUpstream,
    private readonly deps: GrantDeps,
  ) {}

  present(user: string, jwt: string): void {
    const known = this.presented.get(user);
    if (known !== jwt) this.presented.set(user, later(known, jwt) ?? jwt);
  }

  async find(user: string): Promise<Grant | undefined> {
    return this.open(user, await findConnection(this.deps.store, this.idOf(user)));
  }

  save(user: string, grant: NewGrant): Promise<void> {
    return this.deps.store.write(async (tx) => {
      await this.put(tx, user, grant);
      tx.audit("connection.saved", { upstream: this.upstream.name, user });
    });
  }

  remove(user: string): Promise<void> {
    this.presented.delete(user);
    return this.deps.store.write(async (tx) => {
      if (await deleteConnection(tx, this.idOf(user)))
        tx.audit("connection.removed", { upstream: this.upstream.name, user, reason: "disconnected" });
    });
  }

  /** The grant as it is stored now, renewed first if its token is due or is the one that the upstream `refused`. */
  async current(user: string, refused?: string): Promise<Grant | NoGrant> {
    const { store } = this.deps;
    const exchanges = this.upstream.userAuth.kind === "exchange";
    for (;;) {
      const row = await findConnection(store, this.idOf(user));
      const grant = this.open(user, row);
      const nowMs = store.now();
      const newest = exchanges ? later(grant?.subjectToken, this.presented.get(user)) : undefined;
      const subject = newest !== undefined && (expiryOf(newest) ?? Infinity) > nowMs ? newest : undefined;
      const isDue = !grant || nowMs >= (grant.renewAtMs ?? Infinity) || grant.accessToken === refused;
      if (!isDue && (subject ?? grant.subjectToken) === grant.subjectToken) return grant;
      if (subject === undefined && !grant?.refreshToken) {
        if (grant && nowMs < (grant.expiresAtMs ?? Infinity)) return grant;
        return { problem: exchanges ? "signed_out" : grant ? "expired" : "not_connected" };
      }
      let renewing = this.renewing.get(user);
      if (!renewing) {
        const work = row && grant ? this.renewOnce(user, row, grant, subject) : this.beginExchange(user, row, subject);
        this.renewing.set(user, (renewing = work.finally(() => this.renewing.delete(user))));
      }
      const renewed = await renewing;
      if (renewed) return renewed;
    }
  }

  /** A refresh token that has been used must be replaced in the store before the store is closed. */
  async idle(): Promise<void> {
    while (this.renewing.size > 0) await Promise.allSettled(this.renewing.values());
  }

  /** Makes a row, so that replicas have something to lease. */
  private beginExchange(user: string, seen: ConnectionRow | undefined, subjectToken?: string): Promise<undefined> {
    return this.deps.store.write(async (tx) => {
      const id = this.idOf(user);
      await tx.lock(`connection:${id}`);
      if ((await findConnection(tx, id))?.version === seen?.version)
        await this.put(tx, user, unexchanged(subjectToken));
      return undefined;
    });
  }

  /** Undefined if the row has to be read again, because another process is renewing it or has changed it. */
  private async renewOnce(
    user: string,
    row: ConnectionRow,
    grant: Grant,
    subject: string | undefined,
  ): Promise<Grant | NoGrant | undefined> {
    const { store, clock, log, random, secrets } = this.deps;
    const leased = row.leased_until <= store.now() && (await store.write((tx) => leaseConnection(tx, row, LEASE_MS)));
    if (!leased) return sleep(clock, POLL_MS).then(() => undefined);
    const askedAtMs = store.now();
    const answer = await renew(this.upstream, grant, subject);
    if (!("why" in answer)) {
      const next = { ...grant, ...fromTokens(answer, askedAtMs), subjectToken: subject };
      const saved = await this.insist((tx) =>
        releaseConnection(tx, row, { version: random.hex(), sealed: this.seal(user, next) }),
      );
      return saved ? next : undefined;
    }
    const upstream = this.upstream.name;
    const detail = cut(maskSecrets(answer.why, [...secrets, ...secretsOf(grant), subject ?? ""]), REASON_LENGTH);
    log.warn({ upstream, user, reason: detail }, "could not renew a user's token");
    if (!answer.final) {
      await store.write((tx) => releaseConnection(tx, row));
      return store.now() < (grant.expiresAtMs ?? Infinity) ? grant : { problem: "unavailable", detail };
    }
    return store.write(async (tx) => {
      const { registration } = grant.server ?? {};
      if (answer.refused === "invalid_client" && registration) await deleteSealedValue(tx, registration);
      if (!(await deleteConnection(tx, row.id, row.version))) return undefined;
      if (grant.accessToken) tx.audit("connection.removed", { upstream, user, reason: "renewal_refused" });
      return subject === undefined ? { problem: "expired" } : { problem: "refused", detail };
    });
  }

  /** A rotated refresh token exists nowhere else, so a short outage of the store must not lose it. */
  private async insist<T>(work: (tx: Tx) => Promise<T>): Promise<T> {
    for (let tried = 1; ; tried++) {
      try {
        return await this.deps.store.write(work);
      } catch (error) {
        if (tried === SAVE_TRIES) throw error;
        await sleep(this.deps.clock, SAVE_RETRY_MS);
      }
    }
  }

  private put(tx: Tx, user: string, grant: NewGrant): Promise<void> {
    const { random } = this.deps;
    const sealed = this.seal(user, { ...grant, id: random.hex(), connectedAtMs: tx.now });
    return putConnection(tx, { id: this.idOf(user), version: random.hex(), leased_until: 0, sealed });
  }

  private idOf(user: string): string {
    return connectionId(this.upstream.name, user);
  }

  /** A grant is void in another user's row, and once the upstream has moved to another host or way of connecting. */
  private bindingOf(user: string): string {
    const { name, userAuth } = this.upstream;
    return JSON.stringify([name, user, addressOf(this.upstream).origin, userAuth.kind]);
  }

  private seal(user: string, grant: Grant): string {
    return this.deps.store.vault.seal(JSON.stringify({ binding: this.bindingOf(user), grant }));
  }

  private open(user: string, row: ConnectionRow | undefined): Grant | undefined {
    const text = row && this.deps.store.vault.open(row.sealed);
    const stored = text === undefined ? undefined : (JSON.parse(text) as { binding: string; grant: Grant });
    return stored?.binding === this.bindingOf(user) ? stored.grant : undefined;
  }
}

export function unexchanged(subjectToken: string | undefined): NewGrant {
  return { accessToken: "", renewAtMs: 0, expiresAtMs: 0, subjectToken };
}

/** The token that lasts longer. With a tie, the first. */
function later(first: string | undefined, second: string | undefined): string | undefined {
  if (first === undefined || second === undefined || first === second) return first ?? second;
  return (expiryOf(second) ?? 0) > (expiryOf(first) ?? 0) ? second : first;
}
