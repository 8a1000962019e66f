import { exportJWK, generateKeyPair, type JWTPayload, SignJWT, UnsecuredJWT } from "jose";
import { listen } from "../notifications/receivers.js";

/** An identity provider's keys on a local server, and tokens good and bad. */
export async function issuer() {
  const [own, foreign] = [await generateKeyPair("ES256"), await generateKeyPair("ES256")];
  const jwk = { ...(await exportJWK(own.publicKey)), kid: "one" };
  const server = await listen((_request, response) => response.end(JSON.stringify({ keys: [jwk] })));
  const now = Math.floor(Date.now() / 1000);
  const usual = { iss: "https://id.example.com", aud: "readback", sub: "ada@example.com", exp: now + 3600 };

  const sign = (claims: JWTPayload, key: Parameters<SignJWT["sign"]>[0] = own.privateKey, alg = "ES256") =>
    new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg, kid: "one" }).sign(key);

  const groups = ["agent", "orchestrator", "approver", "auditor"];
  const bad = {
    "an expired token": await sign({ groups, exp: now - 60 }),
    "a token that never expires": await sign({ groups, exp: undefined }),
    "a token that is not valid yet": await sign({ groups, nbf: now + 3000 }),
    "a token for another audience": await sign({ groups, aud: "other" }),
    "a token from another issuer": await sign({ groups, iss: "https://other.example.com" }),
    "a token with no subject": await sign({ groups, sub: undefined }),
    "a token signed with another key": await sign({ groups }, foreign.privateKey),
    "a token signed with the public key as a secret": await sign({ groups }, Buffer.from(JSON.stringify(jwk)), "HS256"),
    "an unsigned token": new UnsecuredJWT({ ...usual, groups }).encode(),
  };
  const jwt = { issuer: usual.iss, audience: usual.aud, jwks_url: server.url, roles_claim: "groups" };
  return { server, jwt, sign, bad };
}
