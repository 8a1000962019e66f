import { type Command, Option } from "commander";
import { loadStoreSettings } from "../author/placeholders.js";
import { withStore } from "../author/with-store.js";
import { systemClock as clock } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import { UserError } from "../base/problem.js";
import { type Random, systemRandom } from "../base/random.js";
import { visible } from "../base/visible.js";
import type { Settings } from "../config/settings.js";
import type { Identity } from "../model/receipt.js";
import type { Announcer } from "../notifications/announcer.js";
import { Outbox } from "../notifications/outbox.js";
import { baseUrl } from "../notifications/views.js";
import { Credentials } from "../server/credentials.js";
import type { Store } from "../store/store.js";
import { configOption, jsonOption } from "./options.js";

/** What a command needs to work on the store itself, with no proxy or HTTP listener. */
export type Inbox = {
  settings: Settings;
  /** The variables of identities whose keys cannot be checked here. */
  unsetKeys: string[];
  store: Store;
  announcer: Announcer;
  random: Random;
  base: string;
  json: boolean;
};

export type Flags = { config: string; json?: boolean };
export type AuthFlags = { key?: string; reason?: string };

/** Notifications are only queued here. The proxy delivers them, and runs approved calls. */
export async function withInbox<T>({ config, json = false }: Flags, work: (inbox: Inbox) => Promise<T>): Promise<T> {
  const { settings, unsetKeys } = loadStoreSettings(config);
  return withStore(settings, (store) => {
    const announcer = new Outbox({ store, settings, clock, random: systemRandom, log: silentLog });
    return work({ settings, unsetKeys, store, announcer, random: systemRandom, base: baseUrl(settings), json });
  });
}

export function subcommand(parent: Command, usage: string, summary: string, isDefault = false): Command {
  return parent.command(usage, { isDefault }).description(summary).addOption(configOption()).addOption(jsonOption());
}

export function authenticatedCommand(parent: Command, usage: string, summary: string): Command {
  const key = new Option("--key <key>", "your API key or JWT; other users can see a flag, so prefer the variable");
  return parent.command(usage).description(summary).option("--reason <text>", "why").addOption(key.env("READBACK_KEY"));
}

export async function identify({ settings, unsetKeys }: Inbox, { key }: AuthFlags): Promise<Identity> {
  if (!key) throw new UserError("This requires your key: set READBACK_KEY, or pass --key.");
  const found = await new Credentials(settings, clock).check(key);
  if ("refused" in found) {
    const hint = unsetKeys.length > 0 ? ` If yours is one of ${unsetKeys.join(", ")}, set that variable too.` : "";
    throw new UserError(found.refused + hint);
  }
  return found.identity;
}

export async function approver(inbox: Inbox, flags: AuthFlags): Promise<Identity> {
  const person = await identify(inbox, flags);
  if (!person.roles.includes("approver")) throw new UserError(`${visible(person.id)} does not have the role approver.`);
  return person;
}
