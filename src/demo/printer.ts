import type { JsonObject } from "../base/json.js";
import type { Paint } from "../base/paint.js";
import type { Answer } from "./agent.js";

const WIDTH = 80;
const MARGIN = 12;
const CALL_WIDTH = 38;

/** Formats the demo for an 80-column terminal, with "with" or "without" in the margin. */
export class Printer {
  #side = "";

  constructor(
    private readonly write: (text: string) => void,
    readonly paint: Paint,
  ) {}

  say(text: string): void {
    this.write(`${text}\n`);
  }

  side(name: string): void {
    this.#side = name;
  }

  line(text: string): void {
    this.say(this.paint("cyan", `   ${this.#side}`.padEnd(MARGIN)) + text);
    this.#side = "";
  }

  call(tool: string, args: JsonObject, { text, isError, receipt }: Answer): void {
    const values = Object.entries(args).map(
      ([name, value]) => `${name}=${typeof value === "string" ? value : JSON.stringify(value)}`,
    );
    const outcome = text === undefined ? "no reply in time" : (receipt?.outcome ?? (isError ? "error" : "success"));
    this.line(
      `${[tool, ...values].join(" ").padEnd(CALL_WIDTH)} → ${this.paint(isError ? "yellow" : "bold", outcome)}`,
    );
    if (text === undefined || !(isError || receipt?.repeat_of)) return;
    for (const part of wrap(summarize(text), WIDTH - MARGIN - 2)) this.line(this.paint("dim", `  ${part}`));
  }

  observe(text: string, good: boolean): void {
    this.line(this.paint(good ? "green" : "red", `${good ? "✓" : "✗"} database: ${text}`));
  }
}

/** The reason that an answer lists first, else its first sentence. */
function summarize(text: string): string {
  return /^- (.*)/m.exec(text)?.[1] ?? /^.*?\.(?=\s|$)/.exec(text)?.[0] ?? text;
}

function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S(?:.{0,${width - 2}}\\S)?(?=\\s|$)|\\S+`, "g")) ?? [];
}
