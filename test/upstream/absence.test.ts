import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import type { JsonObject } from "../../src/base/json.js";
import { provesAbsence } from "../../src/upstream/errors/absence.js";
import { failsWith, lookupsOn } from "./lookup-rig.js";
import { listen, scripted, text } from "./rig.js";

type Case = [words: string, params?: JsonObject, lookup?: string];
const proves = ([words, params = { id: "17" }, lookup = "ticket"]: Case) =>
  provesAbsence(words, undefined, { lookup, params });

const ABSENT: Case[] = [
  ["Ticket 17 not found"],
  ["Ticket #17 was not found."],
  ["Ticket 17 not found", { id: 17 }],
  ["Error executing tool get_ticket: Ticket '17' does not exist"],
  ["MCP error -32602: Ticket with ID 17 could not be found"],
  ["Ticket with id: 17 not found"],
  ["Database error: ticket 17 not found in table tickets"],
  ["Ticket not found: 17"],
  ["Ticket not found (id=17)"],
  ["Ticket not found with id: 17"],
  ["Not found: ticket 17"],
  ["No ticket 17"],
  ["No ticket with id 17"],
  ["No ticket found for id 17"],
  ["No results found for 17"],
  ["Unknown ticket: 17"],
  ["Couldn't find Ticket with 'id'=17"],
  ['{"error":{"message":"Ticket \\"17\\" not found","requestId":"a"}}'],
  ["Could not resolve to an Issue with the number of 17."],
  ["Could not resolve to a node with the global id of '17'"],
  ["No such customer: 'cus_9'", { id: "cus_9" }],
  ["User a.b+c@example.com not found", { email: "a.b+c@example.com", tenant: "t" }, "user"],
  ["Shipment for order 17 not found", { order: 17 }, "shipment"],
  ["No shipment found for order 17", { order: 17 }, "shipment"],
  ["Ticket session-1 not found", { id: "session-1" }],
  ["Entity with name Ada King not found", { name: "Ada King" }, "entity"],
  ["ENOENT: no such file or directory, open '/data/a.txt'", { path: "/data/a.txt" }, "file"],
  ["[Errno 2] No such file or directory: 'a.txt'", { path: "a.txt" }, "file"],
  ["Issue 17 not found in project acme", { project: "acme", iid: 17 }, "issue"],
  ['pods "web" not found', { kind: "Pod", name: "web", ns: "prod" }, "resource"],
  ['relation "orders" does not exist', { name: "orders" }, "relation"],
  ["Session s1 not found", { id: "s1" }, "session"],
  ["Ticket 404 not found", { id: 404 }],
  ["404 Not Found"],
  ["404 Not Found", { id: 404 }],
  ["HTTP 410 Gone"],
  ["Request failed with status code 404"],
  ["MCP error -32603: Request failed: 404"],
  ['GitLab API error: 404 Not Found\n{"message":"404 Issue Not Found"}'],
  ["404 Project Not Found", { id: "acme" }, "project"],
  ["Client error '404 Not Found' for url 'https://desk.example/api/tickets/17'"],
  ['{"message":"Not Found","documentation_url":"https://docs.example/rest","status":"404"}'],
];

const NOT_PROVED: Case[] = [
  ["Not found"],
  ["Error: Not Found"],
  ["Ticket not found"],
  ["Session not found"],
  ["no such table: tickets"],
  ["Ticket 170 not found"],
  ["Ticket T-17 not found"],
  ["Ticket 17.5 not found"],
  ["Ticket é17 not found"],
  ['relation "tickets_17" does not exist'],
  ["no such table: tickets", { id: "tickets" }],
  ['relation "tickets" does not exist', { id: "tickets" }],
  ['relation "public.tickets" does not exist', { table: "public.tickets", id: 17 }],
  ["Table 'desk.tickets' doesn't exist", { id: "tickets" }],
  ["no such table: tickets", { id: "table" }],
  ["Session not found", { id: "Session" }],
  ["Ticket not found", { id: "not" }],
  ["Ticket not found", { id: "" }],
  ["Session 17 not found"],
  ["Shard 17 does not exist"],
  ["Session for ticket 17 not found"],
  ["Owner of ticket 17 not found"],
  ["Ticket 17's owner not found"],
  ["Could not find the attachment of ticket 17"],
  ["Ticket 17 not found in cache"],
  ["Could not load ticket 17: template not found"],
  ["Ticket 17: no such column: status"],
  ["Session not found (id=17)"],
  ['Not found. Request: {"id":"17"}'],
  ['Not found: {"id":"17"}'],
  ['{"error":"not_found","request":{"id":"17"}}'],
  ["Mapping not found while reading 17"],
  ["no such table: tickets\n[SQL: SELECT * FROM tickets WHERE id = 17]"],
  ["ENOENT: no such file or directory, open '/var/desk/17/tickets.db'"],
  ["Customer acme not found", { customer: "acme", id: 17 }],
  ['namespaces "prod" not found', { kind: "Pod", name: "prod", ns: "prod" }, "resource"],
  ["Entity a not found", { names: ["a", "b"] }, "entity"],
  ['{"errors":[{"message":"Ticket 17 not found"},{"message":"no such table: tickets"}]}'],
  ["Could not load: 404, template not found", { id: 404 }],
  ["404 Session not found"],
  ["404 Session not found", { id: 404 }],
  ["HTTP 404: session expired"],
  ["Error POSTing to endpoint (HTTP 404): Not Found"],
  ["404 page not found"],
  ["HTTP 404 default backend - 404"],
  ["HTTP 404 Cannot GET /tickets/17"],
  ['HTTP 404 {"message":"Route GET:/tickets/17 not found"}'],
  ['HTTP 404 {"message":"no Route matched with those values"}'],
  ['HTTP 404 {"type":"index_not_found_exception"}'],
  ["HTTP 404 <html><head><title>404 Not Found</title></head></html>"],
  ["404 Not Found: The requested URL was not found on the server."],
  ["Client error '404 Not Found' for url 'https://login.example/oauth/token'"],
  ["Client error '404 Not Found' for url 'https://desk.example/mcp'", {}],
  ["404 Project Not Found", { project: "acme", iid: 17 }, "issue"],
];

