/** A request whose credential is missing, is not valid, or lacks the role. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: 401 | 403,
    message: string,
    readonly headers: Record<string, string> = {},
  ) {
    super(message);
  }
}
