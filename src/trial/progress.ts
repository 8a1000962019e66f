import { formatDuration } from "../base/duration.js";

const BAR_WIDTH = 24;
const LOG_LINES = 10;

export type Progress = { done: number; total: number; failed: number; leftMs: number | undefined };

function progressLine({ done, total, failed, leftMs }: Progress): string {
  const filled = Math.floor((done / total) * BAR_WIDTH);
  const left = leftMs === undefined || done === total ? "" : `, about ${formatDuration(Math.max(leftMs, 1000))} left`;
  return `${"█".repeat(filled)}${"░".repeat(BAR_WIDTH - filled)} ${done}/${total}, ${failed} failed${left}`;
}

/** A bar that redraws itself on a terminal; anywhere else, a line for each tenth. */
export class ProgressBar {
  #tenth = 0;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show(progress: Progress): void {
    const tenth = Math.floor((progress.done / progress.total) * LOG_LINES);
    if (this.stream.isTTY) this.stream.write(`\r${progressLine(progress)}\x1b[K`);
    else if (tenth > this.#tenth) this.stream.write(`${progressLine(progress)}\n`);
    this.#tenth = tenth;
  }

  clear(): void {
    if (this.stream.isTTY) this.stream.write("\r\x1b[K");
  }
}
