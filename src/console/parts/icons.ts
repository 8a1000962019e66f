import { type Html, html } from "../html.js";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5z";

const PATHS = {
  overview: "M2.75 13.25v-4.5M8 13.25V2.75M13.25 13.25v-7.5",
  approvals: "M1.75 9h3.5l1 2h3.5l1-2h3.5M3.75 3h8.5l2 6v4H1.75V9z",
  alert: "M8 2.25l6.25 11H1.75zM8 6.5V9M8 11.1v.05",
  calls: "M2.25 5h11M10.5 2.25L13.25 5L10.5 7.75M13.75 11h-11M5.5 8.25L2.75 11l2.75 2.75",
  runs: `${RING}M6.75 5.5L10.5 8l-3.75 2.5z`,
  plug: "M5.75 1.75v3M10.25 1.75v3M3.75 4.75h8.5V7a4.25 4.25 0 0 1-8.5 0zM8 11.25v3",
  check: "M3.25 8.5l3.25 3.25l6.25-7",
  cross: "M4 4l8 8M12 4l-8 8",
  dash: "M4.5 8h7",
  clock: `${RING}M8 4.75V8l2.25 1.5`,
  ban: `${RING}M3.6 3.6l8.8 8.8`,
  question: "M5.5 5.75a2.5 2.5 0 1 1 3.6 2.25c-.7.35-1.1.8-1.1 1.6M8 12.4v.05",
  spinner: "M8 2a6 6 0 1 0 6 6",
  repeat: "M13.25 8A5.25 5.25 0 1 1 11.5 4.1M12 1.5v3H9",
  back: "M10 3.25L5.25 8L10 12.75",
  forward: "M6 3.25L10.75 8L6 12.75",
  out: "M6.25 2.25h-3.5v11.5h3.5M10.5 5l3 3l-3 3M13.25 8H6.5",
};

export type Icon = keyof typeof PATHS;

export function icon(name: Icon): Html {
  return html`<svg class="icon icon-${name}" viewBox="0 0 16 16" aria-hidden="true"><path d="${PATHS[name]}" /></svg>`;
}
