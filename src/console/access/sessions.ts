import { randomBytes } from "node:crypto";
import { sha256 } from "../../base/json.js";
import type { Settings } from "../../config/settings.js";
import type { Voter } from "../../model/approval.js";
import type { Identity } from "../../model/receipt.js";
import type { Store } from "../../store/store.js";

const LINK_MS = 10 * 60_000;

/** A link can be exchanged for a session, but is not a session itself. */
type Kind = "session" | "link";
type Stored = { who: Voter; terms: string };

/** Sessions, kept in the store so that replicas share them. Only digests are stored, so a copy grants nothing. */
export class Sessions {
  constructor(private readonly parts: { store: Store; settings: Settings }) {}

  open(who: Voter): Promise<string> {
    return this.#issue("session", who, this.parts.settings.console.sessionMs);
  }

  /** The token of a sign-in link, which works once and for ten minutes. */
  invite(who: Identity): Promise<string> {
    return this.#issue("link", who, LINK_MS);
  }

  async holder(kind: Kind, token: string | undefined): Promise<Voter | undefined> {
    if (token === undefined) return undefined;
    const { store } = this.parts;
    const row = await store.db
      .selectFrom("sessions")
      .select("doc")
      .where("id", "=", idOf(kind, token))
      .where("expires_at", ">", store.now())
      .executeTakeFirst();
    const stored = row && (JSON.parse(row.doc) as Stored);
    return stored && stored.terms === this.#terms(stored.who, token) ? stored.who : undefined;
  }

  /** False if it was gone already. */
  async end(kind: Kind, token: string): Promise<boolean> {
    const { numDeletedRows } = await this.parts.store.write(({ db }) =>
      db.deleteFrom("sessions").where("id", "=", idOf(kind, token)).executeTakeFirstOrThrow(),
    );
    return numDeletedRows > 0n;
  }

  async #issue(kind: Kind, { id, roles, namespace }: Voter, lifeMs: number): Promise<string> {
    const token = randomBytes(32).toString("base64url");
    const who = { id, roles, namespace };
    const doc = JSON.stringify({ who, terms: this.#terms(who, token) } satisfies Stored);
    await this.parts.store.write(async ({ db, now }) => {
      await db.deleteFrom("sessions").where("expires_at", "<=", now).execute();
      await db
        .insertInto("sessions")
        .values({ id: idOf(kind, token), expires_at: now + lifeMs, doc })
        .execute();
    });
    return token;
  }

  /** The settings that a session depends on. Changing a key, a role or the provider invalidates it. */
  #terms({ id }: Identity, token: string): string {
    const { identities, oidc, console } = this.parts.settings;
    const listed = identities.get(id);
    const way = listed?.keyHash ? console.keySignIn : [oidc?.issuer, oidc?.clientId, oidc?.idClaim, oidc?.rolesClaim];
    return sha256(JSON.stringify([token, listed, way]));
  }
}

function idOf(kind: Kind, token: string): string {
  return sha256(`${kind} ${token}`);
}

/** The CSRF token. Another site can make a browser send the cookie, but cannot read it to derive this. */
export function csrfFor(token: string): string {
  return sha256(`csrf ${token}`);
}
