import type { Clock } from "../../base/clock.js";
import type { RemoteUpstream } from "../../config/settings.js";
import { type Failure, neverLeft } from "../attempt.js";
import { renewAfterMs, requestToken } from "./token-request.js";

const DEFAULT_LIFETIME_SECONDS = 3600;

/** OAuth client credentials. A token is renewed before a request is sent, because a request is never sent again. */
export class ClientCredentials {
  private token: { value: string; renewAtMs: number } | undefined;
  private fetching: Promise<string | Failure> | undefined;

  constructor(
    private readonly oauth: NonNullable<RemoteUpstream["oauth"]>,
    private readonly resource: string,
    private readonly clock: Clock,
  ) {}

  async current(): Promise<string | Failure> {
    if (this.token && this.clock.now() < this.token.renewAtMs) return this.token.value;
    return (this.fetching ??= this.fetch().finally(() => (this.fetching = undefined)));
  }

  refused(value: string): void {
    if (this.token?.value === value) this.token = undefined;
  }

  private async fetch(): Promise<string | Failure> {
    const { scope, resource = this.resource } = this.oauth;
    const askedAtMs = this.clock.now();
    const parameters = { ...(resource && { resource }), ...(scope && { scope }) };
    const answer = await requestToken(this.oauth, "client_credentials", parameters);
    if ("why" in answer)
      return answer.refused === undefined
        ? neverLeft(answer.why)
        : { end: "http_error", status: 401, body: answer.why };
    const lifeMs = (answer.expires_in ?? DEFAULT_LIFETIME_SECONDS) * 1000;
    this.token = { value: answer.access_token, renewAtMs: askedAtMs + renewAfterMs(lifeMs) };
    return answer.access_token;
  }
}
