/** Text as it stands, or a range of one of the earlier texts. */
export type Part = string | [source: number, start: number, end: number];

/** The shortest run that is worth a reference. */
const MIN_MATCH = 256;
/** A search that finds nothing reads all of a source, so only this many may. */
const MAX_MISSES = 128;
const MAX_SOURCES = 4;

/** Writes `text` in terms of the last few of `sources`. It is quick, and makes no claim to be the shortest way. */
export function textDelta(text: string, sources: readonly string[]): Part[] {
  const whole = sources.indexOf(text);
  if (whole >= 0) return [[whole, 0, text.length]];
  const recent = sources
    .map((source, index) => ({ source, index, next: 0 }))
    .slice(-MAX_SOURCES)
    .reverse();
  const parts: Part[] = [];
  let [done, misses] = [0, 0];
  search: for (let skip = 0; done + skip + MIN_MATCH <= text.length && misses < MAX_MISSES;) {
    const at = done + skip;
    const probe = text.slice(at, at + MIN_MATCH);
    for (const each of recent) {
      const { source, index, next } = each;
      const ahead = source.indexOf(probe, next);
      if (ahead < 0) misses++;
      const found = ahead < 0 && next > 0 ? source.indexOf(probe) : ahead;
      if (found < 0) continue;
      const back = longest(
        Math.min(skip, found),
        (from, to) => text.slice(at - to, at - from) === source.slice(found - to, found - from),
      );
      const room = Math.min(text.length - at, source.length - found);
      const on = longest(room, (from, to) => text.slice(at + from, at + to) === source.slice(found + from, found + to));
      if (at - back > done) parts.push(text.slice(done, at - back));
      parts.push([index, found - back, found + on]);
      // The next character differs, so the search goes on a little after it.
      [done, each.next, skip] = [at + on, found + on, MIN_MATCH / 4];
      continue search;
    }
    skip = 2 * skip + MIN_MATCH;
  }
  return done < text.length ? [...parts, text.slice(done)] : parts;
}

export function applyDelta(parts: readonly Part[], sources: readonly string[]): string {
  return parts.map((part) => (typeof part === "string" ? part : sources[part[0]]?.slice(part[1], part[2]))).join("");
}

/** How far two texts agree, up to `limit`. Comparing blocks is many times faster than comparing characters. */
function longest(limit: number, agree: (from: number, to: number) => boolean): number {
  let length = 0;
  for (let block = 65_536; block >= 1; block /= 4) {
    while (length + block <= limit && agree(length, length + block)) length += block;
  }
  return length;
}
