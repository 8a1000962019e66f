import { html } from "../html.js";
import type { View } from "../page.js";
import { icon } from "../parts/icons.js";

const TITLES: Record<number, string> = { 403: "Not allowed", 404: "Not found", 500: "Something went wrong" };

export function problemView(status: number, message: string): View {
  const title = TITLES[status] ?? "That did not work";
  const body = html`<div class="card empty">
    ${icon(status === 403 ? "ban" : "alert")}
    <h1>${title}</h1>
    <p>${message}</p>
    <a class="button" href="./">Go to the overview</a>
  </div>`;
  return { title, body };
}
