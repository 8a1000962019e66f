export interface Turn {
  /** Resolves once those ahead have left; undefined if nobody is ahead. */
  ready: Promise<void> | undefined;
  leave(): void;
}

/** One first-come, first-served queue for each key. */
export class KeyedQueue {
  private readonly lasts = new Map<string, Promise<void>>();

  join(key: string | undefined): Turn {
    if (key === undefined) return { ready: undefined, leave: () => undefined };
    const ready = this.lasts.get(key);
    let leave = (): void => undefined;
    const left = new Promise<void>((resolve) => (leave = resolve));
    const last = Promise.all([ready, left]).then(() => {
      if (this.lasts.get(key) === last) this.lasts.delete(key);
    });
    this.lasts.set(key, last);
    return { ready, leave };
  }
}
