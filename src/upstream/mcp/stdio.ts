import { existsSync } from "node:fs";
import { lineSplitter } from "../../mcp/lines.js";
import { neverLeft } from "../attempt.js";
import type { ConnectionDeps } from "../deps.js";
import { type Program, startChild } from "./child.js";
import { LineWriter } from "./line-writer.js";
import { outputLog } from "./output-log.js";
import type { Receiver, Transport } from "./transport.js";

const STDERR_LINE_BYTES = 16 * 1024;
/** What a server wrote just before it exited may still be in the pipe, which its own children can keep open. */
const LAST_OUTPUT_MS = 500;
/** How many messages of the largest size may wait for a server that does not read. */
const BACKLOG_MESSAGES = 4;

export function openStdio(settings: Program, deps: ConnectionDeps, receiver: Receiver): Transport {
  const { clock, bounds } = deps;
  const child = startChild(settings, deps);
  const { stdin, stdout, stderr } = child.process;
  const logLine = outputLog(settings.name, "upstream wrote to stderr", deps);
  let lastStderrLine = "";

  child.process.on("error", (error) => receiver.ended(whyNotStarted(settings, error)));
  let cancelEnd: (() => void) | undefined;
  const end = (): void => {
    cancelEnd?.();
    const { exitCode, signalCode } = child.process;
    const exit = exitCode === null ? "closed its input or output" : `exited with code ${exitCode}`;
    const how = signalCode ? `was ended by ${signalCode}` : exit;
    receiver.ended(`"${settings.command}" ${how}${lastStderrLine && `; last line on stderr: ${lastStderrLine}`}`);
  };
  const endSoon = (): void => {
    cancelEnd ??= clock.after(LAST_OUTPUT_MS, end);
  };
  child.process.on("exit", endSoon).on("close", end);
  stdin.on("error", endSoon);
  stdout.on("end", endSoon);
  stdout.on(
    "data",
    lineSplitter(bounds.messageBytes, (line, whole) => receiver.text(line, whole)),
  );
  stderr.on(
    "data",
    lineSplitter(STDERR_LINE_BYTES, (line, whole) => {
      if (!whole || line.trim() === "") return;
      // A crash ends in a stack trace and a version, neither of which says what went wrong.
      if (!/^\s|^[}\]]|^Node\.js v|^Require stack|^npm (error|ERR!) A complete log/.test(line)) lastStderrLine = line;
      logLine(line);
    }),
  );

  const input = new LineWriter(stdin, clock);
  const isBackedUp = (): boolean => stdin.writableLength > BACKLOG_MESSAGES * bounds.messageBytes;

  return {
    streamPerRequest: false,
    request(id, body) {
      if (!isBackedUp()) return input.write(body);
      queueMicrotask(() => receiver.failed(id, neverLeft("it has stopped reading its input")));
      return { left: false, abort: () => undefined };
    },
    post(message) {
      if (!isBackedUp()) input.write(JSON.stringify(message));
      return Promise.resolve();
    },
    close() {
      input.flush();
      return child.stop();
    },
  };
}

function whyNotStarted({ command, cwd }: Program, error: NodeJS.ErrnoException): string {
  if (error.code === "EACCES") return `the command "${command}" is not executable`;
  if (error.code !== "ENOENT") return `the command "${command}" could not be started (${error.message})`;
  return existsSync(cwd) ? `the command "${command}" was not found` : `its working folder ${cwd} does not exist`;
}