describe("an error", () => {
  it("proves absence by a 404 for the record, or by naming its key as what is missing", () => {
    expect(ABSENT.filter((each) => !proves(each))).toEqual([]);
  });

  it("proves nothing if something else is missing, or the key is only mentioned", () => {
    expect(NOT_PROVED.filter(proves)).toEqual([]);
  });

  it("may name the key as the request spelt it, but no fixed argument", () => {
    const asked = { lookup: "ticket", params: { id: 17 }, args: { key: "T-17", queue: "main" } };
    const proved = ["T-17 not found", "main not found"].map((words) => provesAbsence(words, undefined, asked));
    expect(proved).toEqual([true, false]);
  });
});

describe("a lookup whose error does not prove absence", () => {
  const adapter = {
    lookups: { "ticket(id)": { tool: "work", args: { id: "${id}" } } },
    tools: { work: { effect: "read" } },
  };
  const lineIn = (fact: object) => parse(/- \{ when.* \}/.exec((fact as { error: string }).error)![0]);

  it.each([
    ["text", (id: number) => ({ result: { ...text(`Lookup ${id} failed: it doesn't exist`), isError: true } })],
    ["JSON", () => ({ result: { ...text({ error: { name: "E", message: "Not found" } }), isError: true } })],
    ["a JSON-RPC error", (id: number) => ({ error: { code: -32603, message: "Ticket not found", data: { id } } })],
  ])("fails, and gives the line that makes %s mean absence", async (_, reply) => {
    const { url } = await scripted({
      "tools/call": ({ id, params, response }) =>
        void response
          .writeHead(200, { "content-type": "application/json" })
          .end(JSON.stringify({ jsonrpc: "2.0", id, ...reply(Number(params.arguments.id)) })),
    });
    const fact = await (await lookupsOn({ url }, adapter)).fetch("ticket", [17]);
    expect(fact).toEqual(failsWith("does not prove that the record is absent"));
    const mended = await lookupsOn({ url }, { ...adapter, errors: lineIn(fact) });
    expect(await mended.fetch("ticket", [18])).toEqual({ value: null });
  });

  it("fails on a web server's own 404 page, until the adapter vouches for it", async () => {
    const { url } = await listen((_, response) => response.writeHead(404).end("<html>Not Found</html>"));
    const [settings, lookups] = [{ kind: "http", baseUrl: url, maxBytes: 1000 }, { "host(id)": { get: "/${id}" } }];
    const fact = await (await lookupsOn(settings, { lookups })).fetch("host", [1]);
    const mended = await lookupsOn(settings, { lookups, errors: lineIn(fact) });
    expect(await mended.fetch("host", [2])).toEqual({ value: null });
  });

  it("fails on a GraphQL error beside a null field, unless that names the key", async () => {
    const answer = text({ data: { ticket: null }, errors: [{ message: "Ticket 17 not found" }] });
    const { url } = await scripted({ "tools/call": () => answer });
    const lookups = { "ticket(id)": { tool: "work", select: "result.data.ticket" } };
    const { fetch } = await lookupsOn({ url }, { ...adapter, lookups });
    expect([await fetch("ticket", [17]), await fetch("ticket", [1])]).toEqual([{ value: null }, failsWith("GraphQL")]);
  });
});
