import { instant } from "../../base/clock.js";
import { type Html, html } from "../html.js";

const MINUTE_MS = 60_000;
const NUMBER = new Intl.NumberFormat("en-US");

export const number = (count: number): string => NUMBER.format(count);

export const plural = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounded down, so that 100% means all. */
export const percent = (part: number, whole: number): string => `${Math.floor((part / whole) * 1000) / 10}%`;

export const spaced = (name: string): string => name.replaceAll("_", " ");

/** No finer than a minute, so that a live page is not redrawn every second. */
export function span(ms: number): string {
  const minutes = Math.floor(ms / MINUTE_MS);
  if (minutes < 1) return "under a minute";
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / (24 * 60))} days`;
}

export function took(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  return ms < MINUTE_MS ? `${(ms / 1000).toFixed(1)} s` : span(ms);
}

export const exactly = (atMs: number): string => `${instant(atMs).slice(0, 19).replace("T", " ")} UTC`;

function time(atMs: number, text: string): Html {
  return html`<time datetime="${instant(atMs)}" title="${exactly(atMs)}">${text}</time>`;
}

export function ago(atMs: number, nowMs: number): Html {
  return time(atMs, nowMs - atMs < MINUTE_MS ? "just now" : `${span(nowMs - atMs)} ago`);
}

export const left = (untilMs: number, nowMs: number): Html => time(untilMs, `${span(untilMs - nowMs)} left`);

export const timeOfDay = (atMs: number): Html => time(atMs, instant(atMs).slice(11, 19));
