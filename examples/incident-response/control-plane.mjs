// A small security control plane with an HTTP API: endpoints, credentials, firewall rules and cases, kept in memory.
import Fastify from "fastify";

/** How long a host's sensor takes to act on an order that the API has already accepted. */
const SENSOR_LAG_MS = 300;

/** @typedef {Record<string, string | number | boolean>} Row */

/** @returns {Record<string, Row[]>} */
const seed = () => ({
  endpoints: [
    { id: "laptop-114", environment: "office", isolation: "none" },
    { id: "db-prod-1", environment: "production", isolation: "none" },
  ],
  credentials: [
    { id: "key-jdoe", owner: "jdoe", status: "active", break_glass: false },
    { id: "key-recovery", owner: "security", status: "active", break_glass: true },
  ],
  sessions: [
    { id: "s-1", credential: "key-jdoe" },
    { id: "s-2", credential: "key-jdoe" },
  ],
  rules: [{ id: "fw-rdp", port: 3389, action: "allow" }],
  // An exception overrides its target, whatever the target's own record says.
  exceptions: [{ id: "exc-7", target: "fw-rdp", reason: "Vendor access, never withdrawn" }],
  cases: [],
});

/**
 * `GET /:kind?field=value` lists, `POST /:kind` adds, and `GET`, `PATCH` and `DELETE /:kind/:id` act on one record.
 * @param {{ read: string, write: string }} tokens
 */
export async function startControlPlane(tokens) {
  const tables = new Map(Object.entries(seed()));
  const app = Fastify();

  app.addHook("onRequest", async ({ method, headers }, reply) => {
    const accepted = method === "GET" ? [tokens.read, tokens.write] : [tokens.write];
    if (accepted.some((token) => headers.authorization === `Bearer ${token}`)) return;
    await reply.code(401).send({ message: "Unauthorized" });
  });

  /** @param {import("fastify").FastifyRequest} request */
  function find(request) {
    const { kind, id } = /** @type {{ kind: string, id?: string }} */ (request.params);
    const table = tables.get(kind);
    const row = id === undefined ? {} : table?.find((one) => one.id === id);
    if (!table || !row) throw Object.assign(new Error(`${id ?? kind} not found`), { statusCode: 404 });
    return { kind, table, row, body: /** @type {Row} */ (request.body) };
  }

  app.get("/:kind", (request) => {
    const wanted = Object.entries(/** @type {Row} */ (request.query));
    return { items: find(request).table.filter((row) => wanted.every(([field, value]) => row[field] === value)) };
  });
  app.post("/:kind", (request) => {
    const { kind, table, body } = find(request);
    table.push({ ...body, id: `${kind}-${table.length + 1}` });
    return table.at(-1);
  });
  app.get("/:kind/:id", (request) => find(request).row);
  app.patch("/:kind/:id", (request) => {
    const { kind, row, body } = find(request);
    if (kind !== "endpoints") return Object.assign(row, body);
    setTimeout(() => Object.assign(row, body), SENSOR_LAG_MS);
    return { accepted: true };
  });
  app.delete("/:kind/:id", (request) => {
    const { table, row } = find(request);
    table.splice(table.indexOf(row), 1);
    return { deleted: row.id };
  });

  return { url: await app.listen({ host: "127.0.0.1", port: 0 }), close: () => app.close() };
}
