import { createRemoteJWKSet, customFetch, errors, jwtVerify } from "jose";
import { LRUCache } from "lru-cache";
import type { Clock } from "../base/clock.js";
import { fetchOnce } from "../base/http.js";
import { sha256 } from "../base/json.js";
import type { JwtSettings, Settings } from "../config/settings.js";
import { type Identified, identityFromClaims } from "./claims.js";

// With a symmetric algorithm, anyone who can read the issuer's keys could sign.
const ALGORITHMS = [
  "RS256",
  "RS384",
  "RS512",
  "PS256",
  "PS384",
  "PS512",
  "ES256",
  "ES384",
  "ES512",
  "EdDSA",
  "Ed25519",
];
const NOT_SIGNED = "The token is not signed by the issuer.";
const NOT_ASYMMETRIC = "The token is not signed with an asymmetric algorithm.";
const NO_KEYS = "The issuer's keys could not be fetched.";
const SKEW_SECONDS = 5;
const REMEMBER_MS = 60_000;
const REMEMBERED_TOKENS = 10_000;

export type JwtCheck = (token: string) => Promise<Identified>;

export function jwtCheck(jwt: JwtSettings, identities: Settings["identities"], clock: Clock): JwtCheck {
  const keys = createRemoteJWKSet(new URL(jwt.jwksUrl), { [customFetch]: fetchOnce });
  // An agent sends one token with every call, and its signature costs more than the rest of a read.
  const accepted = new LRUCache<string, { found: Identified; untilMs: number }>({ max: REMEMBERED_TOKENS });

  return async (token) => {
    const [digest, nowMs] = [sha256(token), clock.now()];
    const known = accepted.get(digest);
    if (known && nowMs < known.untilMs) return known.found;
    try {
      const { payload } = await jwtVerify(token, keys, {
        algorithms: ALGORITHMS,
        issuer: jwt.issuer,
        audience: jwt.audience,
        requiredClaims: ["exp"],
        clockTolerance: SKEW_SECONDS,
        currentDate: new Date(nowMs),
      });
      const found = identityFromClaims(payload, jwt, identities);
      accepted.set(digest, { found, untilMs: Math.min((payload.exp ?? 0) * 1000, nowMs + REMEMBER_MS) });
      return found;
    } catch (error) {
      const refused = whyRefused(error);
      return {
        refused,
        wrongKey: refused === NOT_SIGNED || refused === NOT_ASYMMETRIC,
        unavailable: refused === NO_KEYS,
      };
    }
  };
}

function whyRefused(error: unknown): string {
  if (error instanceof errors.JWTExpired) return "The token has expired.";
  if (error instanceof errors.JWTClaimValidationFailed)
    return `The token's "${error.claim}" claim is missing or wrong.`;
  if (error instanceof errors.JOSEAlgNotAllowed) return NOT_ASYMMETRIC;
  const aboutToken =
    error instanceof errors.JOSEError && !/^ERR_(JOSE_GENERIC|JWKS_TIMEOUT|JWKS_INVALID)$/.test(error.code);
  return aboutToken ? NOT_SIGNED : NO_KEYS;
}
