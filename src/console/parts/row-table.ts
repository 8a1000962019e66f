import { cut } from "../../base/visible.js";
import type { Preview } from "../../model/evidence.js";
import type { RowsSummary } from "../../model/rows.js";
import { rowCells, rowNotes } from "../../notifications/row-table.js";
import { type Content, html } from "../html.js";
import { code, note } from "./blocks.js";
import { fieldName, value } from "./values.js";

/** The rows that a held statement would change, before and after. */
export function rowTable(rows: RowsSummary, previews: readonly Preview[]): Content {
  const lines = rowCells(rows, previews).map(
    ({ row, column, before, after }, at, all) =>
      html`<tr class="change">
        <th scope="row">${all[at - 1]?.row !== row && html`${code(cut(row, 300))}<br />`}${fieldName(column)}</th>
        <td>${value(before)}</td>
        <td>${value(after)}</td>
      </tr>`,
  );
  return html`<div class="record">
    ${rowNotes(rows, previews.length).map((text) => note(text))}
    <table class="comparison">
      <thead>
        <tr>
          ${["Row and column", "When held", "After"].map((head) => html`<th scope="col">${head}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${lines}
      </tbody>
    </table>
  </div>`;
}
