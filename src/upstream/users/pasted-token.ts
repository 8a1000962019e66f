import { Refusal } from "../../base/refusal.js";
import { fitsInHeader } from "../http/token-request.js";
import type { NewGrant, PerUserUpstream } from "./grant.js";
import { unexchanged } from "./grants.js";

/** A shorter one could not be masked in the upstream's answers without garbling them. */
const MIN_LENGTH = 4;
const MAX_LENGTH = 16_384;

/** A token that the user gives. For an upstream with `exchange`, it is the one to exchange. */
export function pastedGrant({ userAuth }: PerUserUpstream, pasted: string): NewGrant {
  const token = pasted.trim();
  if (token.length < MIN_LENGTH || token.length > MAX_LENGTH || !fitsInHeader(token)) {
    const rule = `A token has ${MIN_LENGTH} to ${MAX_LENGTH} visible ASCII characters, with no spaces.`;
    throw new Refusal("invalid", `${rule} Give the token alone, without "Bearer".`);
  }
  return userAuth.kind === "exchange" ? unexchanged(token) : { accessToken: token };
}
