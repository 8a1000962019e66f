import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { compileValidator } from "../../src/policy/validator.js";
import { operationsOf } from "../../src/upstream/openapi/operations.js";
import { RouteTable } from "../../src/upstream/openapi/other-route.js";
import { requestFor } from "../../src/upstream/openapi/request.js";

const load = (document: object, headers: string[] = []) =>
  operationsOf({ openapi: "3.0.3", ...document } as JsonObject, { headers, query: [] });
const one = (operation: object, path = "/things", rest = {}) =>
  load({ ...rest, paths: { [path]: { post: operation } } }).operations[0];
const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: object) => ({ requestBody: { content: { "application/json": { schema } } } });
const [LIST, MAP] = [["a", "b c"], { x: 1, y: "&" }];

describe("a parameter", () => {
  it.each([
    ["query", {}, LIST, "?p=a&p=b%20c"],
    ["query", { explode: false }, LIST, "?p=a,b%20c"],
    ["query", {}, MAP, "?x=1&y=%26"],
    ["query", { explode: false }, MAP, "?p=x,1,y,%26"],
    ["query", { style: "pipeDelimited" }, LIST, "?p=a%7Cb%20c"],
    ["query", { style: "spaceDelimited" }, [1, 2], "?p=1%202"],
    ["query", { style: "deepObject" }, MAP, "?p%5Bx%5D=1&p%5By%5D=%26"],
    ["query", { content: { "application/json": {} } }, [1], "?p=%5B1%5D"],
    ["query", { type: "array" }, LIST, "?p=a,b%20c"],
    ["query", { type: "array", collectionFormat: "multi" }, LIST, "?p=a&p=b%20c"],
    ["query", { type: "array", collectionFormat: "tsv" }, [1, 2], "?p=1%092"],
    ["path", {}, LIST, "/a,b%20c"],
    ["path", { explode: true }, MAP, "/x=1,y=%26"],
    ["path", { style: "label", explode: true }, LIST, "/.a.b%20c"],
    ["path", { style: "matrix" }, LIST, "/;p=a,b%20c"],
    ["path", { style: "matrix", explode: true }, LIST, "/;p=a;p=b%20c"],
  ])("in the %s with %j writes %j as %s", (place, style, p, written) => {
    const operation = one({ parameters: [{ name: "p", in: place, ...style }] }, place === "path" ? "/t/{p}" : "/t");
    expect(requestFor(operation, { p }, undefined).target).toBe(`/t${written}`);
  });

  it("never leaves its place in the path or the query", () => {
    const operation = one({ parameters: [{ name: "q", in: "query" }] }, "/t/{id}/x");
    const text = fc.string({ unit: fc.constantFrom(..."/?#&=%.;\\ +é{}$".split(""), "q", "{id}"), minLength: 1 });
    const property = fc.property(text, text, (id, q) => {
      const [path, query, ...more] = requestFor(operation, { id, q }, undefined).target.split(/[?#]/);
      expect(path.split("/").map(decodeURIComponent)).toEqual(["", "t", id, "x"]);
      expect([[...new URLSearchParams(query)], more]).toEqual([[["q", q]], []]);
    });
    fc.assert(property, { seed: 1 });
  });

  it.each([
    [{ id: "" }, "is empty"],
    [{ id: "1", "X-Note": "a\r\nHost: b" }, "a header cannot carry"],
    [{ id: "1", filter: { ADMIN: true } }, "would be another parameter"],
    [{ id: "1", tags: ["a|b"] }, "separates the items"],
    [{ id: "1", Authorization: "x" }, "is not a parameter"],
    [{ id: "1", body: { inner: [{ Private: true }] } }, 'must be spelt "private"'],
  ])("is refused in %j", (args, why) => {
    const parameters = [
      { name: "X-Note", in: "header" },
      { name: "Authorization", in: "header" },
      { name: "filter", in: "query" },
      { name: "admin", in: "query" },
      { name: "tags", in: "query", style: "pipeDelimited" },
    ];
    const body = json({ properties: { inner: { items: { properties: { private: {} } } } } });
    expect(() => requestFor(one({ parameters, ...body }, "/t/{id}"), args, undefined)).toThrow(why);
  });

  it("is not dropped in silence if its place is misspelt", () => {
    const { unserved } = load({ paths: { "/t": { get: { parameters: [{ name: "q", in: "Query" }] } } } });
    expect(unserved).toEqual([expect.stringContaining('unknown "in" "Query"')]);
  });

  it("gets another name if the body or another parameter has its own, and none if it is configured", () => {
    const parameters = ["id query", "body query", "X-Tenant header"].map((each) => {
      const [name, place] = each.split(" ");
      return { name, in: place };
    });
    const [{ tool }] = load({ paths: { "/t/{id}": { put: { parameters, ...json({}) } } } }, ["x-tenant"]).operations;
    expect(Object.keys(tool.inputSchema.properties!)).toEqual(["id", "id_query", "body_query", "body"]);
  });
});

describe("a path value", () => {
  const paths = "/t /t/{id} /t/all /t/{id}/refund /t/{id}:cancel /t/{id}.{type} /t/tags/{tag}".split(" ");
  const { operations, routes } = load({ paths: Object.fromEntries(paths.map((path) => [path, { post: {} }])) });

  it.each([
    ["/t/{id}", { id: "ALL" }, "/t/all"],
    ["/t/{id}", { id: "17/refund" }, "/t/{id}/refund"],
    ["/t/{id}", { id: "17:cancel" }, "/t/{id}:cancel"],
    ["/t/{id}", { id: "/" }, "/t"],
    ["/t/{id}/refund", { id: "tags" }, "/t/tags/{tag}"],
    ["/t/tags/{tag}", { tag: "refund" }, undefined],
    ["/t/tags/{tag}", { tag: "kind/bug" }, undefined],
    ["/t/{id}", { id: "v1.0" }, undefined],
  ])("of %s in %j reaches %s instead", (path, args, other) => {
    const operation = operations.find((each) => each.path === path)!;
    const { target } = requestFor(operation, args, undefined);
    expect(new RouteTable(routes).otherThan(operation, target)?.path).toBe(other);
  });
});

describe("a body", () => {
  const form = (encoding = {}) =>
    one({ requestBody: { content: { "application/x-www-form-urlencoded": { encoding } } } });

  it("is a form with brackets for what is nested, and repeats for a plain list", () => {
    const body = { to: LIST, metadata: { k: "v" }, items: [{ price: 5 }], expand: ["x"] };
    const sent = requestFor(form({ expand: { style: "deepObject", explode: true } }), { body }, undefined).body!;
    expect(decodeURIComponent(sent)).toBe("to=a&to=b c&metadata[k]=v&items[0][price]=5&expand[0]=x");
  });

  it.each([{ "amount[]": 1 }, { metadata: { "a][b": 1 } }])("cannot name another field, as in %j", (body) => {
    expect(() => requestFor(form(), { body }, undefined)).toThrow("square bracket");
  });

  it("cannot set the method, or another field through an exploded object", () => {
    expect(() => requestFor(form(), { body: { _method: "DELETE" } }, undefined)).toThrow("request's method");
    const schema = { properties: { amount: {}, extra: { type: "object" } } };
    const media = { schema, encoding: { extra: { explode: true } } };
    const operation = one({ requestBody: { content: { "application/x-www-form-urlencoded": media } } });
    expect(() => requestFor(operation, { body: { extra: { amount: 9 } } }, undefined)).toThrow("another parameter");
  });

  it("is multipart text where Swagger asks for that", async () => {
    const parameters = [{ name: "note", in: "formData", type: "string" }];
    const operation = one({ consumes: ["multipart/form-data"], parameters }, "/t", { swagger: "2.0" });
    const { body, headers } = requestFor(operation, { body: { note: "a\r\n--b" } }, undefined);
    expect([...(await new Response(body, { headers }).formData())]).toEqual([["note", "a\r\n--b"]]);
  });
});

describe("a tool", () => {
  it("has a safe name that does not depend on the order of the file", () => {
    const ids = ["repos/get", "repos_get", "x".repeat(70), `${"x".repeat(70)}y`, undefined];
    const paths = ids.map((operationId, n) => [`/p${n}/{id}`, { get: { operationId } }]);
    const names = (entries: typeof paths) =>
      load({ paths: Object.fromEntries(entries) }).operations.map(({ tool }) => tool.name);
    expect(names(paths)).toEqual(names(paths.toReversed()).toReversed());
    expect(new Set(names(paths).filter((name) => /^[\w-]{1,64}$/.test(name))).size).toBe(5);
    expect(names(paths)).toEqual(expect.arrayContaining(["repos_get", "get_p4_id"]));
  });

  it("validates a recursive schema at any depth, and stays small", () => {
    const node = {
      type: "object",
      required: ["id", "name"],
      properties: {
        id: { type: "string", readOnly: true },
        name: { type: "string", nullable: true, enum: ["a"] },
        children: { type: "array", items: ref("Node") },
      },
    };
    const { inputSchema } = one(json(ref("Node")), "/t", { components: { schemas: { Node: node } } }).tool;
    const validate = compileValidator(inputSchema);
    const nested = (name: string | null) => ({ body: { name: "a", children: [{ name: "a", children: [{ name }] }] } });
    expect([validate(nested(null)).length, validate(nested("b")).length]).toEqual([0, 1]);
    expect(JSON.stringify(inputSchema).length).toBeLessThan(600);
  });

  it("draws in only the nearest of a large web of schemas", () => {
    const linked = (n: number) => ({
      type: "object",
      properties: { a: ref(`S${(2 * n + 1) % 2000}`), b: ref(`S${(n + 1) % 2000}`) },
    });
    const schemas = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`S${n}`, linked(n)]));
    const { inputSchema } = one(json(ref("S0")), "/t", { components: { schemas } }).tool;
    expect(JSON.stringify(inputSchema).length).toBeLessThan(10_000);
    expect(compileValidator(inputSchema)({ body: { a: { b: 1 } } })).toHaveLength(1);
  });

  it("is named as unserved if it cannot be sent, and the rest work", () => {
    const upload = { "multipart/form-data": { schema: { properties: { file: { format: "binary" } } } } };
    const { operations, unserved } = load({
      components: { schemas: { Loop: ref("Loop") } },
      paths: {
        "/ok": { get: {} },
        "/remote": { post: json({ properties: { a: { $ref: "https://example.com/a.json" } } }) },
        "/dangling": { post: json(ref("None")) },
        "/loop": { post: json(ref("Loop")) },
        "/upload": { post: { requestBody: { content: upload } } },
        "/xml": { post: { requestBody: { content: { "application/xml": {} } } } },
        "/../up": { get: {} },
      },
    });
    expect(operations.map(({ path }) => path)).toEqual(["/ok"]);
    const reasons = [
      "outside the file",
      "points at nothing",
      "refers to itself",
      "uploads a file",
      "xml",
      "plain path",
    ];
    expect(unserved).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
  });
});
