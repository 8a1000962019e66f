import { sha256 } from "../../src/base/json.js";
import type { Random } from "../../src/base/random.js";

/** Seeded chance: a linear congruential generator with the constants of Numerical Recipes, and its high bits. */
export class Dice implements Random {
  private state: number;

  constructor(private readonly seed: number | string) {
    this.state = Number.parseInt(sha256(String(seed)).slice(0, 8), 16);
  }

  /** Dice of their own for one purpose, so that how often they are thrown changes nothing else. */
  fork(purpose: string): Dice {
    return new Dice(`${this.seed} ${purpose}`);
  }

  fraction(): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return this.state / 2 ** 32;
  }

  hex(): string {
    return sha256(String(this.fraction())).slice(0, 32);
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  /** A whole number, both ends included. */
  between(least: number, most: number): number {
    return least + Math.floor(this.fraction() * (most - least + 1));
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)]!;
  }

  /** Some of the choices, and at least one. Leaving kinds out lets the rest meet more often. */
  some<T>(choices: readonly T[]): T[] {
    const kept = choices.filter(() => this.chance(0.5));
    return kept.length > 0 ? kept : [this.pick(choices)];
  }
}
