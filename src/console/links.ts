export type Query = Record<string, string | undefined>;

// Every address is relative to the console's root, so it also works below a path of a reverse proxy.

export function pathTo(section: "approvals" | "incidents" | "calls" | "runs" | "agents", id: string): string {
  return `${section}/${encodeURIComponent(id.toWellFormed())}`;
}

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return (path || "./") + (given.length > 0 ? `?${new URLSearchParams(given).toString()}` : "");
}

/** The relative path from a request's URL to the root. */
export function rootFrom(url: string): string {
  const [path = ""] = url.split("?");
  return "../".repeat(Math.max(0, path.split("/").length - 2)) || "./";
}

/** The redirect target after sign-in. It is always a console page, which prevents an open redirect. */
export function ownPage(next: string | undefined): string {
  return /^((approvals|incidents|calls|records|runs|agents|connections)(\/[\w%-][\w%.-]*)*)?(\?[\w%.=&*+:-]*)?$/.test(
    next ?? "",
  ) && !/%2e/i.test(next ?? "")
    ? (next ?? "")
    : "";
}

/** A form's or a query's fields. One that is empty or given twice counts as left out. */
export function fieldsOf(parsed: unknown): Query {
  return Object.fromEntries(Object.entries(parsed ?? {}).filter(([, value]) => typeof value === "string" && value));
}
