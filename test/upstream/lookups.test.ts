import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { Json, JsonObject } from "../../src/base/json.js";
import { failsWith, lookupsOn } from "./lookup-rig.js";
import { listen, scripted, text } from "./rig.js";

describe("a lookup through a tool", () => {
  async function desk(
    lookups: object,
    answer: (args: JsonObject) => unknown = text,
    work: object = { effect: "read" },
  ) {
    const remote = await scripted({ "tools/call": ({ params }) => answer(params.arguments) });
    const up = await lookupsOn({ url: remote.url }, { let: { "twice(n)": "n * 2" }, lookups, tools: { work } });
    return { ...up, requests: () => remote.count("tools/call") };
  }
  const echo = { tool: "work", args: { id: "${id}" } };
  const refusal = (words: unknown) => ({ ...text(words), isError: true });

  it("selects with its parameters, the adapter's lets and other lookups", async () => {
    const { fetch } = await desk({
      "inner(id)": echo,
      "outer(id)": { ...echo, select: "[result.id, inner(twice(id)).id]" },
    });
    expect(await fetch("outer", [4])).toEqual({ value: [4, 8] });
  });

  it("gives null for what is not found, and fails closed on any other error", async () => {
    const { fetch } = await desk({ "ticket(id)": { ...echo, select: "result.ticket" } }, ({ id }) =>
      refusal(id === 17 ? "Ticket 17 not found" : id),
    );
    expect(await fetch("ticket", [17])).toEqual({ value: null });
    expect(await fetch("ticket", ["Tool work not found"])).toEqual(failsWith("up.ticket failed: invalid_arguments"));
    expect(await fetch("ticket", ["Access denied"])).toEqual(failsWith("unauthorized: Access denied"));
  });

  it("takes an empty answer for a value", async () => {
    const { fetch } = await desk({ "tickets(id)": echo }, () => text([]));
    expect(await fetch("tickets", [1])).toEqual({ value: [] });
  });

  it("sends nothing if its arguments make the tool a write", async () => {
    const work = [
      { when: "args.id == 'get'", effect: "read" },
      { effect: "write", verify: "none" },
    ];
    const { fetch, requests } = await desk({ "act(id)": echo }, text, work);
    expect(await fetch("act", ["delete"])).toEqual(failsWith("may only read"));
    expect(requests()).toBe(0);
    expect(await fetch("act", ["get"])).toEqual({ value: { id: "get" } });
  });

  it("stops lookups that call each other without end, or too widely", async () => {
    const wide = { ...echo, select: "[1, 2, 3, 4, 5, 6, 7, 8].map(n, id < 100 ? wide(id * 10 + n) : 0)" };
    const { fetch, requests } = await desk({ "deep(id)": { ...echo, select: "deep(id + 1)" }, "wide(id)": wide });
    expect(await fetch("deep", [0])).toEqual(failsWith("more than 8 deep"));
    expect(await fetch("wide", [1])).toEqual(failsWith("bounds.lookups"));
    expect(requests()).toBeLessThanOrEqual(9 + 50);
  });

  it("is cached for its time and its rulebook, but never for a fresh read at any depth", async () => {
    let version = 0;
    const lookups = { "plan(id)": { ...echo, cache: "5m" }, "through(id)": { ...echo, select: "plan(id)" } };
    const { fetch, time, build } = await desk(lookups, () => text(version));
    await fetch("plan", [1]);
    version = 1;
    expect([await fetch("plan", [1]), await fetch("plan", [2])]).toEqual([{ value: 0 }, { value: 1 }]);
    expect(await fetch("plan", [1], { rulebook: build() })).toEqual({ value: 1 });
    expect(await fetch("through", [1], { fresh: true })).toEqual({ value: 1 });
    [version, time.aheadMs] = [2, 300_000];
    expect(await fetch("plan", [2])).toEqual({ value: 2 });
  });

  it("does not cache a failure", async () => {
    const replies = [refusal("Service unavailable"), text("gold")];
    const { fetch } = await desk({ "plan(id)": { ...echo, cache: "5m" } }, () => replies.shift());
    expect([await fetch("plan", [1]), await fetch("plan", [1])]).toEqual([failsWith("unavailable"), { value: "gold" }]);
  });

  describe("that gives a list", () => {
    const paged = { tool: "work", select: "result.items", pages: { next: "result.next", param: "cursor", max: 3 } };
    const read = async (lookup: object, pages: Json[]) => {
      const answer = ({ cursor = 0 }: JsonObject) =>
        pages[Number(cursor)] ? text(pages[Number(cursor)]) : refusal("Not found");
      return (await desk({ "all()": lookup }, answer)).fetch("all");
    };
    const page = (item: Json, next: Json) => ({ items: [item], next });

    it("joins what select takes from each page", async () => {
      expect(await read(paged, [page("a", 1), page(["b"], 2), page("c", null)])).toEqual({ value: ["a", ["b"], "c"] });
    });

    it.each([
      ["has too many pages", paged, [page(0, 1), page(1, 2), page(2, 3), page(3, null)], "more than 3 pages"],
      ["repeats a cursor", paged, [page(0, 1), page(1, 1)], "cursor repeated"],
      ["loses a page", paged, [page(0, 1)], "not_found"],
      [
        "is cut off",
        { tool: "work", truncated: "result.total > size(result.items)" },
        [{ items: [], total: 9 }],
        "cut off",
      ],
      [
        "says that there is more",
        { tool: "work", select: "result.items" },
        [{ items: [], has_more: true }],
        "there is more",
      ],
    ])("fails if it %s", async (_, lookup, pages, why) => expect(await read(lookup, pages)).toEqual(failsWith(why)));

    it("may be only a first page where the adapter says so", async () => {
      const newest = { tool: "work", select: "result.items", truncated: "false" };
      expect(await read(newest, [{ items: [1], has_more: true }])).toEqual({ value: [1] });
    });
  });
});

