/** A request whose credential is missing, is not valid, lacks the role, is one wrong key too many, or cannot be checked now. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: 401 | 403 | 429 | 503,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}
