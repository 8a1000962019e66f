import { type Content, type Html, html, joined } from "../html.js";
import { type Query, withQuery } from "../links.js";
import { type Icon, icon } from "./icons.js";
import { mark, type Status } from "./status.js";

/** A part that the browser replaces when it has changed. Keep forms out of one that changes often. */
export function live(id: string, content: Content): Html {
  return html`<div id="${id}" class="stack" data-live>${content}</div>`;
}

export function heading(title: string, beside?: Content): Html {
  return html`<header class="heading">
    <h1>${title}</h1>
    ${beside}
  </header>`;
}

/** The top of a page about one record. */
export function recordHeading(parts: {
  back: [string, string];
  badges: Content;
  title: string;
  about: Content[];
}): Html {
  const [path, name] = parts.back;
  return html`<header class="record-heading">
    <div class="eyebrow"><a class="back" href="${path}">${icon("back")}${name}</a>${parts.badges}</div>
    <h1>${noWrap(parts.title)}</h1>
    <p class="muted">${dotted(parts.about)}</p>
  </header>`;
}

/** Keeps a name such as ORD-1042 on one line. */
function noWrap(text: string): Content {
  return text
    .split(/(?<= )(\w{1,10}-\w{1,10})\b/)
    .map((part, index) => (index % 2 ? html`<span class="whole">${part}</span>` : part));
}

export function dotted(contents: Content[]): Content {
  return joined(contents.filter(Boolean), html`<span aria-hidden="true"> · </span>`);
}

/** Nothing, if there is nothing to put in it. */
export function card(title: string, content: Content, beside?: Content): Content {
  if (!content || (Array.isArray(content) && !content.some(Boolean))) return undefined;
  return html`<section class="card">
    <header>
      <h2>${title}</h2>
      ${beside}
    </header>
    ${content}
  </section>`;
}

export function columns(main: Content, side: Content): Html {
  return html`<div class="columns">
    <div class="stack">${main}</div>
    <div class="stack">${side}</div>
  </div>`;
}

export function banner(look: Omit<Status, "label">, title: Content, detail?: Content): Html {
  return html`<div class="banner ${look.tone}">
    ${icon(look.icon)}
    <div><strong>${title}</strong>${detail && html`<p>${detail}</p>`}</div>
  </div>`;
}

export function alert(problem: string | undefined, detail?: Content): Content {
  return problem && html`<div role="alert">${banner({ tone: "bad", icon: "alert" }, problem, detail)}</div>`;
}

export function empty(sign: Icon, title: string, detail: Content): Html {
  return html`<div class="empty">
    ${icon(sign)}<strong>${title}</strong>
    <p>${detail}</p>
  </div>`;
}

export const note = (text: Content): Html => html`<p class="note">${text}</p>`;

export const code = (text: string): Html => html`<code>${text}</code>`;

export const link = (path: string, text: Content): Html => html`<a href="${path}">${text}</a>`;

/** Names and their values. One without a value is left out. */
export function details(entries: Record<string, Content>): Html {
  const rows = Object.entries(entries).filter(([, value]) => value);
  return html`<dl class="details">
    ${rows.map(
      ([name, value]) =>
        html`<div>
          <dt>${name}</dt>
          <dd>${value}</dd>
        </div>`,
    )}
  </dl>`;
}

export type Step = { look: Omit<Status, "label">; title: Content; detail?: Content; beside?: Content };

/** A list of events or rules, each with its icon. In a timeline, a line joins the icons. */
export function steps(all: readonly Step[], kind: "timeline" | "listing" = "timeline"): Content {
  const items = all.map(
    ({ look, title, detail, beside }) =>
      html`<li>
        ${mark(look)}
        <div class="step-title">${title}</div>
        ${beside && html`<div class="beside">${beside}</div>`}
        ${detail && html`<div class="step-detail">${detail}</div>`}
      </li>`,
  );
  return (
    all.length > 0 &&
    html`<ol class="steps ${kind}">
      ${items}
    </ol>`
  );
}

export function tabs(label: string, all: readonly { name: string; path: string; current: boolean }[]): Html {
  return html`<nav class="tabs" aria-label="${label}">
    ${all.map(({ name, path, current }) => html`<a href="${path}" aria-current="${String(current)}">${name}</a>`)}
  </nav>`;
}

export function pager(path: string, query: Query, next: string | undefined, onward = "Older"): Content {
  if (next === undefined && query.cursor === undefined) return undefined;
  const to = (cursor: string | undefined): string => withQuery(path, { ...query, cursor });
  return html`<nav class="pager" aria-label="Pages">
    ${query.cursor && html`<a class="button" href="${to(undefined)}">${icon("back")}First page</a>`}
    ${next && html`<a class="button" rel="next" href="${to(next)}">${onward}${icon("forward")}</a>`}
  </nav>`;
}

export const hidden = (name: string, value: string): Html =>
  html`<input type="hidden" name="${name}" value="${value}" />`;
