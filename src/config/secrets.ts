import type { SettingsFile } from "./settings-schema.js";
import type { Environment, Filled } from "./variables.js";

/** Masking anything shorter in texts would garble them, and would give the secret away by the gaps. */
const MIN_SECRET_LENGTH = 6;

const SECRET_NAME = /secret|token|passw|pwd|credential|cookie|authoriz|(?:^|[_-])(?:pass|pat|auth|sig)$|key$|dsn/i;
const FLAG_AND_VALUE = /^-+([\w-]+)[=\n]([^-].*)/gm;
const PATH_OR_URL = /^(?:[~.]{0,2}\/[\w. @-]+(?:\/[\w. @-]*)*$|[A-Za-z]:\\|[a-z][a-z0-9+]*:\/\/)/;

/** The keys of readback.yaml whose values a message may quote. */
const HARMLESS_KEYS = new Set(
  `listen policies mode clock deadline adapter timeout prefix sampling transport type cwd max_rows max_bytes roles events
  wait expire idle max_pending key_file checkpoint_every retain log_level message_bytes depth requests_per_second
  concurrent_calls sessions lookups steps history`.split(/\s+/),
);

/** By its name, or by being a long jumble of letters and digits. */
export function looksLikeCredential(name: string, value: string, minLength = MIN_SECRET_LENGTH): boolean {
  if (value.length < minLength || PATH_OR_URL.test(value) || /^(true|false)$/i.test(value)) return false;
  return SECRET_NAME.test(name) || (!/\s/.test(value) && /(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{20}/i.test(value));
}

/** The password and the credential-like parameters of a URL. */
export function credentialsInUrl(text: string): string[] {
  if (!text.includes("://") || !URL.canParse(text)) return [];
  const { password, searchParams } = new URL(text);
  const decoded = new URLSearchParams(`p=${password.replaceAll("+", "%2B").replaceAll("&", "%26")}`).get("p") ?? "";
  const parameters = [...searchParams].filter(([name, value]) => looksLikeCredential(name, value));
  return [password, decoded, ...parameters.map(([, value]) => value)].filter((value) => value !== "");
}

/** Longest first, so that masking one never leaves a part of another behind. */
export function secretsOf(file: SettingsFile, filled: readonly Filled[], env: Environment): string[] {
  const upstreams = Object.values(file.upstreams);
  const channels = Object.values(file.channels);
  const named = [
    ...upstreams.flatMap(({ env, headers }) => [...Object.entries(env ?? {}), ...Object.entries(headers ?? {})]),
    ...upstreams.flatMap(({ args }) =>
      [...(args ?? []).join("\n").matchAll(FLAG_AND_VALUE)].map(([, flag = "", value = ""]) => [flag, value] as const),
    ),
    ...channels.flatMap(({ headers }) => Object.entries(headers ?? {})),
    ...filled.map(({ variable, value }) => [variable, value] as const),
  ].filter(([name, value]) => looksLikeCredential(name, value));
  const urls = [
    file.store,
    env.HTTP_PROXY,
    env.HTTPS_PROXY,
    env.http_proxy,
    env.https_proxy,
    ...channels.map(({ webhook, email }) => webhook ?? email?.smtp),
    ...upstreams.flatMap(({ url, sql, http, args, env }) => [
      url,
      sql,
      http,
      ...(args ?? []),
      ...Object.values(env ?? {}),
    ]),
  ];
  const secrets = [
    ...[file.secret_key].flat(),
    ...upstreams.map(({ user_auth }) => (user_auth?.oauth ?? user_auth?.exchange)?.client_secret),
    file.oidc?.client_secret,
    ...Object.values(file.identities).map(({ key }) => key),
    ...upstreams.map(({ oauth }) => oauth?.client_secret),
    ...channels.flatMap(({ secret = [], slack }) => [...secret, slack?.token, slack?.signing_secret]),
    ...named.flatMap(([, value]) => [value, /^(?:Bearer|Basic|Token) +(\S+)$/i.exec(value)?.[1]]),
    ...filled.filter(({ path }) => path[2] === "headers" && path[0] !== "identities").map(({ value }) => value),
    ...urls.flatMap((url) => credentialsInUrl(url ?? "")),
  ];
  const maskable = secrets.filter((each) => each !== undefined).filter((each) => each.length >= MIN_SECRET_LENGTH);
  return [...new Set(maskable)].sort((a, b) => b.length - a.length);
}

const KEY_VARIABLE_OR_WORD =
  /(?<=(?:^[\s-]*|[{,]\s*)["']?)([\w.-]+)["']?:(?=[\s"{[]|$)|\$\{\w+(?:\}|:-)|(?:(?!\$\{)[^\s"'{}[\],])+/g;

/** A line of readback.yaml with no comment, and stars for whatever might be a secret, even under a misspelt key. */
export function maskValues(line: string): string {
  let isHarmless = false;
  return line.replace(/\s+#\s.*/, "").replaceAll(KEY_VARIABLE_OR_WORD, (token, key: string | undefined) => {
    if (key !== undefined) isHarmless = HARMLESS_KEYS.has(key);
    else if (token.startsWith("#")) isHarmless = false;
    return key !== undefined || isHarmless || /^(-$|Bearer$|\$\{)/.test(token) ? token : "*".repeat(token.length);
  });
}
