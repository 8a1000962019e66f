import { Ajv2020 } from "ajv/dist/2020.js";
import { beforeAll, describe, expect, it } from "vitest";
import { ReadbackError } from "../../src/client/index.js";
import { overHttp, receiptOf, type TestClient, textOf } from "../support/clients.js";
import { eventually, KEYS } from "../support/program.js";
import { refund, serveHelpdesk } from "./helpdesk.js";

let proxy: Awaited<ReturnType<typeof serveHelpdesk>>;
let agent: TestClient;
/** Also fails on a field that the document does not list. */
let asDocumented: <T>(schema: string, value: T) => T;

beforeAll(async () => {
  proxy = await serveHelpdesk();
  agent = await overHttp(proxy);
  const text = await (await fetch(`${proxy.url}/openapi.json`)).text();
  const closed = JSON.parse(text, (_, value) =>
    value?.type === "object" && value.properties ? { ...value, additionalProperties: false } : value,
  );
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(closed, "api");
  asDocumented = (schema, value) => {
    expect(ajv.validate(`api#/components/schemas/${schema}`, value) || ajv.errors).toBe(true);
    return value;
  };
});

const hold = async (amount: number) => receiptOf(await agent.call("refund", refund(amount)));
const failure = (request: Promise<unknown>) =>
  request.then(
    () => undefined,
    (error: ReadbackError) => error,
  );

describe("a hold", () => {
  it("is listed, shown and approved once, and its call then shows the evidence", async () => {
    const [approver, receipt] = [proxy.as("first"), await hold(61)];
    const { items } = asDocumented("ListApprovalsReply", await approver.listApprovals({ status: "pending" }));
    expect(items).toContainEqual(await approver.getApproval(receipt.approval!));
    expect(items[0]).toMatchObject({
      args: refund(61),
      call: receipt.id,
      url: `${proxy.url}/approvals/${receipt.approval}`,
    });
    expect(await approver.getCall(receipt.id)).toMatchObject({ outcome: "held", running: false });

    const approved = asDocumented("Approval", await approver.decide(receipt.approval!, "approve", "fine"));
    expect(approved).toMatchObject({ status: "approved", votes: [{ by: "first", reason: "fine" }] });
    const again = await failure(approver.decide(receipt.approval!, "approve"));
    expect(again).toBeInstanceOf(ReadbackError);
    expect(again).toMatchObject({ status: 409, code: "conflict" });

    await eventually(async () => (await approver.getCall(receipt.id)).outcome === "verified");
    expect(asDocumented("Call", await proxy.as("auditor").getCall(receipt.id))).toMatchObject({
      attempts: 1,
      claims: { tried: true, changed: true },
      evidence: [{ before: [], after: [{ amount: 61 }] }],
    });
    expect(proxy.refunds(61)).toHaveLength(1);
  });

  it("is not decided by a GET", async () => {
    const { approval } = await hold(62);
    const { status, body } = await proxy.api(KEYS.first, "GET", `/v1/approvals/${approval}/decision?decision=approve`);
    expect([status, body.error.code]).toEqual([404, "not_found"]);
    expect((await proxy.as("first").getApproval(approval!)).status).toBe("pending");
  });

  it("passes a refusal's reason to the agent", async () => {
    await proxy.as("first").decide((await hold(63)).approval!, "reject", "Offer a voucher.");
    expect(textOf(await agent.call("refund", refund(63)))).toContain("Offer a voucher.");
  });
});

describe("an incident", () => {
  it("is listed, shown and resolved once", async () => {
    proxy.dropNextUpdate();
    const receipt = receiptOf(await agent.call("update_ticket", { id: "18", status: "hold" }));
    const { items } = asDocumented("ListIncidentsReply", await proxy.as("auditor").listIncidents({ status: "open" }));
    expect(items).toMatchObject([{ kind: "mismatch", call: receipt.id, findings: [{ kind: "missing_effect" }] }]);
    const [{ id }] = items as [(typeof items)[0]];
    const resolved = asDocumented("Incident", await proxy.as("first").resolve(id, "accepted", "known"));
    expect(resolved).toMatchObject({ status: "resolved", resolved_by: "first", reason: "known" });
    expect(await proxy.as("auditor").getIncident(id)).toEqual(resolved);
    expect(await failure(proxy.as("first").resolve(id, "applied"))).toMatchObject({ status: 409 });
  });
});

