import { existsSync } from "node:fs";
import { neverLeft } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import { type Program, startChild } from "./child.js";
import { lineSplitter } from "./lines.js";
import { outputLog } from "./output-log.js";
import type { Receiver, Sending, Transport } from "./transport.js";

const STDERR_LINE_BYTES = 16 * 1024;
/** What a server wrote just before it exited may still be in the pipe, which its own children can keep open. */
const LAST_OUTPUT_MS = 200;
/** How many messages of the largest size may wait for a server that does not read. */
const BACKLOG_MESSAGES = 4;
/** A write of at most this many characters, with none waiting before it, succeeds or fails whole. */
const ATOMIC_LENGTH = 1024;

const WRITTEN: Sending = { left: true, abort: () => undefined };

export function openStdio(settings: Program, deps: ConnectionDeps, receiver: Receiver): Transport {
  const { clock, bounds } = deps;
  const child = startChild(settings, deps);
  const { stdin, stdout, stderr } = child.process;
  const logLine = outputLog(settings.name, "upstream wrote to stderr", deps);
  let lastWords = "";

  child.process.on("error", (error) => receiver.ended(whyNotStarted(settings, error)));
  child.process.on("exit", (code, signal) => {
    const end = (): void => {
      const how = signal ? `was ended by ${signal}` : `exited with code ${code}`;
      receiver.ended(`"${settings.command}" ${how}${lastWords && `; it last said: ${lastWords}`}`);
    };
    receiver.ended(`"${settings.command}" has exited`, true);
    child.process.once("close", clock.after(LAST_OUTPUT_MS, end)).once("close", end);
  });
  stdin.on("error", () => receiver.ended(`"${settings.command}" has closed its input`, true));
  stdout.on("end", () => {
    const end = (): void => receiver.ended(`"${settings.command}" has closed its output`);
    if (child.process.exitCode === null) child.process.once("exit", clock.after(2 * LAST_OUTPUT_MS, end));
  });
  stdout.on(
    "data",
    lineSplitter(bounds.messageBytes, (line, whole) => receiver.text(line, whole)),
  );
  stderr.on(
    "data",
    lineSplitter(STDERR_LINE_BYTES, (line, whole) => {
      if (!whole || line.trim() === "") return;
      // A crash ends in a stack trace and a version, neither of which says what went wrong.
      if (!/^\s|^[}\]]|^Node\.js v|^Require stack|^npm (error|ERR!) A complete log/.test(line)) lastWords = line;
      logLine(line);
    }),
  );

  return {
    streamPerRequest: false,
    request(id, body) {
      const backlog = stdin.writableLength;
      if (backlog > BACKLOG_MESSAGES * bounds.messageBytes) {
        queueMicrotask(() => receiver.failed(id, neverLeft("it has stopped reading its input")));
        return WRITTEN;
      }
      stdin.write(`${body}\n`, (error) => {
        if (error && backlog === 0 && body.length < ATOMIC_LENGTH) receiver.failed(id, neverLeft("it has exited"));
      });
      return WRITTEN;
    },
    post(message) {
      if (stdin.writableLength <= BACKLOG_MESSAGES * bounds.messageBytes) stdin.write(`${JSON.stringify(message)}\n`);
      return Promise.resolve();
    },
    close: () => child.stop(),
  };
}

function whyNotStarted({ command, cwd }: Program, error: NodeJS.ErrnoException): string {
  if (error.code === "EACCES") return `the command "${command}" is not executable`;
  if (error.code !== "ENOENT") return `the command "${command}" could not be started (${error.message})`;
  return existsSync(cwd) ? `the command "${command}" was not found` : `its working folder ${cwd} does not exist`;
}
