import { type Command, Option } from "commander";
import { formatDuration } from "../base/duration.js";
import { didYouMean } from "../base/nearest.js";
import { UserError } from "../base/problem.js";
import { cut, visible } from "../base/visible.js";
import type { Paging } from "../client/filters.js";
import type { Section } from "../notifications/sections.js";
import { type Collection, listOf, oneOf } from "../server/routes/reading.js";
import type { StoreSource } from "../store/records.js";
import { withInbox } from "./inbox.js";
import { configOption, countUpTo, jsonOption, report } from "./options.js";

const MAX_CELL_LENGTH = 160;

type Item = { id: string; status: string; summary: string; created_at: string };

interface Layout<Shown extends Item> {
  /** The first is listed by default. */
  statuses: readonly Shown["status"][];
  columns: readonly (keyof Shown & string)[];
  sections(item: Shown): Section[];
}

/** Gives `parent` the subcommands `list`, which is the default, and `show`. */
export function addListAndShow<Stored, Shown extends Item>(
  parent: Command,
  collection: Collection<Stored, Shown, Paging & { status?: Shown["status"] }, StoreSource>,
  layout: Layout<Shown>,
): void {
  const { noun } = collection;
  parent.addOption(configOption()).addOption(jsonOption()).configureHelp({ showGlobalOptions: true });

  parent
    .command("list", { isDefault: true })
    .description(`list ${noun}s (the default)`)
    .addOption(
      new Option("--status <status>", "which").choices([...layout.statuses, "all"]).default(layout.statuses[0]),
    )
    .option("--limit <count>", "at most this many, newest first", countUpTo(999_999), 50)
    .option("--cursor <cursor>", "continue from an earlier page")
    .allowExcessArguments()
    .action((flags: { status: string; limit: number; cursor?: string }, command: Command) => {
      rejectUnknownSubcommand(parent, command.args[0]);
      return withInbox(command.optsWithGlobals(), async (inbox) => {
        const { store, base, json } = inbox;
        const status = layout.statuses.find((each) => each === flags.status);
        const page = await listOf(collection, { source: inbox, base }, { ...flags, status });
        const age = (item: Shown): string =>
          formatDuration(1000 * Math.max(1, Math.round((store.now() - Date.parse(item.created_at)) / 1000)));
        const row = (item: Shown): string[] => [
          item.id,
          item.status,
          age(item),
          ...layout.columns.map((name) => String(item[name])),
        ];
        report(page, json, ({ items, next }) => {
          if (items.length === 0) return `No ${status ? `${status} ` : ""}${noun}s.`;
          const head = ["id", "status", "age", ...layout.columns].map((name) => name.toUpperCase());
          return table([head, ...items.map(row)]) + (next ? `\nThere are more: add --cursor ${next}` : "");
        });
      });
    });

  parent
    .command("show <id>")
    .description(`show one ${noun} in full`)
    .action((id: string, _flags, command: Command) =>
      withInbox(command.optsWithGlobals(), async (inbox) => {
        const { base, json } = inbox;
        report(await oneOf(collection, { source: inbox, base }, id), json, (item) => {
          const blocks = layout.sections(item).map(({ title, lines }) => [title, ...lines].join("\n  "));
          return [`${item.id} is ${item.status}`, ...blocks].join("\n\n");
        });
      }),
    );
}

/** Commander hands a misspelt subcommand to the default one, as an argument. */
function rejectUnknownSubcommand(parent: Command, word: string | undefined): void {
  if (word === undefined) return;
  const names = parent.commands.map((each) => each.name());
  throw new UserError(`Unknown command "${word}"; ${didYouMean(word, names) ?? `use ${names.join(", ")}.`}`);
}

function table(cells: string[][]): string {
  const rows = cells.map((row) => row.map((cell) => cut(visible(cell), MAX_CELL_LENGTH)));
  const widths = (rows[0] ?? []).map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  const line = (row: string[]): string => row.map((cell, at) => cell.padEnd(widths[at] ?? 0)).join("  ");
  return rows.map((row) => line(row).trimEnd()).join("\n");
}