describe("a run", () => {
  const end_state = [{ require: "desk.ticket('17').status == 'hold'", message: "It must be on hold." }];

  it("is opened, worked in, finished and shown without its token", async () => {
    const terms = asDocumented("OpenRunRequest", { agent: "agent", end_state });
    const { status, body: run } = await proxy.api(KEYS.workflow, "POST", "/v1/runs", terms);
    expect([status, Object.keys(run)]).toEqual([201, ["id", "token"]]);
    await (await overHttp(proxy, run.token)).call("update_ticket", { id: "17", status: "hold" });
    const verdict = asDocumented("Verdict", await proxy.as("workflow").finishRun(run.id));
    expect(verdict).toMatchObject({ passed: true, calls: 1 });
    const shown = asDocumented("Run", await proxy.as("auditor").getRun(run.id));
    expect(shown).toMatchObject({ status: "finished", opened_by: "workflow", terms, verdict });
    expect((await proxy.as("auditor").listRuns({ status: "finished" })).items).toEqual([shown]);
  });

  it.each([
    ["no body", undefined, {}],
    ["an empty JSON body", "", { "content-type": "application/json" }],
    ["{} as curl sends it", "{}", { "content-type": "application/x-www-form-urlencoded" }],
  ])("is finished with %s", async (_, body, type) => {
    const { id } = await proxy.as("workflow").openRun({ agent: "other" });
    const headers = { authorization: `Bearer ${KEYS.workflow}`, ...type };
    const response = await fetch(`${proxy.url}/v1/runs/${id}/finish`, { method: "POST", headers, body });
    expect(await response.json()).toMatchObject({ passed: true, calls: 0 });
  });

  it("is refused with the place of a bad term", async () => {
    const terms = { agent: "agent", end_state: [...end_state, { require: "true && desk.tikcet('17') != null" }] };
    const error = await failure(proxy.as("workflow").openRun(terms));
    expect(error).toMatchObject({
      status: 400,
      problems: [{ path: "end_state[1].require", column: 14, hint: expect.stringContaining("ticket") }],
    });
    expect(error!.message).toContain("end_state[1].require");
  });
});

describe("a list", () => {
  it("is filtered, and paged either way with nothing lost or doubled", async () => {
    const { id: run, token } = await proxy.as("workflow").openRun({ agent: "agent" });
    const client = await overHttp(proxy, token);
    const made: string[] = [];
    for (const id of ["17", "18", "none", "19", "20"]) made.push(receiptOf(await client.call("get_ticket", { id })).id);
    const auditor = proxy.as("auditor");
    await eventually(async () => (await auditor.listCalls({ run })).items.length === 5);

    for (const order of ["oldest", "newest"] as const) {
      const pages = [asDocumented("ListCallsReply", await auditor.listCalls({ run, order, limit: 2 }))];
      for (let cursor; (cursor = pages.at(-1)!.next);)
        pages.push(await auditor.listCalls({ run, order, limit: 2, cursor }));
      expect(pages).toHaveLength(3);
      expect(pages.flatMap(({ items }) => items.map(({ id }) => id))).toEqual(
        order === "oldest" ? made : made.toReversed(),
      );
    }
    const count = async (filter: object) => (await auditor.listCalls({ run, ...filter })).items.length;
    const filters = [
      { outcome: "failed" },
      { tool: "desk.get_ticket" },
      { agent: "other" },
      { since: "2001-01-01" },
      { until: "2001-01-01T01:00:00+01:00" },
    ];
    expect(await Promise.all(filters.map(count))).toEqual([1, 5, 0, 5, 0]);
  });
});

it.each([
  ["GET /v1/approvals?stauts=pending", undefined, 400, 'stauts: unknown field: did you mean "status"?'],
  ["GET /v1/approvals?status=open", undefined, 400, '"pending"'],
  ["GET /v1/calls?limit=0", undefined, 400, "limit"],
  ["GET /v1/calls?limit=1&limit=2", undefined, 400, "limit"],
  ["GET /v1/calls?since=yesterday", undefined, 400, "since: expected a time"],
  ["GET /v1/calls?cursor=x", undefined, 400, "cursor"],
  ["GET /v1/calls/%00", undefined, 404, "no such call"],
  ["POST /v1/approvals/none/decision", '{"decision":"approve"}', 404, "no such"],
  ["POST /v1/approvals/none/decision", '{"decision":"yes"}', 400, '"approve"'],
  ["POST /v1/approvals/none/decision", '{"decision":"approve","__proto__":{}}', 400, "unknown field"],
  ["POST /v1/approvals/none/decision", "null", 400, "expected object"],
  ["POST /v1/approvals/none/decision", "{", 400, "not JSON"],
  ["POST /v1/incidents/none/resolve", "", 400, "resolution"],
  ["POST /v1/runs/none/finish", "", 404, "no such"],
  ["POST /v1/runs", '{"agent":"agent","subject":{"id":9007199254740993}}', 400, "Send it as a string"],
  ["POST /v1/runs", "[".repeat(5000), 400, "levels deep"],
  ["POST /v1/runs", " ".repeat(2 ** 20 + 1), 413, "too large"],
])("answers bad request %# to %s with an error that names the cause", async (route, body, status, words) => {
  const [method, path] = route.split(" ");
  const authorization = `Bearer ${route.startsWith("POST /v1/runs") ? KEYS.workflow : KEYS.first}`;
  const response = await fetch(proxy.url + path, { method, body, headers: { authorization } });
  const { error } = asDocumented("Failure", await response.json());
  expect([response.status, error.message]).toEqual([status, expect.stringContaining(words)]);
});
