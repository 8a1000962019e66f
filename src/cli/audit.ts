import { once } from "node:events";
import { existsSync } from "node:fs";
import { type Command, InvalidArgumentError } from "commander";
import { z } from "zod";
import { checkpoint } from "../audit/checkpoint.js";
import { entryPages, exportLine } from "../audit/entries.js";
import { prune } from "../audit/maintenance.js";
import { type Checkpoint, keyFileOf, readPublicKey, signingKey } from "../audit/signing.js";
import { type Verification, verifyLog } from "../audit/verify.js";
import { sleep, systemClock } from "../base/clock.js";
import { parseDuration } from "../base/duration.js";
import { UserError } from "../base/problem.js";
import { loadRulebook } from "../config/load.js";
import { readSource } from "../config/source.js";
import { type Flags, subcommand, withInbox } from "./inbox.js";
import { report, wholeNumber } from "./options.js";

const FOLLOW_EVERY_MS = 250;

const signed = z.object({ seq: z.int(), at: z.int(), hash: z.string(), public_key: z.string(), signature: z.string() });
/** A checkpoint as `audit checkpoint` prints it, or as the proxy logs it. */
const savedCheckpointLine = z.union([signed, z.object({ checkpoint: signed }).transform((line) => line.checkpoint)]);

export function define(command: Command): void {
  subcommand(command, "verify", "check that the log has not been tampered with (the default)", true)
    .option("--checkpoint <file...>", "checkpoints that were kept elsewhere")
    .option("--public-key <file...>", "the signing keys in PEM form; by default that of audit.key_file")
    .action(verify);
  subcommand(command, "checkpoint", "sign the latest entry and print the checkpoint, to store elsewhere").action(sign);
  subcommand(command, "export", "print the log as JSON Lines")
    .option("--after <seq>", "only the entries after this one", wholeNumber, 0)
    .option("--follow", "keep running, and print each new entry")
    .action(exportLog);
  subcommand(command, "prune", "remove old entries and their calls")
    .option("--older-than <duration>", "such as 90d; by default audit.retain", duration)
    .action(pruneOld);
}

function verify(flags: Flags & { checkpoint?: string[]; publicKey?: string[] }): Promise<void> {
  return withInbox(flags, async ({ settings, store }) => {
    const own = [keyFileOf(settings) ?? []].flat().filter((file) => existsSync(file));
    const trust = {
      keys: (flags.publicKey ?? own).map(readPublicKey),
      kept: (flags.checkpoint ?? []).flatMap(readCheckpoints),
    };
    await store.chainAudit();
    const verification = await store.snapshot((db) => verifyLog(db, trust));
    report(verification, flags.json, verificationText);
    if (!verification.ok) process.exitCode = 1;
  });
}

function sign(flags: Flags): Promise<void> {
  return withInbox(flags, async ({ settings, store }) => {
    const file = keyFileOf(settings);
    if (file === undefined) throw new UserError("There is no key to sign with: set audit.key_file.");
    process.stdout.write(`${JSON.stringify((await checkpoint(store, signingKey(file))).signed)}\n`);
  });
}

function exportLog(flags: Flags & { after: number; follow?: boolean }): Promise<void> {
  return withInbox(flags, async ({ store }) => {
    await store.chainAudit();
    for (let { after } = flags; ; await sleep(systemClock, FOLLOW_EVERY_MS)) {
      for await (const page of entryPages(store.db, after)) {
        after = page.at(-1)?.seq ?? after;
        if (process.stdout.write(page.map(exportLine).join(""))) continue;
        // This fails only if the reader closed the pipe.
        if (!(await once(process.stdout, "drain").catch(() => undefined))) return;
      }
      if (!flags.follow) return;
    }
  });
}

function pruneOld(flags: Flags & { olderThan?: number }): Promise<void> {
  return withInbox(flags, async ({ settings, store }) => {
    const retainMs = flags.olderThan ?? settings.audit.retainMs;
    if (retainMs === undefined) throw new UserError("Say how much to keep, with --older-than or audit.retain.");
    const file = keyFileOf(settings);
    const pruned = await prune(
      store,
      retainMs,
      { rulebook: loadRulebook(settings), settings },
      file === undefined ? undefined : signingKey(file),
    );
    report(pruned, flags.json, ({ entries, calls }) => `Removed ${entries} entries and ${calls} calls.`);
  });
}

function verificationText({ breach, entries, first, last, signed_through, key_trusted }: Verification): string {
  if (breach) return `The audit log does not verify. ${breach.message}`;
  if (entries === 0) return "The audit log is empty.";
  const trust = key_trusted ? "" : ", by a key that was not checked (give --public-key)";
  const signature = signed_through === null ? "None is signed yet." : `Signed through entry ${signed_through}${trust}.`;
  return `The audit log verifies: ${entries} entries, ${first} to ${last}. ${signature}`;
}

function readCheckpoints(file: string): Checkpoint[] {
  const parse = (text: string): Checkpoint[] => {
    try {
      return [savedCheckpointLine.parse(JSON.parse(text))];
    } catch {
      return [];
    }
  };
  const { text } = readSource(file);
  const whole = parse(text);
  const found = whole.length > 0 ? whole : text.split("\n").flatMap(parse);
  if (found.length === 0) throw new UserError(`${file} holds no checkpoint. "readback audit checkpoint" prints one.`);
  return found;
}

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new InvalidArgumentError("It must be a duration such as 90d or 12h.");
  return ms;
}
