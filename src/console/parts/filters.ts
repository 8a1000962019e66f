import { type Content, type Html, html } from "../html.js";
import type { Query } from "../links.js";
import { banner } from "./blocks.js";

export function select(query: Query, name: string, label: string, values: readonly string[], labels: Query = {}): Html {
  const chosen = query[name];
  const options = [...new Set(chosen === undefined ? values : [...values, chosen])].map(
    (each) =>
      html`<option value="${each}" ${each === chosen && html`selected`}>
        ${Object.hasOwn(labels, each) ? labels[each] : each}
      </option>`,
  );
  return html`<label
    >${label}<select name="${name}">
      <option value="">Any</option>
      ${options}
    </select></label
  >`;
}

export function searchField({ q }: Query, hint: string): Html {
  return html`<label class="search"
    >Search<input type="search" name="q" value="${q}" maxlength="500" placeholder="${hint}"
  /></label>`;
}

export function filterForm(path: string, fields: Content): Html {
  return html`<form class="filters" action="${path}" aria-label="Filters">${fields}<button>Filter</button></form>`;
}

export const STILL_INDEXING = banner(
  { tone: "wait", icon: "clock" },
  "Some calls and runs have not been indexed yet.",
  "Until they are, searches and figures leave them out.",
);
