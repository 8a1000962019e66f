import { type Content, type Html, html } from "../html.js";
import { dotted } from "./blocks.js";
import { badge, type Status } from "./status.js";

export type Row = { path: string; status: Status; title: Content; about: Content[]; beside: Content; when: Content };

/** A list in which each whole row is a link. */
export function rows(all: readonly Row[], ifEmpty: Content): Html {
  const items = all.map(
    ({ path, status, title, about, beside, when }) =>
      html`<li>
        <a href="${path}">
          <span class="row-status">${badge(status)}</span>
          <span class="row-title">${title}</span>
          <span class="row-about">${dotted(about)}</span>
          <span class="row-beside">${beside}</span>
          <span class="row-when">${when}</span>
        </a>
      </li>`,
  );
  return html`<div class="card">
    ${
      all.length > 0
        ? html`<ul class="rows">
            ${items}
          </ul>`
        : ifEmpty
    }
  </div>`;
}
