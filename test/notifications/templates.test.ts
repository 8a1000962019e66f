import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { beforeAll, expect, it } from "vitest";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { lacks } from "../support/needs.js";
import { cleanUp, eventually, folder, freePort, KEYS, readback, serve } from "../support/program.js";

const MAILPIT = process.env.READBACK_TEST_MAILPIT;
const HOSTILE = '17", "x": "[pay](http://a.example) <b>${data.id}</b>\r\nBcc: thief@example.com';
const ROUTING_KEY = "0123456789abcdef0123456789abcdef";

const received: Record<string, { headers: IncomingHttpHeaders; body: any }[]> = {};
let [mailbox, approval] = ["", ""];
let proxy: Awaited<ReturnType<typeof serve>>;

async function startMailpit() {
  const [smtp, http] = [await freePort(), await freePort()];
  const flags = ["--smtp", `127.0.0.1:${smtp}`, "--listen", `127.0.0.1:${http}`, "--disable-version-check"];
  const child = spawn(MAILPIT!, [...flags, "--smtp-disable-rdns"], { stdio: "ignore" });
  cleanUp(() => child.kill());
  mailbox = `http://127.0.0.1:${http}/api/v1`;
  await eventually(async () => (await fetch(`${mailbox}/messages`).catch(() => undefined))?.ok);
  return { email: { smtp: `smtp://127.0.0.1:${smtp}`, from: "readback@example.com", to: "oncall@example.com" } };
}

beforeAll(async () => {
  const receiver = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    (received[request.url!.slice(1)] ??= []).push({ headers: request.headers, body });
    response.end();
  });
  await once(receiver.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => receiver.close().closeAllConnections());
  const at = (path: string) => `http://127.0.0.1:${(receiver.address() as { port: number }).port}/${path}`;
  const desk = await startBackend();
  desk.tickets[HOSTILE] = { id: "17" };
  const channels = {
    own: { webhook: at("own"), template: "own.json", headers: { "X-Team": "payments" } },
    teams: { webhook: at("teams"), template: "teams" },
    pager: { webhook: at("pager"), template: "pagerduty", headers: { "X-Routing-Key": ROUTING_KEY } },
    ...(MAILPIT && { mail: await startMailpit() }),
  };
  proxy = await serve(
    { upstreams: { desk: { url: desk.url, adapter: "desk.yaml" } }, policies: ["policy.yaml"], channels },
    {
      "desk.yaml": ADAPTER,
      "policy.yaml": { allow: ["desk.*"] },
      "own.json": JSON.stringify({ text: "${type}: ${data.summary}", args: "${data.args}" }),
    },
  );
  approval = receiptOf(await (await overHttp(proxy)).call("delete_ticket", { id: HOSTILE })).approval!;
  await proxy.api(KEYS.first, "POST", `/v1/approvals/${approval}/decision`, { decision: "reject" });
  await eventually(() => ["own", "teams", "pager"].every((name) => received[name]?.length === 2));
});

it("fills a template with an agent's text as text, and sends the headers with no signature", () => {
  const [{ headers, body }] = received.own;
  expect(body).toEqual({ text: `approval.requested: Delete ticket ${HOSTILE}`, args: { id: HOSTILE } });
  expect([headers["x-team"], headers["webhook-signature"]]).toEqual(["payments", undefined]);
});

it("gives Teams an agent's text only where it reads no Markdown", () => {
  const { body } = received.teams[0].body.attachments[0].content;
  const holding = body.filter((block: object) => JSON.stringify(block).includes("a.example"));
  expect(holding).toMatchObject([{ type: "RichTextBlock", inlines: [{ type: "TextRun" }] }]);
});

it("triggers and resolves one PagerDuty alert", () => {
  const payload = { summary: expect.any(String), source: "readback", severity: "warning" };
  expect(received.pager.map(({ body }) => body)).toMatchObject([
    { routing_key: ROUTING_KEY, event_action: "trigger", dedup_key: approval, payload },
    { routing_key: ROUTING_KEY, event_action: "resolve", dedup_key: approval },
  ]);
  expect(proxy.log()).not.toContain(ROUTING_KEY);
});

it.skipIf(lacks(MAILPIT, "Mailpit (set READBACK_TEST_MAILPIT to its program)"))("sends plain email", async () => {
  const get = async (path: string): Promise<any> => (await fetch(`${mailbox}/${path}`)).json();
  const messages = await eventually(async () => {
    const { messages: all } = await get("messages");
    return all.length === 2 && all;
  });
  const first = await get(`message/${messages.find(({ Subject }: any) => Subject.includes("pending")).ID}`);
  expect(first).toMatchObject({ To: [{ Address: "oncall@example.com" }], Bcc: [], HTML: "" });
  expect(first.Text).toContain(`${proxy.url}/approvals/${approval}`);
  expect(first.Text).not.toMatch(/^Bcc:/m);
});

it("refuses a template that names what no event has, with its place", async () => {
  const channels = { own: { webhook: "http://127.0.0.1:1/", template: "own.yaml" } };
  const cwd = folder({
    "readback.yaml": { channels, upstreams: {}, policies: [] },
    "own.yaml": "text: ${dta.summary}\n",
  });
  const { code, stdout, stderr } = await readback(["check"], { cwd });
  expect([code === 0, stdout + stderr]).toEqual([false, expect.stringMatching(/own\.yaml:1:.*data/s)]);
});
