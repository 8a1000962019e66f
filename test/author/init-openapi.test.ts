import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { parse, stringify } from "yaml";
import { draftApiProject } from "../../src/author/openapi/project.js";
import { IDEMPOTENCY_KEY } from "../../src/model/receipt.js";
import { overHttp, receiptOf, type TestClient, textOf } from "../support/clients.js";
import { folder, KEYS, readback, serve, write } from "../support/program.js";
import { SHOP_SPEC, shopApi } from "./shop-api.js";

let shop: Awaited<ReturnType<typeof shopApi>>, proxy: Awaited<ReturnType<typeof serve>>;
let agent: TestClient, dir: string, said: string;
const drafted = (path: string) => parse(readFileSync(join(dir, path), "utf8"));
const send = (tool: string, args: Record<string, unknown>) =>
  agent.call(tool, args, { meta: { [IDEMPOTENCY_KEY]: randomUUID() } });
const outcome = async (tool: string, args: Record<string, unknown>) => receiptOf(await send(tool, args)).outcome;
const seed = (kind: string, fields: object) => {
  const id = randomUUID();
  shop.records[kind][id] = { id, ...fields };
  return id;
};
const ticket = () => seed("tickets", { subject: "Old", status: "open", due: null });
const charge = () => ({ charge: seed("charges", { friendly_name: "Old", captured: false, status: "pending" }) });

beforeAll(async () => {
  shop = await shopApi();
  dir = folder({ "shop.yaml": stringify(SHOP_SPEC) });
  const flags = [
    "--name",
    "shop",
    "--openapi",
    "shop.yaml",
    "--url",
    shop.url,
    "--header",
    "Authorization: Bearer sk_0123456789",
  ];
  said = (await readback(["init", ...flags], { cwd: dir })).stdout;
  const adapter = { ...drafted("adapters/shop.yaml"), defaults: { settle: "20ms" } };
  const undeclaredKey = {
    tools: { createPerson: { effect: "write", idempotency_key: "X-Request-Id", verify: "none" } },
  };
  const api = { http: shop.url, openapi: join(dir, "shop.yaml"), headers: { Authorization: "Bearer sk_0123456789" } };
  proxy = await serve(
    {
      upstreams: { shop: { ...api, adapter: "shop.yaml" }, own: { ...api, adapter: "own.yaml", prefix: "own_" } },
      policies: ["policy.yaml"],
    },
    {
      "shop.yaml": adapter,
      "own.yaml": undeclaredKey,
      "policy.yaml": {
        allow: ["shop.*", "own.createPerson"],
        rules: [{ id: "go", tools: ["shop.*"], then: "auto_approve" }],
      },
    },
  );
  agent = await overHttp(proxy);
});

describe("init --openapi", () => {
  it("holds what touches money or people, names what it cannot serve, and saves no secret", () => {
    const { tools } = drafted("adapters/shop.yaml");
    const having = (effect: string) => Object.keys(tools).filter((name) => tools[name].effect === effect);
    expect(having("read")).toEqual(["tickets_list", "tickets_get", "getCharge", "getPerson"]);
    expect(having("write")).toEqual(["tickets_create", "tickets_update"]);
    expect(said).toContain("Not served: importAll (POST /import): its body is application/zip");
    expect(drafted("readback.yaml").upstreams.shop.headers).toEqual({ Authorization: "Bearer ${SHOP_AUTHORIZATION}" });
  });

  it("writes files that pass check, and a tool whose path has moved differs from its pin", async () => {
    const run = (...args: string[]) => readback(args, { cwd: dir, env: { SHOP_AUTHORIZATION: "sk_0123456789" } });
    expect(await run("check")).toMatchObject({ code: 0, stdout: expect.stringContaining("0 errors, 1 warning") });
    expect((await run("pin")).code).toBe(0);
    write(dir, { "shop.yaml": stringify(SHOP_SPEC).replace("/capture", "/refund") });
    expect(await run("pin", "--check")).toMatchObject({ code: 1, stdout: expect.stringContaining("captureCharge") });
  });

  it("allows few of a large API's tools, or those that --only picks", () => {
    const item = (n: number) => ({
      get: { operationId: `get${n}` },
      delete: { operationId: `drop${n}`, tags: [`t${n}`] },
    });
    const paths = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`/r${n}/{id}`, item(n)]));
    const large = folder({ "api.json": { swagger: "2.0", paths } });
    const allowed = (...only: string[]) => {
      const { files } = draftApiProject(
        { openapi: join(large, "api.json"), url: shop.url, only },
        large,
        "readback.yaml",
      );
      return parse(files.get("policies/starter.yaml")!).allow;
    };
    expect(allowed()).toHaveLength(40);
    expect(allowed("t7", "GET /r8/*", "get9")).toEqual(["api.drop7", "api.get8", "api.get9"]);
    expect(() => allowed("drip7")).toThrow("matches no operation");
  });

  it.each([
    ["{", "must be JSON or YAML"],
    ["name: x", 'neither "openapi: 3.x"'],
  ])("refuses the file %j", async (text, why) => {
    const { code, stderr } = await readback(["init", "--openapi", "a", "--url", shop.url], {
      cwd: folder({ a: text }),
    });
    expect([code > 0, stderr]).toEqual([true, expect.stringContaining(why)]);
  });
});

