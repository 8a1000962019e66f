import { validateHeaderName, validateHeaderValue } from "node:http";
import { didYouMean } from "../base/nearest.js";
import type { Names, Template } from "../expr/types.js";
import { collectProblems, Compiler } from "./compiler.js";
import { Document } from "./document.js";
import { findFile, statOf } from "./paths.js";
import { type ChannelSettings, EVENT_TYPES, type SlackChannel } from "./settings.js";
import type { SettingsFile } from "./settings-schema.js";
import { readSource } from "./source.js";

type ChannelFile = SettingsFile["channels"][string];

export const TEMPLATE_NAMES: Names = { lets: new Map(), lookups: new Map() };
const TEMPLATE_VARS = ["type", "timestamp", "data", "headers"];

export function channelSettings(
  document: Document,
  name: string,
  file: ChannelFile,
  identities: string[],
): ChannelSettings {
  const { webhook, secret, headers, template, slack, email, events, roles } = file;
  const path = ["channels", name];
  const base = { name, events: events ?? EVENT_TYPES, roles };
  if (
    [webhook ?? secret ?? headers ?? template, slack, email].filter(Boolean).length !== 1 ||
    !(webhook ?? slack ?? email)
  ) {
    document.report(path, `the channel ${name} must be of one kind`, "give it webhook and secret, or slack, or email");
  } else if (webhook && !secret && !template) {
    document.report(path, `the channel ${name} has no secret`, "add one, so that the receiver can trust what it gets");
  }
  if (email) return { ...base, kind: "email", ...email };
  if (slack) return { ...base, kind: "slack", ...slackOf(document, name, slack, identities) };
  return {
    ...base,
    kind: "webhook",
    url: webhook ?? "",
    secrets: secret ?? [],
    headers: headersOf(document, name, headers ?? {}),
    template: template === undefined ? undefined : templateOf(document, name, template),
  };
}

function slackOf(
  document: Document,
  name: string,
  { token, signing_secret: signingSecret, channel, users, api_url }: NonNullable<ChannelFile["slack"]>,
  identities: string[],
): Pick<SlackChannel, "token" | "signingSecret" | "channel" | "users" | "apiUrl"> {
  for (const [user, id] of Object.entries(users).filter(([, each]) => !identities.includes(each))) {
    const hint = didYouMean(id, identities) ?? "add it under identities";
    document.report(["channels", name, "slack", "users", user], `there is no identity "${id}"`, hint);
  }
  return { token, signingSecret, channel, users, apiUrl: api_url.replace(/\/+$/, "") };
}

function headersOf(document: Document, name: string, headers: Record<string, string>): Record<string, string> {
  for (const [header, value] of Object.entries(headers)) {
    try {
      validateHeaderName(header);
      validateHeaderValue(header, value);
    } catch {
      document.report(
        ["channels", name, "headers", header],
        "this is not a valid HTTP header",
        "remove any line break",
      );
    }
  }
  return Object.fromEntries(Object.entries(headers).map(([header, value]) => [header.toLowerCase(), value]));
}

function templateOf(document: Document, name: string, given: string): Template | undefined {
  const path = ["channels", name, "template"];
  const file = findFile(document, path, "templates", given);
  const source = statOf(file)?.isFile() ? collectProblems(document, () => readSource(file)) : undefined;
  if (!source) return undefined;
  const own = new Document(source);
  const template = own.value ? new Compiler(own, TEMPLATE_NAMES).template([], own.value, TEMPLATE_VARS) : undefined;
  document.problems.push(...own.summary());
  if (!template && own.problems.length === 0) document.report(path, "this template is empty", "write the body to send");
  return template;
}
