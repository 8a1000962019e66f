/** A request whose credential is missing, is not valid, lacks the role, or is one wrong key too many. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: 401 | 403 | 429,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}
