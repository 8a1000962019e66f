const DELETIONS_PER_COPY = 256;

/**
 * A map for what comes and goes with every call. V8 links each outgrown table of a Map to the next, so once one of
 * them is old, all that the later ones ever held is kept until a full collection: 10 kB a call. A copy cuts that chain.
 */
export class InFlight<Key, Value> {
  private entries = new Map<Key, Value>();
  private deletions = 0;

  get size(): number {
    return this.entries.size;
  }

  get(key: Key): Value | undefined {
    return this.entries.get(key);
  }

  set(key: Key, value: Value): void {
    this.entries.set(key, value);
  }

  delete(key: Key): void {
    this.entries.delete(key);
    if (++this.deletions < DELETIONS_PER_COPY + this.entries.size) return;
    this.entries = new Map(this.entries);
    this.deletions = 0;
  }

  keys(): Key[] {
    return [...this.entries.keys()];
  }

  values(): Value[] {
    return [...this.entries.values()];
  }
}
