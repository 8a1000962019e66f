import { randomUUID } from "node:crypto";

export interface Random {
  /** In [0, 1). For jitter, never for secrets. */
  fraction(): number;
  /** 32 hex digits that nobody can guess. */
  hex(): string;
}

export const systemRandom: Random = {
  fraction: () => Math.random(),
  hex: () => randomUUID().replaceAll("-", ""),
};

/** Ids start with the time, so that new rows are appended to an index instead of scattered through it. */
export function newId(prefix: string, nowMs: number, random: Random): string {
  const hex = random.hex();
  return `${prefix}_${Math.floor(nowMs).toString(36).padStart(9, "0")}${hex.slice(0, 8)}${hex.slice(-8)}`;
}
