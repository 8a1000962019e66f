import type { ClientAuth } from "openid-client";

/**
 * OAuth client authentication by HTTP Basic. openid-client's own also escapes "-", "_" and ".", which issuers that decode
 * nothing, such as Google, take for a wrong secret.
 */
export function clientSecretBasic(clientId: string, secret: string): ClientAuth {
  const credentials = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(secret)}`);
  return (_server, _client, _body, headers) => headers.set("authorization", `Basic ${credentials}`);
}
