import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { cleanUp } from "../support/program.js";

// A small API in several dialects: wrapped JSON, forms with other spellings, a Location header, actions and pages.

const [S, B] = [{ type: "string" }, { type: "boolean" }];
const object = (properties: object, required: string[] = []) => ({ type: "object", properties, required });
const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
const json = (schema: object) => ({ content: { "application/json": { schema } } });
const form = (schema: object) => ({ content: { "application/x-www-form-urlencoded": { schema } } });
const op = (operationId: string, answer?: object, requestBody?: object, parameters?: object[]) => ({
  operationId,
  parameters,
  requestBody,
  responses: answer ? { 200: json(answer) } : { 204: {} },
});
const ticketIn = json(object({ ticket: object({ subject: S, status: S, note: S, due: object({ date: S }) }) }));
const ticketOut = object({ ticket: ref("Ticket") });
const paging = [{ name: "cursor", in: "query", schema: S }];

export const SHOP_SPEC = {
  openapi: "3.1.0",
  servers: [{ url: "http://127.0.0.1:9/never" }],
  components: {
    schemas: {
      Ticket: object({ id: S, subject: S, status: S, note: S, due: object({ date: S }) }),
      Charge: object({ id: S, friendly_name: S, captured: B, status: { enum: ["pending", "canceled", "settled"] } }),
      Person: object({ id: S, name: S, active: B }),
    },
  },
  paths: {
    "/tickets": {
      get: op(
        "tickets/list",
        object({ tickets: { type: "array", items: ref("Ticket") }, has_more: B }),
        undefined,
        paging,
      ),
      post: op("tickets/create", ticketOut, ticketIn),
    },
    "/tickets/{ticket_id}": {
      get: op("tickets/get", ticketOut),
      put: op("tickets/update", ticketOut, ticketIn),
      delete: op("tickets/delete"),
    },
    "/charges": {
      post: op("createCharge", ref("Charge"), form(object({ FriendlyName: S })), [
        { name: "Idempotency-Key", in: "header" },
      ]),
    },
    "/charges/{charge}": {
      get: op("getCharge", ref("Charge")),
      post: op("updateCharge", ref("Charge"), form(object({ FriendlyName: S }))),
    },
    "/charges/{charge}/capture": { post: op("captureCharge", ref("Charge")) },
    "/charges/{charge}/cancel": { post: op("cancelCharge", ref("Charge")) },
    "/charges/{charge}/confirm": { post: op("confirmCharge", ref("Charge")) },
    "/people": { post: op("createPerson", undefined, json(object({ name: S }))) },
    "/people/{id}": { get: op("getPerson", ref("Person")), delete: op("deletePerson") },
    "/people/{id}/delete": { get: op("forgetPerson") },
    "/import": { post: op("importAll", undefined, { content: { "application/zip": {} } }) },
  },
};

const PAGE_SIZE = 3;
const ACTIONS: Record<string, object> = {
  capture: { captured: true },
  cancel: { status: "canceled" },
  confirm: { status: "settled" },
};

/** `dropping` acknowledges writes without storing them. `fault` answers the next write, and may first `apply` it. */
export async function shopApi() {
  const shop = {
    url: "",
    records: { tickets: {}, charges: {}, people: {} } as Record<string, Record<string, Record<string, unknown>>>,
    writes: [] as IncomingMessage[],
    dropping: false,
    fault: undefined as ((response: ServerResponse, apply: () => void) => void) | undefined,
  };
  let count = 0;

  function answer(
    method: string,
    path: string,
    body: string,
    records: typeof shop.records,
  ): [number, unknown?, object?] {
    const [, , kind, given, action] = path.split("/");
    const wrapped = (record: object) => (kind === "tickets" ? { ticket: record } : record);
    const all = Object.values(records[kind]);
    if (method === "GET" && !given)
      return [200, { tickets: all.slice(0, PAGE_SIZE), has_more: all.length > PAGE_SIZE }];
    const id = given ?? `r${++count}`;
    if (!given) records[kind][id] = { id, ...(kind === "charges" && { captured: false, status: "pending" }) };
    const record = records[kind][id];
    if (!record) return [404, { message: "Nothing here" }];
    if (method === "GET") return [200, wrapped(record)];
    if (method === "DELETE")
      return kind === "people" ? ((record.active = false), [204]) : (delete records[kind][id], [204]);
    const fields =
      kind === "charges" ? { friendly_name: new URLSearchParams(body).get("FriendlyName") } : JSON.parse(body);
    Object.assign(record, ACTIONS[action] ?? fields.ticket ?? fields);
    return kind === "people" ? [201, undefined, { location: `${shop.url}/people/${id}` }] : [200, wrapped(record)];
  }

  const server = createServer(async (request, response) => {
    const [{ method = "", url = "" }, body] = [request, await text(request)];
    const apply = () =>
      answer(method, url.split("?")[0], body, shop.dropping ? structuredClone(shop.records) : shop.records);
    const fault = method === "GET" ? undefined : shop.fault;
    if (method !== "GET") [shop.writes, shop.fault] = [[...shop.writes, request], undefined];
    if (fault) return fault(response, apply);
    const [status, value, headers] = apply();
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => (server.closeAllConnections(), server.close()));
  shop.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v2`;
  return shop;
}
