import { z } from "zod";
import { Refusal } from "../../base/refusal.js";
import type { Paging } from "../../client/filters.js";
import type { Page } from "../../client/shapes.js";
import type { Identity } from "../../model/receipt.js";
import type { Paging as StorePaging } from "../../store/records.js";
import type { SearchSource } from "../../store/search/indexer.js";
import { readsAll } from "./own-records.js";
import { type Route, route } from "./route.js";

/** One kind of record, and how it gets from the store into its public shape. */
export interface Collection<Stored, Shown, Filter, Source = SearchSource> {
  noun: "approval" | "call" | "incident" | "run";
  shape: z.ZodType<Shown>;
  filter: z.ZodType<Filter>;
  list(source: Source, filter: NoInfer<Filter> & StorePaging): Promise<Page<Stored>>;
  show(source: Source, id: string): Promise<Stored | undefined>;
  view(record: Stored, base: string): Shown;
  /** For what an orchestrator may read: whether the record is its own, and a check of the lists that it asks for. */
  isOwn?(source: Source, by: Identity, record: Shown): Promise<boolean>;
  checkOwnFilter?(source: Source, by: Identity, filter: NoInfer<Filter>): Promise<void>;
}

export async function listOf<Stored, Shown, Filter extends Paging, Source>(
  collection: Collection<Stored, Shown, Filter, Source>,
  { source, base }: { source: Source; base: string },
  filter: Filter,
): Promise<Page<Shown>> {
  const [sinceMs, untilMs] = [filter.since, filter.until].map((time) => (time ? Date.parse(time) : undefined));
  const page = await collection.list(source, { ...filter, sinceMs, untilMs, oldestFirst: filter.order === "oldest" });
  return { ...page, items: page.items.map((record) => collection.view(record, base)) };
}

export async function oneOf<Stored, Shown, Filter, Source>(
  collection: Collection<Stored, Shown, Filter, Source>,
  { source, base }: { source: Source; base: string },
  id: string,
): Promise<Shown> {
  const record = await collection.show(source, id);
  if (record === undefined) throw new Refusal("not_found", `There is no such ${collection.noun}.`);
  return collection.view(record, base);
}

export function readingRoutes<Stored, Shown, Filter extends Paging>(
  collection: Collection<Stored, Shown, Filter>,
  roles: Route["roles"],
): Route[] {
  const { noun, shape, filter } = collection;
  const name = noun.replace(/^./, (first) => first.toUpperCase());
  const next = z.string().optional().describe("The `cursor` of the next page.");
  const incomplete = z.literal(true).optional().describe("A search ran before all stored records had been indexed.");
  return [
    route({
      name: `list${name}s`,
      method: "GET",
      path: `/v1/${noun}s`,
      summary: `List ${noun}s`,
      roles,
      query: filter,
      reply: z.object({ items: z.array(shape), next, incomplete }),
      async handle({ guard, base, query, by }) {
        if (!collection.isOwn || readsAll(by)) return listOf(collection, { source: guard, base }, query);
        await collection.checkOwnFilter?.(guard, by, query);
        const page = await listOf(collection, { source: guard, base }, query);
        const items = [];
        for (const item of page.items) if (await collection.isOwn(guard, by, item)) items.push(item);
        return { ...page, items };
      },
    }),
    route({
      name: `get${name}`,
      method: "GET",
      path: `/v1/${noun}s/:id`,
      summary: `Show one ${noun} as it stands now`,
      roles,
      reply: shape,
      async handle({ guard, base, id, by }) {
        const record = await oneOf(collection, { source: guard, base }, id);
        if (!collection.isOwn || readsAll(by) || (await collection.isOwn(guard, by, record))) return record;
        throw new Refusal("not_found", `There is no such ${noun}.`);
      },
    }),
  ];
}
