import { existsSync, renameSync, writeFileSync } from "node:fs";
import type { Command } from "commander";
import { connectAdvice } from "../author/live.js";
import { liveTools } from "../author/live-tools.js";
import { changeLines, type PinChange, pinChanges } from "../author/pin.js";
import { didYouMean } from "../base/nearest.js";
import { UserError } from "../base/problem.js";
import { visible } from "../base/visible.js";
import { loadSettings } from "../config/load.js";
import { lockPath, lockText, type Pins, readLock } from "../config/lock.js";
import { servesTools, type Settings } from "../config/settings.js";
import { readSource, shownPath } from "../config/source.js";
import { isPerUser } from "../upstream/users/grant.js";
import { configOption, jsonOption, report } from "./options.js";

type Options = { config: string; check?: boolean; as?: string; json?: boolean };
type Result = { file: string; written: boolean; tools: number; changes: PinChange[] };

export function define(command: Command): void {
  command
    .argument("[upstream...]", "pin only these, and leave the others as they are")
    .option("--check", "write nothing, and exit 1 if a tool differs from its pin")
    .option("--as <user>", "list the tools of upstreams with user_auth through this user's connections")
    .addOption(configOption())
    .addOption(jsonOption())
    .action(async (names: string[], options: Options) => {
      const settings = loadSettings(options.config);
      const file = lockPath(settings.file);
      const exists = existsSync(file);
      const pinned: Pins = exists ? readLock(readSource(file)) : new Map();
      const live = new Map([...(names.length > 0 ? pinned : []), ...(await listed(settings, names, options.as))]);
      const changes = pinChanges(pinned, live);
      const written = !options.check && (!exists || lockText(live) !== lockText(pinned));
      if (written) {
        // A running proxy watches the file, and must never see half of it.
        writeFileSync(`${file}.${process.pid}`, lockText(live));
        renameSync(`${file}.${process.pid}`, file);
      }
      if (options.check && changes.length > 0) process.exitCode = 1;
      const tools = [...live.values()].flat().length;
      report<Result>({ file: shownPath(file), written, tools, changes }, options.json, asText);
    });
}

async function listed(settings: Settings, names: string[], user: string | undefined): Promise<Pins> {
  const servers = [...settings.upstreams.values()].filter(servesTools);
  const known = servers.map(({ name }) => name);
  const stranger = names.find((name) => !known.includes(name));
  if (stranger !== undefined) {
    const hint = didYouMean(stranger, known) ?? `there are: ${known.join(", ")}`;
    throw new UserError(`no upstream with tools is named "${stranger}"; ${hint}`);
  }
  const listings = await liveTools(settings, names.length > 0 ? names : known, user);
  return new Map(
    [...listings].map(([name, listing]) => {
      if ("tools" in listing) return [name, listing.tools];
      const advice = isPerUser(settings.upstreams.get(name)) ? `\nTo list its tools, ${connectAdvice(name)}.` : "";
      throw new UserError(
        `Nothing was pinned, because the upstream ${name} is unavailable: ${visible(listing.reason)}${advice}`,
      );
    }),
  );
}

function asText({ file, written, tools, changes }: Result): string {
  const verdict = written
    ? `Pinned ${tools} tool${tools === 1 ? "" : "s"} in ${file}.`
    : changes.length > 0
      ? `The tools differ from ${file}. Run \`readback pin\` to accept this.`
      : `The tools are as pinned in ${file}.`;
  return [...changes.flatMap(changeLines), ...(changes.length > 0 ? [""] : []), verdict].join("\n");
}
