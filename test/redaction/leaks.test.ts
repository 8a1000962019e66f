import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { signedIn } from "../console/visitor.js";
import { HOOK_SECRET, SLACK, slackServer, webhookReceiver } from "../notifications/receivers.js";
import { overHttp, receiptOf } from "../support/clients.js";
import { eventually, KEYS, readback, ROOT, serve, write } from "../support/program.js";
import { listen, scripted, text } from "../upstream/rig.js";

/** Every planted value has this in it, so one search finds any of them. */
const MARK = /[\w-]*planted[\w-]*/g;
const TOKEN = "planted-oauth-token-1";
const API_KEY = "planted-api-key-1";
const S = { type: "string" };
const tool = (name: string, properties: object) => ({ name, inputSchema: { type: "object", properties } });

const ADAPTER = {
  defaults: { settle: "1ms" },
  lookups: {
    "person(id)": { tool: "get_person", args: { id: "${id}" } },
    "number(id)": { tool: "get_person", args: { id: "${id}" }, select: "result.ssn" },
  },
  tools: {
    get_person: { effect: "read" },
    set_ssn: { effect: "write", verify: [{ read: "person(args.id)", expect: { ssn: "${args.ssn}" } }] },
    clear_ssn: {
      effect: "irreversible",
      summary: "Clear ${number(args.id)} of ${person(args.id).seen}",
      verify: [{ read: "number(args.id)", gone: true }],
    },
    set_password: { effect: "write", secret_args: ["password"], verify: "none" },
  },
};
const POLICY = {
  allow: ["up.*"],
  redact: [{ tools: ["up.get_person", "up.set_ssn"], fields: ["ssn"] }],
  rules: [
    {
      id: "quotes",
      tools: ["up.set_password"],
      when: "up.number('1') != ''",
      then: "warn",
      message: "For ${up.number('1')}",
    },
  ],
};
const TERMS = {
  agent: "agent",
  subject: { ssn: "planted-subject-1" },
  end_state: [{ require: "up.person('1').ssn == 'planted-wanted-1'" }, { require: "up.number('1') == ''" }],
};
const CALLS: [string, Record<string, string>][] = [
  ["get_person", { id: "1" }],
  ["get_person", { id: "broken" }],
  ["set_ssn", { id: "1", ssn: "planted-new-1" }],
  ["set_ssn", { id: "stuck", ssn: "planted-new-2" }],
  ["set_ssn", { id: "1", social: "planted-misnamed-1" }],
  ["set_password", { id: "1", password: "planted-password-1" }],
  ["set_password", { id: "1", pw: "planted-misnamed-2" }],
  ["clear_ssn", { id: "2" }],
];

/** It quotes its credentials and the call's arguments in all that it says. */
function echoingUpstream() {
  const numbers: Record<string, unknown> = { 1: "planted-old-1", 2: "planted-old-2", stuck: "planted-old-3" };
  const tools = [
    { ...tool("get_person", { id: S }), description: `Uses ${API_KEY} and ${TOKEN}` },
    tool("set_ssn", { id: S, ssn: S }),
    tool("clear_ssn", { id: S }),
    tool("set_password", { id: S, password: S }),
  ];
  return scripted({
    initialize: () => ({
      protocolVersion: "2025-11-25",
      capabilities: { tools: {} },
      serverInfo: { name: "echo", version: "1" },
      instructions: `Signed in with ${API_KEY}`,
    }),
    "tools/list": () => ({ tools }),
    "tools/call"({ params: { name, arguments: args }, request: { headers } }) {
      const seen = `${headers.authorization} ${String(headers["x-api-key"])}`;
      const id = args.id as string;
      if (id === "broken") return { ...text(`Invalid id, with ${seen}`), isError: true };
      if (name === "get_person") return text({ note: `Filed as ${String(numbers[id])}`, ssn: numbers[id], seen });
      if (name === "set_ssn" && id !== "stuck") numbers[id] = args.ssn;
      const message = `Stored ${(Object.values(args) as string[]).join(" and ")} for ${seen}`;
      return { ...text(message), structuredContent: { message } };
    },
  });
}

let proxy: Awaited<ReturnType<typeof serve>>;
const said: Record<string, unknown> = {};
const ids: string[] = [];

/** Each planted value that got out, with where. */
const leaksIn = (places: Record<string, unknown>) =>
  Object.entries(places).flatMap(([place, content]) =>
    [...new Set(JSON.stringify(content).match(MARK))].map((value) => `${value} in ${place}`),
  );

