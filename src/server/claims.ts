import { isObject } from "../base/json.js";
import { isUsableName, NAME_RULE } from "../base/visible.js";
import type { JwtSettings, OidcSettings, Settings } from "../config/settings.js";
import type { Voter } from "../model/approval.js";

/** Who a credential belongs to, or why it is not accepted. A `wrongKey` may be a guess, and `unavailable` is no fault of the token's. */
export type Identified = { identity: Voter } | { refused: string; wrongKey?: boolean; unavailable?: boolean };

const RESERVED = ["local", "agent", "orchestrator", "approver", "auditor"];

/** A claim's name may itself hold dots (`https://example.com/roles`) or be a path (`realm_access.roles`). */
function claimAt(claims: Record<string, unknown>, name: string): unknown {
  const child = (value: unknown, key: string): unknown =>
    isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return child(claims, name) ?? name.split(".").reduce<unknown>(child, claims);
}

/**
 * The identity behind a token whose signature has been checked. Policies name roles and identities in one list, so
 * a name from the issuer must never stand for something that the operator meant otherwise.
 */
export function identityFromClaims(
  claims: Record<string, unknown>,
  provider: JwtSettings | OidcSettings,
  identities: Settings["identities"],
): Identified {
  const { idClaim, rolesClaim } = provider;
  const id = claimAt(claims, idClaim);
  if (typeof id !== "string" || id === "")
    return { refused: `The token has no "${idClaim}" claim to name its holder.` };

  if (!isUsableName(id)) return { refused: `The token's "${idClaim}" must have ${NAME_RULE}.` };
  if (isUnverified(claims, idClaim))
    return { refused: `Your identity provider has not verified your e-mail address, so "${idClaim}" cannot name you.` };
  if (omitsRoles(claims, rolesClaim)) {
    return {
      refused: `The token leaves out its holder's groups (a groups overage), so "${rolesClaim}" is incomplete. Have the issuer send app roles, or only the groups assigned to this application.`,
    };
  }
  const listed = identities.get(id);
  const knownRoles = new Set([...RESERVED, ...[...identities.values()].flatMap(({ roles }) => roles)]);
  if (listed ? listed.keyHash !== undefined : knownRoles.has(id)) {
    return { refused: `The token's "${idClaim}" is the name of a role, or of an identity that has a key of its own.` };
  }

  const claimed = claimAt(claims, rolesClaim);
  const names: unknown[] = typeof claimed === "string" ? claimed.split(" ") : Array.isArray(claimed) ? claimed : [];
  const roles = names
    .filter((name) => typeof name === "string")
    .filter((name) => name !== "" && (knownRoles.has(name) || !identities.has(name)));
  return {
    identity: { id, roles: [...new Set([...(listed?.roles ?? []), ...roles])], namespace: namespaceOf(provider) },
  };
}

/** An issuer may give one person another `sub` for each application. */
function namespaceOf(provider: JwtSettings | OidcSettings): string {
  const application = "audience" in provider ? provider.audience : provider.clientId;
  return [provider.issuer, provider.idClaim, ...(provider.idClaim === "sub" ? [application] : [])].join(" ");
}

function isUnverified(claims: Record<string, unknown>, idClaim: string): boolean {
  const isEmailClaim = /email(address)?$/i.test(idClaim);
  // Some providers copy the address into the user name.
  const isEmail = isEmailClaim || (idClaim !== "sub" && claimAt(claims, idClaim) === claims.email);
  if (!isEmail) return false;
  const verified = claimAt(claims, `${idClaim}_verified`) ?? claims.email_verified ?? claims.xms_edov;
  // Entra ID (`tid`) passes on any address that a user or a guest's tenant has set, unless xms_edov vouches for it.
  if (verified === undefined) return isEmailClaim && claims.tid !== undefined;
  return ![true, "true", 1, "1"].some((yes) => yes === verified);
}

/** A role can restrict as well as grant, so a token that only points at its roles must not pass as having none. */
function omitsRoles(claims: Record<string, unknown>, rolesClaim: string): boolean {
  const distributed = isObject(claims._claim_names) ? Object.keys(claims._claim_names) : [];
  if (distributed.includes(rolesClaim) || distributed.includes(rolesClaim.split(".")[0] ?? "")) return true;
  const hasOverage = distributed.includes("groups") || String(claims.hasgroups) === "true";
  // Entra ID can emit groups under another claim's name.
  return hasOverage && (rolesClaim === "groups" || claimAt(claims, rolesClaim) === undefined);
}
