import { resolve } from "node:path";
import type { Command } from "commander";
import { systemClock as clock } from "../base/clock.js";
import { copyStore } from "../store/copy.js";
import { openStore } from "../store/store.js";
import { type Flags, subcommand, withInbox } from "./inbox.js";
import { report } from "./options.js";

export function define(command: Command): void {
  subcommand(
    command,
    "copy <target>",
    "copy a snapshot of the store into a new SQLite file or an empty postgres:// database",
  )
    .alias("backup")
    .action(copy);
}

function copy(target: string, flags: Flags): Promise<void> {
  return withInbox(flags, async ({ store }) => {
    const remote = /^postgres(ql)?:\/\//.test(target);
    const to = await openStore(remote ? { kind: "postgres", url: target } : { kind: "sqlite", path: resolve(target) }, {
      clock,
    });
    const rows = await copyStore(store, to).finally(() => to.close());
    report(
      { rows },
      flags.json,
      () => `Copied ${rows.calls} calls and ${rows.audit} audit entries, with all that belongs to them.`,
    );
  });
}
