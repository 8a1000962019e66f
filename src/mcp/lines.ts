const NEWLINE = 0x0a;
const EDGE_BYTES = 256;

/**
 * Cuts a stream of bytes into lines, so a character split between chunks stays whole.
 * Of a line longer than `maxBytes` only the two ends are kept, and `whole` is false.
 */
export function lineSplitter(
  maxBytes: number,
  onLine: (line: string, whole: boolean) => void,
): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  let bytes = 0;

  const keep = (part: Buffer): void => {
    parts.push(part);
    bytes += part.length;
    if (bytes <= maxBytes) return;
    const all = Buffer.concat(parts);
    if (all.length > 2 * EDGE_BYTES) parts = [Buffer.concat([all.subarray(0, EDGE_BYTES), all.subarray(-EDGE_BYTES)])];
  };

  return (chunk) => {
    let from = 0;
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE, from)) {
      keep(chunk.subarray(from, end));
      const line = (parts.length === 1 && parts[0] ? parts[0] : Buffer.concat(parts)).toString();
      const whole = bytes <= maxBytes;
      [parts, bytes, from] = [[], 0, end + 1];
      onLine(line.endsWith("\r") ? line.slice(0, -1) : line, whole);
    }
    if (from < chunk.length) keep(chunk.subarray(from));
  };
}