beforeAll(async () => {
  const [upstream, hook, slack] = await Promise.all([echoingUpstream(), webhookReceiver(), slackServer()]);
  const issuer = await listen((_, response) =>
    response
      .writeHead(200, { "content-type": "application/json" })
      .end(JSON.stringify({ access_token: TOKEN, token_type: "Bearer", expires_in: 3600 })),
  );
  const oauth = { token_url: issuer.url, client_id: "proxy", client_secret: "planted-client-secret-1" };
  const up = { url: `${upstream.url}/mcp`, adapter: "adapter.yaml", headers: { "x-api-key": API_KEY }, oauth };
  const chat = {
    token: SLACK.token,
    signing_secret: SLACK.signingSecret,
    channel: SLACK.channel,
    api_url: slack.server.url,
  };
  const channels = { hook: { webhook: hook.server.url, secret: HOOK_SECRET }, chat: { slack: chat } };
  proxy = await serve(
    { upstreams: { up }, policies: ["policy.yaml"], channels, secret_key: "k".repeat(32), log_level: "debug" },
    { "adapter.yaml": ADAPTER, "policy.yaml": POLICY },
  );

  const run = (await proxy.api(KEYS.workflow, "POST", "/v1/runs", TERMS)).body;
  const agent = await overHttp(proxy, run.token);
  said.tools = await agent.tools();
  const receipts = [];
  for (const [index, [name, args]] of CALLS.entries())
    receipts.push(receiptOf((said[`answer ${index}`] = await agent.call(name, args))));
  expect(receipts.map(({ outcome }) => outcome).join(" ")).toBe(
    "ok failed verified mismatch denied unverified denied held",
  );
  ids.push(...receipts.map(({ id }) => id));
  const { approval, id } = receipts.at(-1)!;
  said.decision = (
    await proxy.api(KEYS.first, "POST", `/v1/approvals/${approval}/decision`, { decision: "approve" })
  ).body;
  await eventually(async () => (await proxy.api(KEYS.first, "GET", `/v1/calls/${id}`)).body.outcome === "mismatch");
  said.verdict = (await proxy.api(KEYS.workflow, "POST", `/v1/runs/${run.id}/finish`, {})).body;
  await eventually(() => hook.events.length >= 5 && slack.messages.length >= 4);
  Object.assign(said, { webhooks: hook.events, slack: slack.server.requests.map(({ body }) => body) });
});

it("shows no secret to the agent, the orchestrator, a channel or the log", () => {
  expect(JSON.stringify(said["answer 2"])).toContain("Stored 1 and [redacted] for Bearer [secret] [secret]");
  expect(leaksIn({ ...said, log: proxy.log() })).toEqual([]);
});

it("shows no secret on any route that the API describes", async () => {
  const { paths } = (await proxy.api(undefined, "GET", "/openapi.json")).body;
  const places: Record<string, unknown> = {};
  for (const path of Object.keys(paths).filter((each) => paths[each].get && !each.includes("{"))) {
    const { body } = await proxy.api(KEYS.first, "GET", path);
    places[path] = body;
    for (const { id } of body?.items ?? [])
      places[`${path}/${id}`] = (await proxy.api(KEYS.first, "GET", `${path}/${id}`)).body;
  }
  places.metrics = await (
    await fetch(`${proxy.url}/metrics`, { headers: { authorization: `Bearer ${KEYS.auditor}` } })
  ).text();
  expect(Object.keys(places)).toEqual(expect.arrayContaining(ids.map((id) => `/v1/calls/${id}`)));
  expect(leaksIn(places)).toEqual([]);
});

it("shows no secret on any page that a link leads to", async () => {
  const { send } = await signedIn(proxy.url, KEYS.first);
  const places: Record<string, string> = {};
  const paths = new Set(["/", "/approvals?show=all", ...ids.map((id) => `/calls/${id}/arguments`)]);
  for (const path of paths) {
    places[path] = (await send(path)).text;
    for (const [, link] of places[path].matchAll(/<a [^>]*href="(\w[\w/.-]*)["?]/g)) paths.add(`/${link}`);
  }
  for (const kind of ["calls", "runs", "approvals", "incidents"]) expect([...paths].join()).toContain(`/${kind}/`);
  expect(leaksIn(places)).toEqual([]);
});

it("shows no secret in what a command prints", async () => {
  const commands = [
    ["audit", "export"],
    ["approvals", "list", "--status", "all", "--json"],
    ["incidents", "list", "--json"],
    ["explain", ids[5], "--json"],
    ["explain", ids[2]],
  ];
  const places: Record<string, string> = {};
  for (const command of commands) {
    const { code, stdout, stderr } = await readback(command, { cwd: proxy.dir });
    expect(code, stderr).toBe(0);
    places[command.join(" ")] = stdout + stderr;
  }
  expect(leaksIn(places)).toEqual([]);
});

it("shows no secret in either arm of a trial, whatever the agent prints", async () => {
  const agent = `
    import { connect } from ${JSON.stringify(join(ROOT, "examples/connect.mjs"))};
    const proxy = await connect();
    for (const [tool, args] of ${JSON.stringify(CALLS)}) console.log(JSON.stringify(await proxy.call(tool, args)));
    await proxy.close();`;
  const tasks = [{ id: "echo", command: "node agent.mjs", run: TERMS }];
  write(proxy.dir, { "agent.mjs": agent, "trial.yaml": { attempts: 1, tasks } });
  const flags = ["--baseline", "--json", "--html", "report.html", "--junit", "report.xml"];
  const { stdout, stderr } = await readback(["trial", "trial.yaml", ...flags], { cwd: proxy.dir });
  expect(JSON.parse(stdout).attempts.map(({ calls }: { calls: [] }) => calls.length)).toEqual([
    CALLS.length,
    CALLS.length,
  ]);
  const [html, junit] = ["report.html", "report.xml"].map((name) => readFileSync(join(proxy.dir, name), "utf8"));
  expect(leaksIn({ stdout, stderr, html, junit })).toEqual([]);
});

it("lets pages and routes read calls and runs only as redacted records", () => {
  const files = ["console", "server"].flatMap((folder) =>
    readdirSync(join(ROOT, "src", folder), { recursive: true, encoding: "utf8" }).map((name) => join(folder, name)),
  );
  const raw = files
    .filter((file) => file.endsWith(".ts"))
    .filter((file) => /store\/(queries|calls)\.js/.test(readFileSync(join(ROOT, "src", file), "utf8")));
  expect(raw).toEqual([]);
});
