import { maskSecrets } from "../../redaction/secrets.js";
import type { ConnectionDeps } from "../deps.js";

const WINDOW_MS = 10_000;
const LINES_PER_WINDOW = 100;
const SHOWN_LENGTH = 2000;

/** Logs what an upstream prints beside the protocol, but not so much of it that a flood fills the disk. */
export function outputLog(upstream: string, message: string, deps: ConnectionDeps): (line: string) => void {
  const { clock, log, secrets } = deps;
  let windowEndMs = 0;
  let lines = 0;
  return (line) => {
    if (clock.now() >= windowEndMs) [windowEndMs, lines] = [clock.now() + WINDOW_MS, 0];
    lines += 1;
    if (lines <= LINES_PER_WINDOW)
      log.info({ upstream, line: maskSecrets(line, secrets).slice(0, SHOWN_LENGTH) }, message);
    else if (lines === LINES_PER_WINDOW + 1)
      log.warn({ upstream }, "upstream prints too much; some of it is not logged");
  };
}
