import { credentialsInUrl, looksLikeCredential } from "../../config/secrets.js";
import type { Server } from "./client-config.js";

const HARMLESS = /^(true|false|\d?)$/i;

/** The environment variables that replace the servers' credentials, with their values. */
export class Credentials {
  readonly values = new Map<string, string>();

  /** The same server, with `${VAR}` wherever it held a credential. */
  strip(upstream: string, { fileEnv, ...server }: Server): Server {
    const { args, env, url, headers } = server;
    const own = (name: string): string => `${upstream}_${name}`;
    const each = (map: Record<string, string>, change: (name: string, value: string) => string) =>
      Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(name, value)]));
    return {
      ...server,
      ...(args && { args: args.map((word, index) => this.inArgument(upstream, word, args[index - 1])) }),
      ...(env && {
        env: {
          // Such a file is kept apart because of what it holds, under whatever names.
          ...each(fileEnv ?? {}, (name, value) => (HARMLESS.test(value) ? value : this.variableFor(name, value))),
          ...each(env, (name, value) => this.inValue(name, name, value)),
        },
      }),
      ...(url && { url: this.inValue(own("url"), "url", url) }),
      ...(headers && { headers: each(headers, (name, value) => this.inValue(own(name), name, value)) }),
    };
  }

  /** As in `--token=x`, `--token x`, `TOKEN=x` and `Authorization: Bearer x`. */
  private inArgument(upstream: string, word: string, previous = ""): string {
    const [label = "", name] = /^-*([\w-]+)(?:=|:(?!\/\/) *)(?=.)/.exec(word) ?? [];
    const flag = /^-+([\w-]+)$/.exec(previous)?.[1];
    if (word.startsWith("-") && name === undefined) return word;
    const about = name ?? flag ?? "arg";
    return label + this.inValue(`${upstream}_${about}`, about, word.slice(label.length));
  }

  private inValue(variable: string, name: string, value: string): string {
    const [scheme = ""] = /^(?:Bearer|Basic|Token) +/i.exec(value) ?? [];
    const rest = value.slice(scheme.length);
    if (rest.includes("${") || !(scheme || isSecret(name, rest))) return value;
    return scheme + this.variableFor(variable, rest);
  }

  private variableFor(variable: string, value: string): string {
    const stem = variable
      .replaceAll(/\W/g, "_")
      .replace(/^(?=\d)/, "_")
      .toUpperCase();
    let chosen = stem;
    for (let n = 2; this.values.has(chosen) && this.values.get(chosen) !== value; n++) chosen = `${stem}_${n}`;
    this.values.set(chosen, value);
    return `\${${chosen}}`;
  }
}

function isSecret(name: string, value: string): boolean {
  const isUrl = value.includes("://");
  // Some hosted servers are guarded only by a secret in their path, and some take their headers as JSON.
  const inPath = isUrl && value.split(/[/?=&]/).some((part) => looksLikeCredential("", part));
  const inside = /\b(Bearer \S|(password|pwd)=|"\w*(token|secret|key)"\s*:)/i.test(value);
  return looksLikeCredential(name, value, 1) || credentialsInUrl(value).length > 0 || inPath || inside;
}
