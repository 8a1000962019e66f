import { unescape } from "node:querystring";
import type { Named } from "./tool-names.js";

/** A segment of a path template, as the fixed text around its variables. */
type Segment = string[];

const segmentsOf = (path: string): string[] => path.toLowerCase().split("/").filter(Boolean);
const templateOf = (path: string): Segment[] => segmentsOf(path).map((segment) => segment.split(/\{[^{}]+\}/));

/** The routes of an API, to tell when a path value would take a request to another operation than the one checked. */
export class RouteTable {
  private readonly routes: { route: Named; template: Segment[] }[];

  constructor(routes: readonly Named[]) {
    this.routes = routes.map(({ id, method, path }) => ({ route: { id, method, path }, template: templateOf(path) }));
  }

  /**
   * `/users/{name}` with `export` is `/users/export`, since servers prefer fixed text. Many also ignore letter case, or
   * decode `%2F` before they route, so that `17/refund` reaches `/charges/{id}/refund`.
   */
  otherThan({ method, path }: Named, target: string): Named | undefined {
    if (!path.includes("{")) return undefined;
    const own = templateOf(path);
    const asked = segmentsOf(unescape(target.split("?", 1).join("")));
    return this.routes.find(
      ({ route, template }) =>
        route.method === method &&
        template.length === asked.length &&
        template.every((segment, at) => fits(segment, asked[at] ?? "")) &&
        (own.length !== asked.length || outranks(template, own)),
    )?.route;
  }
}

function fits(segment: Segment, text: string): boolean {
  if (segment.length === 1) return segment[0] === text;
  return (
    text.startsWith(segment[0] ?? "") &&
    text.endsWith(segment.at(-1) ?? "") &&
    segment.every((part) => text.includes(part))
  );
}

/** Routers decide at the first segment where one template has more fixed words. */
function outranks(other: Segment[], own: Segment[]): boolean {
  const rank = (segment: Segment = []): number =>
    segment.length === 1 ? Infinity : segment.join("").replaceAll(/\W/g, "").length;
  const at = other.findIndex((segment, index) => rank(segment) !== rank(own[index]));
  return at >= 0 && rank(other[at]) > rank(own[at]);
}
