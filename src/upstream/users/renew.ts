import type { TokenExchange } from "../../config/user-auth.js";
import { requestToken, type TokenFailure, type Tokens } from "../http/token-request.js";
import type { Grant, PerUserUpstream } from "./grant.js";

const TOKEN_EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";

/** `final`: this grant will never work again. A fault of the proxy's own client or of the network is not final. */
export type RenewFailure = TokenFailure & { final: boolean };

/** One request for a new access token: an exchange of `subjectToken` if there is one, or else a refresh. */
export async function renew(
  { userAuth }: PerUserUpstream,
  grant: Grant,
  subjectToken: string | undefined,
): Promise<Tokens | RenewFailure> {
  if (userAuth.kind !== "exchange") return (await import("./oauth-client.js")).refresh(userAuth, grant);
  const answer = await (subjectToken === undefined
    ? requestToken(userAuth, "refresh_token", { refresh_token: grant.refreshToken ?? "" })
    : exchange(userAuth, subjectToken));
  if (!("why" in answer)) return answer;
  return { ...answer, final: answer.refused !== undefined && answer.refused !== "invalid_client" };
}

function exchange(client: TokenExchange, subjectToken: string): Promise<Tokens | TokenFailure> {
  const { audience, scope } = client;
  return requestToken(client, TOKEN_EXCHANGE, {
    subject_token: subjectToken,
    subject_token_type: ACCESS_TOKEN,
    ...(audience && { audience }),
    ...(scope && { scope }),
  });
}
