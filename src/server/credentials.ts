import { hash, timingSafeEqual } from "node:crypto";
import type { Clock } from "../base/clock.js";
import type { Settings } from "../config/settings.js";
import type { Identity } from "../model/receipt.js";
import type { Identified } from "./claims.js";
import type { JwtCheck } from "./jwt.js";

/** API keys and JWTs, wherever they are presented: in a header or to a command. */
export class Credentials {
  readonly #keys: { digest: Buffer; identity: Identity }[];
  #checkJwt: Promise<JwtCheck> | undefined;

  constructor(
    private readonly settings: Pick<Settings, "identities" | "jwt">,
    private readonly clock: Clock,
  ) {
    // A copy, because identities are stored with calls and the digest must not go along.
    this.#keys = [...settings.identities.values()].flatMap(({ id, roles, keyHash }) =>
      keyHash === undefined ? [] : [{ digest: Buffer.from(keyHash, "hex"), identity: { id, roles } }],
    );
  }

  async check(credential: string): Promise<Identified> {
    const digest = hash("sha256", credential, "buffer");
    // Every key is compared, so the time taken says nothing of which one came close.
    const [match] = this.#keys.filter((key) => timingSafeEqual(key.digest, digest));
    if (match) return { identity: match.identity };

    const { jwt, identities } = this.settings;
    if (!jwt || credential.split(".", 4).length !== 3) return { refused: "No identity has this key.", wrongKey: true };
    this.#checkJwt ??= import("./jwt.js").then(({ jwtCheck }) => jwtCheck(jwt, identities, this.clock));
    return (await this.#checkJwt)(credential);
  }
}
