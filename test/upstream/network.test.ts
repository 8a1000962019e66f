import { brotliCompressSync, gzipSync } from "node:zlib";
import { afterEach, expect, it, vi } from "vitest";
import { fetchOnce } from "../../src/base/http.js";
import type { RecordSource } from "../../src/upstream/connection.js";
import { listen, open, scripted, text } from "./rig.js";

afterEach(() => void vi.unstubAllEnvs());

async function read(baseUrl: string) {
  const { connection } = await open({ kind: "http", baseUrl, maxBytes: 10_000 });
  return (connection as unknown as RecordSource).read("/tickets/1", [], { timeoutMs: 30_000, purpose: "lookup" });
}
const record = (structuredContent: unknown) => ({
  end: "answered",
  result: { structuredContent, body: expect.any(String) },
});
const encoded = (encoding: string, body: Buffer) =>
  listen((_, response) => response.writeHead(200, { "content-encoding": encoding }).end(body));

it.each([
  ["gzip", gzipSync],
  ["br", brotliCompressSync],
])("reads a %s body, and holds its decompressed size to the limit", async (encoding, compress) => {
  expect(await read((await encoded(encoding, compress('{"id":1}'))).url)).toEqual(record({ id: 1 }));
  expect(await read((await encoded(encoding, compress(" ".repeat(1_000_000)))).url)).toMatchObject({
    end: "lost",
    detail: expect.stringContaining("max_bytes"),
  });
});

it("does not take a truncated gzip body for a record", async () => {
  expect(await read((await encoded("gzip", gzipSync('"open"').subarray(0, -6))).url)).toMatchObject({ end: "lost" });
});

it("goes through HTTP_PROXY, except for the hosts in NO_PROXY", async () => {
  const api = await listen((_, response) => response.end('"direct"'));
  const proxy = await listen((request, response) => response.end(JSON.stringify(request.url)));
  vi.stubEnv("http_proxy", proxy.url);
  vi.stubEnv("no_proxy", "");
  expect(await read(api.url)).toEqual(record(`${api.url}/tickets/1`));
  vi.stubEnv("no_proxy", "127.0.0.1");
  expect(await read(api.url)).toEqual(record("direct"));
});

it("names the variable when the proxy's address is not a URL", async () => {
  const api = await listen((_, response) => response.end("1"));
  vi.stubEnv("http_proxy", "not a url");
  expect(await read(api.url)).toMatchObject({ end: "never_left", detail: expect.stringContaining("HTTP_PROXY") });
});

it("follows a redirect of the handshake within the origin, and no other", async () => {
  const moved = await scripted({
    initialize: ({ request, response }) =>
      request.url === "/mcp/"
        ? { protocolVersion: "2025-11-25" }
        : void response.writeHead(307, { location: "/mcp/" }).end(),
    "tools/call": ({ request }) => text(request.url),
  });
  expect(await (await open({ url: `${moved.url}/mcp` })).call("work")).toMatchObject({ result: text("/mcp/") });

  const other = await scripted({});
  const away = await listen((_, response) => response.writeHead(307, { location: other.url }).end());
  expect((await open({ url: away.url })).connection.health()).toMatchObject({ up: false });
  expect(other.count("initialize") + other.count("server/discover")).toBe(0);
});

it.each([307, 421])("sends a library's request once when the answer is %i", async (status) => {
  let received = 0;
  const issuer = await listen((_, response) => (received++, response.writeHead(status, { location: "/" }).end()));
  const response = await fetchOnce(issuer.url, { method: "POST", headers: {}, body: "code=1" });
  expect([response.status, received]).toEqual([status, 1]);
});

it("follows a lookup's redirect within the origin, and takes no page that it leads to for a record or an absence", async () => {
  const elsewhere = await listen((_, response) => response.end("{}"));
  const pages: Record<string, [number, string]> = {
    "/slash/tickets/1/": [404, ""],
    "/new": [200, '{"id":1}'],
    "/login": [200, "<html>"],
  };
  const moves = { slash: "/slash/tickets/1/", moved: "/new", login: "/login", gone: "/nowhere", away: elsewhere.url };
  const api = await listen(({ url = "" }, response) => {
    const location = url.endsWith("/1") && moves[url.split("/")[1] as keyof typeof moves];
    const [status, body] = pages[url] ?? [404, ""];
    return location ? response.writeHead(302, { location }).end() : response.writeHead(status).end(body);
  });
  expect(await read(`${api.url}/moved`)).toEqual(record({ id: 1 }));
  expect(await read(`${api.url}/slash`)).toMatchObject({ end: "http_error", status: 404 });
  for (const base of ["login", "gone"]) expect(await read(`${api.url}/${base}`)).toMatchObject({ end: "lost" });
  expect(await read(`${api.url}/away`)).toMatchObject({ end: "http_error", status: 302 });
});
