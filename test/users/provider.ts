import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { createRemoteJWKSet, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";
import { visitor } from "../console/visitor.js";
import { cleanUp, freePort } from "../support/program.js";

export const CLIENT = { client_id: "readback", client_secret: "the proxy's secret at the provider" };
const EXCHANGE = "urn:ietf:params:oauth:grant-type:token-exchange";
const AUDIENCE = "https://readback.example.com";

/** A real OpenID provider. It registers clients, rotates refresh tokens, revokes a grant on a replay, and exchanges tokens. */
export async function startProvider(consoleUrl = "http://127.0.0.1") {
  const port = await freePort();
  const issuer = `http://localhost:${port}`;
  const life = { seconds: 600 };
  const requests: string[] = [];
  const provider = new Provider(issuer, {
    clients: [
      { ...CLIENT, redirect_uris: [`${consoleUrl}/sign-in/callback`], grant_types: ["authorization_code", EXCHANGE] },
    ],
    scopes: ["openid", "offline_access", "wiki"],
    cookies: { keys: ["signs the provider's cookies"] },
    ttl: {
      AccessToken: () => life.seconds,
      RefreshToken: 600,
      Grant: 600,
      IdToken: 600,
      Interaction: 600,
      Session: 600,
    },
    rotateRefreshToken: true,
    clientBasedCORS: () => false,
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: (_, audience) => ({ scope: "wiki", audience }) },
    },
    extraTokenClaims: () => ({ roles: ["agent"] }),
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
  });

  async function issue(accountId: string, audience: string, accessTokenFormat: string, expiresIn = life.seconds) {
    const client = await provider.Client.find(CLIENT.client_id);
    const resourceServer = new provider.ResourceServer(audience, { scope: "wiki", audience, accessTokenFormat });
    return new provider.AccessToken({
      accountId,
      client,
      resourceServer,
      expiresIn,
    } as never).save() as Promise<string>;
  }

  const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
  provider.registerGrantType(
    EXCHANGE,
    async (context, next) => {
      const { subject_token, audience } = context.oidc.params as Record<string, string>;
      const { payload } = await jwtVerify(subject_token, keys, { issuer, audience: AUDIENCE });
      if (payload.sub === "outsider") throw new errors.InvalidGrant("no access");
      const access_token = await issue(payload.sub!, audience, "opaque");
      context.body = { access_token, token_type: "Bearer", expires_in: life.seconds };
      await next();
    },
    ["subject_token", "subject_token_type", "audience"],
  );
  for (const event of ["grant.success", "grant.error"] as const)
    provider.on(event as "grant.success", ({ oidc }) =>
      requests.push(String(oidc.params?.grant_type).replace(/.*:/, "")),
    );

  const server = createServer(async (request, response) => {
    if (!request.url!.startsWith("/interaction/")) return provider.callback()(request, response);
    if (request.method === "GET")
      return response.setHeader("content-type", "text/html").end('<form method="post"><input name="account"></form>');
    const accountId = new URLSearchParams(await text(request)).get("account")!;
    const { client_id, scope, resource } = (await provider.interactionDetails(request, response)).params as Record<
      string,
      string
    >;
    const grant = new provider.Grant({ accountId, clientId: client_id });
    grant.addOIDCScope(scope);
    if (resource) grant.addResourceScope(resource, "wiki");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());

  return {
    issuer,
    life,
    /** The grant type of each request to the token endpoint. */
    requests,
    jwt: { issuer, audience: AUDIENCE, jwks_url: `${issuer}/jwks` },
    /** What this person's client would send to the proxy. */
    tokenOf: (account: string, seconds = 600) => issue(account, AUDIENCE, "jwt", seconds),
    holderOf: async (token: string) => (await provider.AccessToken.find(token))?.accountId as string | undefined,
    revoke: async (token: string) => (await provider.AccessToken.find(token))?.destroy(),
    /** Signs in with no browser, and gives the address that the person is sent back to. */
    async signIn(url: string, account: string) {
      const { send } = visitor(issuer);
      let to = (await send((await send(url)).to!, { account })).to!;
      while (to.startsWith(issuer)) to = (await send(to)).to!;
      return to;
    },
  };
}
