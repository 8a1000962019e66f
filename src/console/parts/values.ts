import { isObject, type Json, type JsonObject } from "../../base/json.js";
import { cut } from "../../base/visible.js";
import { type Content, type Html, html, joined } from "../html.js";
import { note } from "./blocks.js";
import { plural } from "./words.js";

const MAX_VALUE_LENGTH = 4000;
const MAX_NAME_LENGTH = 200;
const MAX_SUMMARY_LENGTH = 160;
export const MAX_ROWS = 100;

const ABSENT = html`<span class="absent">not set</span>`;

/** Text that would look like a number, a list or nothing if it were not quoted. */
const AMBIGUOUS = /^$|^[\s"[{]|\s$|^(true|false|null|-?[\d.]+(e[+-]?\d+)?)$/i;

function textOf(json: Json): string {
  if (typeof json === "string" && !AMBIGUOUS.test(json)) return json;
  const line = JSON.stringify(json);
  return line.length <= 60 ? line : JSON.stringify(json, null, 2);
}

/** Multi-line text gets a border, so that no line looks like part of the page. */
export function value(json: Json | undefined, longest = MAX_VALUE_LENGTH): Html {
  if (json === undefined) return ABSENT;
  const lines = cut(textOf(json), longest).split("\n");
  const look = `${typeof json === "string" ? "text" : "literal"}${lines.length > 1 ? " lines" : ""}`;
  return html`<span class="value ${look}">${joined(lines, html`<br />`)}</span>`;
}

/** Our own messages, which may have several lines. */
export function multiline(text: string): Content {
  return joined(text.split("\n"), html`<br />`);
}

/** The agent may choose field names too, and an unusual one could mislead. */
const quoted = (name: string): string => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));

/** Objects inside objects become dotted names. One with a dot of its own is in quotes. */
function flattened(json: Json, prefix = ""): [name: string, value: Json][] {
  return Object.entries(isObject(json) ? json : {}).flatMap(([key, inner]): [string, Json][] => {
    const name = prefix + quoted(key);
    const nested = name.length < MAX_NAME_LENGTH ? flattened(inner, `${name}.`) : [];
    return nested.length > 0 ? nested : [[name, inner]];
  });
}

/** It may break after a dot. */
export function fieldName(name: string): Content {
  return joined(cut(name, MAX_NAME_LENGTH).split(/(?<=\.)/), html`<wbr />`);
}

/** An object as a table of its fields, and anything else as it is. */
export function fields(json: Json): Html {
  const entries = flattened(json);
  if (entries.length === 0) return html`<div class="padded">${value(json)}</div>`;
  const rows = entries.slice(0, MAX_ROWS).map(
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
  return count > MAX_ROWS && note(`${plural(count - MAX_ROWS, `more ${noun}`)} not shown.`);
}

/** Whether `fields` leaves any of it out. */
export function isTruncated(object: JsonObject): boolean {
  const entries = flattened(object);
  const long = entries.some(([name, each]) => name.length > MAX_NAME_LENGTH || textOf(each).length > MAX_VALUE_LENGTH);
  return long || entries.length > MAX_ROWS;
}

/** Arguments on one line, for a list. */
export function argumentsSummary(args: JsonObject): string {
  const pairs = Object.entries(args).slice(0, MAX_SUMMARY_LENGTH);
  return shortened(pairs.map(([name, each]) => `${quoted(name)}: ${shortened(JSON.stringify(each))}`).join(", "));
}

export function shortened(text: string): string {
  return text.length > MAX_SUMMARY_LENGTH ? `${text.slice(0, MAX_SUMMARY_LENGTH - 1).toWellFormed()}…` : text;
}

/** Collapsed by default. */
export function collapsed(summary: Content, content: Content): Html {
  return html`<details class="folded">
    <summary>${summary}</summary>
    ${content}
  </details>`;
}
