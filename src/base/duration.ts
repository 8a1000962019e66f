const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

export const DURATION_PATTERN = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/;

/** `250ms`, `30s`, `10m`, `24h` or `7d` in milliseconds; undefined for anything else. */
export function parseDuration(text: string): number | undefined {
  const [, amount, unit] = DURATION_PATTERN.exec(text) ?? [];
  return unit === undefined ? undefined : Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

/** Rounded, in the largest unit that keeps it readable. */
export function formatDuration(ms: number): string {
  const fits = ([, size]: [string, number]): boolean => ms >= 2 * size || ms === size;
  const [unit, size] = Object.entries(UNIT_MS).find(fits) ?? ["ms", 1];
  return `${Math.round(ms / size)}${unit}`;
}