describe("a lookup over HTTP", () => {
  async function api(answer: Parameters<typeof listen>[0], lookups: object = {}) {
    const seen: string[] = [];
    const { url } = await listen(
      (request, response, body) => (seen.push(`${request.method} ${request.url}`), answer(request, response, body)),
    );
    const settings = { kind: "http", baseUrl: `${url}/api/v1`, headers: { "X-Key": "k" }, maxBytes: 1000 };
    return {
      seen,
      ...(await lookupsOn(settings, { lookups: { "host(id)": { get: "/hosts/${id}?q=${id}" }, ...lookups } })),
    };
  }

  it("is a GET with the entry's headers, and gives exact JSON", async () => {
    const { fetch, seen } = await api(({ headers }, response) =>
      response.end(`{"key":"${String(headers["x-key"])}","id":9007199254740993}`),
    );
    expect(await fetch("host", ["a b/c?d#e&f"])).toEqual({ value: { key: "k", id: "9007199254740993" } });
    expect(seen).toEqual(["GET /api/v1/hosts/a%20b%2Fc%3Fd%23e%26f?q=a%20b%2Fc%3Fd%23e%26f"]);
  });

  it.each(["..", ".", "../../admin", "..\\admin", "..;x", "", "\ud800"])(
    "sends nothing for the value %j",
    async (id) => {
      const { fetch, seen } = await api((_, response) => response.end("{}"));
      expect(await fetch("host", [id])).toHaveProperty("error");
      expect(seen).toEqual([]);
    },
  );

  it("reaches the one record that a value names, or none", async () => {
    const { fetch } = await api(({ url }, response) => response.end(JSON.stringify(url)));
    const ids = fc
      .array(fc.constantFrom(".", "..", "/", "\\", "%2e", "%", "?", "#", "@", "\t", "a", "é"))
      .map((parts) => parts.join(""));
    const property = fc.asyncProperty(ids, async (id) => {
      const fact = await fetch("host", [id]);
      if ("error" in fact) return;
      const { pathname } = new URL(fact.value as string, "http://localhost");
      expect(pathname.split("/").map(decodeURIComponent)).toEqual(["", "api", "v1", "hosts", id]);
    });
    await fc.assert(property, { seed: 6, numRuns: 200 });
  });

  it("gives null for 404, and fails on a redirect, an error, a long body or a next page", async () => {
    const { fetch, seen } = await api(({ url }, response) => {
      const status = Number(/\d{3}/.exec(url!)![0]);
      response
        .writeHead(status, { location: "http://127.0.0.1:1/api/v1/hosts/200", link: '</2>; rel="next"' })
        .end(status === 203 ? "x".repeat(1001) : "[]");
    });
    expect(await fetch("host", [404])).toEqual({ value: null });
    expect(await fetch("host", [302])).toEqual(failsWith("Redirects are not followed"));
    expect(await fetch("host", [500])).toEqual(failsWith("HTTP 500"));
    expect(await fetch("host", [203])).toEqual(failsWith("max_bytes"));
    expect(await fetch("host", [200])).toEqual(failsWith("there is more"));
    expect(seen).toHaveLength(5);
  });

  it("follows pages by a query parameter", async () => {
    const hosts = {
      get: "/hosts?after=&size=1",
      select: "result.items",
      pages: { next: "result.next", param: "after" },
    };
    const pages = [
      { items: [1], next: "a&b" },
      { items: [2], next: null },
    ];
    const { fetch, seen } = await api((_, response) => response.end(JSON.stringify(pages.shift())), {
      "hosts()": hosts,
    });
    expect(await fetch("hosts")).toEqual({ value: [1, 2] });
    expect(seen[1]).toBe("GET /api/v1/hosts?size=1&after=a%26b");
  });
});
