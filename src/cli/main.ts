#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { messageOf, UserError } from "../base/problem.js";
import { VERSION } from "../base/version.js";

const COMMANDS = {
  demo: "run a one-minute demo that needs no setup",
  serve: "run the proxy over HTTP",
  stdio: "run the proxy for one client over standard input and output",
  hook: "stop Claude Code or Codex from ending a turn on a write that is not confirmed",
  init: "draft the files from an mcp.json or a server's command line",
  connect: "connect your own account to an upstream",
  check: "validate the files against the tools' real schemas",
  test: "run the policy tests",
  explain: "show why a call gets its verdict",
  backtest: "show what the current policies would have done to stored calls",
  pin: "record the tools' definitions in readback.lock",
  approvals: "list and decide holds",
  incidents: "list and resolve incidents",
  undo: "take back a call or a run",
  audit: "verify, export and prune the audit log",
  store: "back up the store, or copy it to PostgreSQL",
  trial: "run a workflow many times and report how dependable it is",
};

const program = new Command("readback")
  .description("A guard proxy for MCP that reads the system of record back before it reports success.")
  .version(VERSION)
  .showHelpAfterError("(add --help for usage)")
  .exitOverride();

/** Only a command or its subcommand knows `--config`, but people also put it before either. */
function withConfigLast(given: string[]): string[] {
  const at = given.slice(0, 2).findIndex((word) => /^(-c|--config(=.*)?)$/.test(word));
  const moved = at < 0 ? [] : given.slice(at, at + (given[at]?.includes("=") ? 1 : 2));
  const rest = given.toSpliced(at, moved.length);
  return rest.toSpliced(rest.includes("--") ? rest.indexOf("--") : rest.length, 0, ...moved);
}

const words = withConfigLast(process.argv.slice(2));
const wanted = words.find((word) => Object.hasOwn(COMMANDS, word));
for (const [name, summary] of Object.entries(COMMANDS)) {
  const command = program.command(name).description(summary);
  // Only the command that runs is loaded: a client waits for `stdio` to start.
  if (name === wanted) ((await import(`./${name}.js`)) as { define(command: Command): void }).define(command);
}

// A reader that closes the pipe early, such as `head`, is not an error.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync(words, { from: "user" });
} catch (error) {
  if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
  const unexpected = !(error instanceof UserError);
  const text = unexpected && process.env.READBACK_DEBUG && error instanceof Error ? error.stack : messageOf(error);
  const advice = unexpected ? "\nSet READBACK_DEBUG=1 to see where this came from." : "";
  process.stderr.write(`${text}${advice}\n`, () => process.exit(2));
}