describe("a drafted check", () => {
  it.each<[string, string, () => Record<string, unknown>]>([
    ["a create in a short list", "tickets_create", () => ({ body: { ticket: { subject: randomUUID() } } })],
    ["a wrapped update", "tickets_update", () => ({ ticket_id: ticket(), body: { ticket: { status: "solved" } } })],
    [
      "a field that the record lacked",
      "tickets_update",
      () => ({ ticket_id: ticket(), body: { ticket: { note: "Hi" } } }),
    ],
    ["a delete", "tickets_delete", () => ({ ticket_id: ticket() })],
    ["a create past the first page", "tickets_create", () => ({ body: { ticket: { subject: randomUUID() } } })],
    ["a form with other spellings", "updateCharge", () => ({ ...charge(), body: { FriendlyName: "A & B" } })],
    ["a create with no list", "createCharge", () => ({ body: { FriendlyName: "New" } })],
    ["a create that answers with a Location", "createPerson", () => ({ body: { name: "Kim" } })],
    ["an action that sets a flag", "captureCharge", charge],
    ["an action that sets a status", "cancelCharge", charge],
    ["an action that answers with its status", "confirmCharge", charge],
  ])("is right both ways on %s", async (_, tool, args) => {
    expect(await outcome(tool, args())).toBe("verified");
    shop.dropping = true;
    const { outcome: dropped, incident } = receiptOf(await send(tool, args()).finally(() => (shop.dropping = false)));
    expect(dropped).toBe("mismatch");
    await proxy.api(KEYS.first, "POST", `/v1/incidents/${incident}/resolve`, { resolution: "not_applied" });
  });

  it("opens no incident where a delete only marks the record", async () => {
    const result = await send("deletePerson", { id: seed("people", { active: true }) });
    expect([receiptOf(result).outcome, receiptOf(result).incident]).toEqual(["unverified", undefined]);
    expect(textOf(result)).toContain("still exists");
  });

  it("comes with an undo that puts the old values back", async () => {
    const [{ charge: id }, ticketId] = [charge(), ticket()];
    const before = structuredClone(shop.records);
    for (const [tool, args] of [
      ["updateCharge", { charge: id, body: { FriendlyName: "New" } }],
      ["tickets_update", { ticket_id: ticketId, body: { ticket: { subject: "New" } } }],
      ["tickets_create", { body: { ticket: { subject: "Extra" } } }],
    ] as const) {
      const undone = await proxy.api(KEYS.first, "POST", `/v1/calls/${receiptOf(await send(tool, args)).id}/undo`, {});
      expect(undone.body).toMatchObject({ outcome: "verified" });
    }
    expect(shop.records).toEqual(before);
  });
});

describe("a call to a REST API", () => {
  const sendsOf = async (fault: typeof shop.fault, tool: string, args: Record<string, unknown>) => {
    [shop.writes, shop.fault] = [[], fault];
    return { ...receiptOf(await send(tool, args)), sends: shop.writes };
  };

  it("does not send a POST again after its reply is lost, and reads the record", async () => {
    const { outcome, sends } = await sendsOf(
      (response, apply) => (apply(), response.destroy()),
      "captureCharge",
      charge(),
    );
    expect([outcome, sends.length]).toEqual(["verified", 1]);
  });

  it.each([
    ["createCharge", "idempotency-key", { FriendlyName: "Again" }],
    ["own_createPerson", "x-request-id", { name: "Again" }],
  ])("sends %s again under the same %s header", async (tool, header, body) => {
    const { id, sends } = await sendsOf((response) => response.writeHead(503).end(), tool, { body });
    expect(sends.map(({ headers }) => [headers[header], headers.authorization])).toEqual(
      Array(2).fill([id, "Bearer sk_0123456789"]),
    );
  });

  it("takes the API's own 4xx as a refusal, and passes on its Retry-After", async () => {
    shop.fault = (response) => response.writeHead(429, { "retry-after": "3600" }).end();
    const result = await send("createPerson", { body: { name: "Later" } });
    expect([receiptOf(result).outcome, textOf(result)]).toEqual(["failed", expect.stringContaining("pause of 1h")]);
  });

  it("does not follow a redirect of a write", async () => {
    const redirect: typeof shop.fault = (response) => response.writeHead(307, { location: `${shop.url}/people` }).end();
    const { outcome, sends } = await sendsOf(redirect, "captureCharge", charge());
    expect([outcome, sends.length]).toEqual(["unknown", 1]);
  });

  it.each(["..", ".", "a/../../people", ""])("refuses the path value %j before anything is sent", async (id) => {
    expect(receiptOf(await send("tickets_get", { ticket_id: id }))).toMatchObject({
      outcome: "failed",
      class: "invalid_arguments",
    });
  });
});
