import { isObject } from "../base/json.js";
import { isUsableName, NAME_RULE } from "../base/visible.js";
import type { JwtSettings, Settings } from "../config/settings.js";
import type { Identity } from "../model/receipt.js";

/** Who a credential belongs to, or why it is not accepted. */
export type Identified = { identity: Identity } | { refused: string };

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
  { idClaim, rolesClaim }: Pick<JwtSettings, "idClaim" | "rolesClaim">,
  identities: Settings["identities"],
): Identified {
  const id = claimAt(claims, idClaim);
  if (typeof id !== "string" || id === "")
    return { refused: `The token has no "${idClaim}" claim to name its holder.` };

  if (!isUsableName(id)) return { refused: `The token's "${idClaim}" must have ${NAME_RULE}.` };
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
  return { identity: { id, roles: [...new Set([...(listed?.roles ?? []), ...roles])] } };
}
