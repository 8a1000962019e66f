import { appendFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { UserError } from "../base/problem.js";
import type { Arm, AttemptResult } from "./results.js";

/** An unfinished trial's attempts, one per line. The first line identifies the files that they ran with. */
export class Journal {
  readonly results: AttemptResult[];

  constructor(
    private readonly file: string,
    fingerprint: string,
    fresh: boolean,
  ) {
    // Anything after the last line feed is a partial write.
    const [head, ...lines] = !fresh && existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : [];
    const header = JSON.stringify({ fingerprint });
    if (lines.length > 0 && head !== header) {
      throw new UserError(
        `${file} holds an unfinished trial that was run with other files. Restore them to resume it, or add --fresh to discard it.`,
      );
    }
    try {
      this.results = lines.map((line) => JSON.parse(line) as AttemptResult);
    } catch {
      throw new UserError(`${file} is damaged. Add --fresh to discard it.`);
    }
    writeFileSync(`${file}.new`, [header, ...lines, ""].join("\n"));
    renameSync(`${file}.new`, file);
  }

  add(result: AttemptResult): void {
    appendFileSync(this.file, `${JSON.stringify(result)}\n`);
    this.results.push(result);
  }

  find(arm: Arm, task: string, attempt: number): AttemptResult | undefined {
    return this.results.find((one) => one.arm === arm && one.task === task && one.attempt === attempt);
  }

  remove(): void {
    rmSync(this.file);
  }
}
