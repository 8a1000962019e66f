import { messageOf } from "./problem.js";

const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(VERIFY|GET_ISSUER)|CERT_ALTNAME/;

/** Why a connection to PostgreSQL failed. Unlike libpq, the driver checks the certificate under `sslmode=require`. */
export function whyNotConnected(error: unknown): string {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const code = cause instanceof Error && "code" in cause ? String(cause.code) : "";
  const mend = UNTRUSTED.test(code)
    ? ". The server's certificate is checked even with sslmode=require: add sslrootcert=FILE to the URL, with its CA, or use sslmode=no-verify to encrypt without checking"
    : "";
  return (messageOf(cause) || code) + mend;
}
