import { z } from "zod";
import { Refusal } from "../../base/refusal.js";
import type { Paging } from "../../client/filters.js";
import type { Page } from "../../client/shapes.js";
import type { Paging as StorePaging } from "../../store/queries.js";

export const READERS = ["approver", "auditor"] as const;

export function pageOf<T>(item: z.ZodType<T>): z.ZodType<Page<T>> {
  return z.object({ items: z.array(item), next: z.string().optional().describe("The `cursor` of the next page.") });
}

export function storeFilter<T extends Paging>(query: T): T & StorePaging {
  const epochMs = (time: string | undefined): number | undefined => (time === undefined ? undefined : Date.parse(time));
  return {
    ...query,
    sinceMs: epochMs(query.since),
    untilMs: epochMs(query.until),
    oldestFirst: query.order === "oldest",
  };
}

export function viewPage<T, View>(page: Page<T>, view: (item: T, base: string) => View, base: string): Page<View> {
  return { ...page, items: page.items.map((item) => view(item, base)) };
}

export function found<T>(record: T | undefined, kind: string): T {
  if (record === undefined) throw new Refusal("not_found", `There is no such ${kind}.`);
  return record;
}
