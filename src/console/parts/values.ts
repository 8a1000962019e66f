import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { cut } from "../../base/visible.js";
import { type Content, type Html, html, joined } from "../html.js";
import { note } from "./blocks.js";
import { plural } from "./words.js";

const LONGEST_VALUE = 4000;
export const MOST_ROWS = 100;

export const ABSENT = html`<span class="absent">not set</span>`;

/** Text that would pass for a number, a list or nothing at all if it stood without quotes. */
const AMBIGUOUS = /^$|^[\s"[{]|\s$|^(true|false|null|-?[\d.]+(e[+-]?\d+)?)$/i;

function textOf(json: Json): string {
  return typeof json === "string" && !AMBIGUOUS.test(json) ? json : JSON.stringify(json, null, 2);
}

/** Text of several lines is ruled off, so that none of them passes for the page's own. */
export function value(json: Json | undefined, longest = LONGEST_VALUE): Html {
  if (json === undefined) return ABSENT;
  const lines = cut(textOf(json), longest).split("\n");
  const look = `${typeof json === "string" ? "text" : "literal"}${lines.length > 1 ? " lines" : ""}`;
  return html`<span class="value ${look}">${joined(lines, html`<br />`)}</span>`;
}

/** The agent may choose names too, and an odd one could pass for something else. */
export function fieldName(name: string): string {
  return cut(/^[\w.-]+$/.test(name) ? name : JSON.stringify(name), 200);
}

/** An object as a table of its fields, and anything else as it is. */
export function fields(json: Json): Html {
  const entries = isObject(json) ? Object.entries(json) : [];
  if (entries.length === 0) return html`<div class="padded">${value(json)}</div>`;
  const rows = entries.slice(0, MOST_ROWS).map(
    ([name, each]) =>
      html`<div>
        <dt>${fieldName(name)}</dt>
        <dd>${value(each)}</dd>
      </div>`,
  );
  return html`<dl class="fields">${rows}</dl>
    ${leftOut(entries.length, "field")}`;
}

export function leftOut(count: number, noun: string): Content {
  return count > MOST_ROWS && note(`${plural(count - MOST_ROWS, `more ${noun}`)} not shown.`);
}

/** Whether `fields` leaves any of it out. */
export function isCut(object: JsonObject): boolean {
  const entries = Object.entries(object);
  const long = ([name, each]: [string, Json]): boolean =>
    textOf(each).length > LONGEST_VALUE || JSON.stringify(name).length > 200;
  return entries.length > MOST_ROWS || entries.some(long);
}

/** Arguments on one line, for a list. */
export function gist(args: JsonObject): string {
  const pairs = Object.entries(args).slice(0, 12);
  const line = pairs.map(([name, each]) => `${fieldName(name)}: ${JSON.stringify(each).slice(0, 160)}`).join(", ");
  return line.length > 160 ? `${line.slice(0, 159).toWellFormed()}…` : line;
}

/** Closed until it is asked for. */
export function folded(summary: Content, content: Content): Html {
  return html`<details class="folded">
    <summary>${summary}</summary>
    ${content}
  </details>`;
}
