import type { Writable } from "node:stream";
import type { Clock } from "../../base/clock.js";
import type { Sending } from "./transport.js";

/** A write of at most this many characters, with none waiting before it, succeeds or fails whole. */
const ATOMIC_LENGTH = 1024;
/** Past this there is nothing to gain by waiting for more. */
const BATCH_LENGTH = 64 * 1024;

/** Writes the lines of one turn of the event loop together: each write to a pipe wakes the reader, which is dear. */
export class LineWriter {
  private waiting = new Map<{ left: boolean }, string>();
  private length = 0;

  constructor(
    private readonly output: Writable,
    private readonly clock: Clock,
  ) {}

  /** A line that is aborted before it has left is never written. */
  write(line: string): Sending {
    const { waiting } = this;
    const sending = { left: false, abort: (): void => void waiting.delete(sending) };
    if (this.length === 0) this.clock.after(0, () => this.flush());
    waiting.set(sending, line);
    this.length += line.length;
    if (this.length > BATCH_LENGTH) this.flush();
    return sending;
  }

  flush(): void {
    const { output, waiting, length } = this;
    [this.waiting, this.length] = [new Map(), 0];
    if (waiting.size === 0 || !output.writable) return;
    const atomic = output.writableLength === 0 && length < ATOMIC_LENGTH;
    const sendings = [...waiting.keys()];
    for (const sending of sendings) sending.left = true;
    output.write(`${[...waiting.values()].join("\n")}\n`, (error) => {
      if (error && atomic) for (const sending of sendings) sending.left = false;
    });
  }
}
