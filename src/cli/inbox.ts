import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Announcer } from "../approval/announcer.js";
import { Outbox } from "../approval/outbox.js";
import type { Section } from "../approval/sections.js";
import { baseUrl } from "../approval/views.js";
import { systemClock as clock } from "../base/clock.js";
import { silentLog } from "../base/log.js";
import { UserError } from "../base/problem.js";
import { systemRandom } from "../base/random.js";
import type { Identity } from "../base/receipt.js";
import { cut, visible } from "../base/visible.js";
import type { Page } from "../client/shapes.js";
import { loadSettings } from "../config/load.js";
import type { Settings } from "../config/settings.js";
import { Credentials } from "../server/credentials.js";
import { openStore, type Store } from "../store/store.js";
import { configOption, jsonOption } from "./options.js";

// What `approvals` and `incidents` share. They work on the store, so that they need no HTTP listener.

export type Flags = { config: string; json?: boolean };
export type ListFlags = Flags & { status: string; limit: number; cursor?: string };
export type SignedFlags = Flags & { key?: string; reason?: string };

export type Inbox = { settings: Settings; store: Store; announcer: Announcer; base: string };

const LONGEST_CELL = 120;

export function subcommand(parent: Command, usage: string, summary: string, isDefault = false): Command {
  return parent.command(usage, { isDefault }).description(summary).addOption(configOption()).addOption(jsonOption());
}

export function listCommand(parent: Command, summary: string, statuses: readonly string[]): Command {
  const count = (text: string): number => {
    if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("It must be a whole number from 1 to 999999.");
    return Number(text);
  };
  return subcommand(parent, "list", summary, true)
    .addOption(new Option("--status <status>", "which ones").choices([...statuses, "all"]).default(statuses[0]))
    .option("--limit <count>", "at most this many, newest first", count, 50)
    .option("--cursor <cursor>", "go on from an earlier page");
}

export function signedCommand(parent: Command, usage: string, summary: string): Command {
  return subcommand(parent, usage, summary)
    .option("--reason <text>", "why, for the record")
    .addOption(
      new Option("--key <key>", "your API key or JWT; other users can see a flag, so prefer the variable").env(
        "READBACK_KEY",
      ),
    );
}

export function filterOf({ status, limit, cursor }: ListFlags): { status?: string; limit: number; cursor?: string } {
  return { status: status === "all" ? undefined : status, limit, cursor };
}

/** Messages to the channels are only queued here. The proxy delivers them, as it runs what was approved. */
export async function withInbox<T>(flags: Flags, work: (inbox: Inbox) => Promise<T>): Promise<T> {
  const settings = loadSettings(flags.config);
  const { store: location, secretKey } = settings;
  if (location.kind === "sqlite" && !existsSync(location.path)) {
    throw new UserError(`There is no store at ${location.path}. The proxy creates it when it first starts.`);
  }
  const store = await openStore(location, { clock, secretKey });
  try {
    const announcer = new Outbox({ store, settings, clock, random: systemRandom, log: silentLog });
    return await work({ settings, store, announcer, base: baseUrl(settings) });
  } finally {
    await store.close();
  }
}

export async function approver({ settings }: Inbox, { key }: SignedFlags): Promise<Identity> {
  if (!key)
    throw new UserError("This takes the key of an identity with the role approver: set READBACK_KEY, or pass --key.");
  const found = await new Credentials(settings, clock).check(key);
  if ("refused" in found) throw new UserError(found.refused);
  const { identity } = found;
  if (!identity.roles.includes("approver"))
    throw new UserError(`${visible(identity.id)} does not have the role approver.`);
  return identity;
}

export function sectionsText(heading: string, sections: Section[]): string {
  const blocks = sections.map(({ title, lines }) => [title, ...lines.map((line) => `  ${line}`)].join("\n"));
  return [heading, ...blocks].join("\n\n");
}

export function pageText<T>(
  { items, next }: Page<T>,
  columns: Record<string, (item: T) => string>,
  none: string,
): string {
  if (items.length === 0) return none;
  const cells = (item: T): string[] => Object.values(columns).map((cell) => cut(visible(cell(item)), LONGEST_CELL));
  const rows = [Object.keys(columns), ...items.map(cells)];
  const widths = Object.keys(columns).map((_, at) =>
    rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0),
  );
  const lines = rows.map((row) =>
    row
      .map((cell, at) => cell.padEnd(widths[at] ?? 0))
      .join("  ")
      .trimEnd(),
  );
  return [...lines, ...(next === undefined ? [] : [`There are more: add --cursor ${next}`])].join("\n");
}
