import { Refusal } from "../base/refusal.js";
import type { Guard } from "../guard/guard.js";
import type { Identity } from "../model/receipt.js";
import type { Db } from "../store/schema.js";
import type { Content } from "./html.js";
import type { Query } from "./links.js";

/** One request by someone who has signed in. */
export interface Visit {
  guard: Guard;
  db: Db;
  nowMs: number;
  who: Identity;
  /** The CSRF token, for every form. */
  csrf: string;
  /** The path's `:id`. */
  id: string;
  query: Query;
  /** The reason in a form that was not accepted, so that nobody has to type it twice. */
  unsentReason: string | undefined;
  /** An open page is updating itself. */
  refreshing: boolean;
}

export interface View {
  title: string;
  body: Content;
  /** How often the browser fetches the page again, to replace the parts that are marked `data-live`. */
  refreshMs?: number | false;
}

export type Page = (visit: Visit) => Promise<View>;

/** What a page's form does. */
export type Action = (visit: Visit, form: Query) => Promise<unknown>;

export const REFRESH_MS = { watching: 1000, usual: 3000, slow: 15_000 };

export const hasRole = (who: Identity, any: readonly string[]): boolean => any.some((role) => who.roles.includes(role));

export const isApprover = (who: Identity): boolean => hasRole(who, ["approver"]);

export function found<T>(record: T | undefined, noun: string): T {
  if (record !== undefined) return record;
  throw new Refusal("not_found", `There is no such ${noun}. It may have been removed as too old.`);
}

/** A field that must be one of a few words, if it is there. */
export function choice<T extends string>(fields: Query, name: string, words: readonly T[]): T | undefined {
  const word = words.find((each) => each === fields[name]);
  if (word !== undefined || fields[name] === undefined) return word;
  throw new Refusal("invalid", `"${name}" must be one of ${words.join(", ")}.`);
}
