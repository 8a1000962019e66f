import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { overStdio, receiptOf, type TestClient } from "../support/clients.js";
import { eventually, folder, IDENTITIES, KEYS, readback, write } from "../support/program.js";
import { helpdesk, refund } from "./helpdesk.js";

const backend = helpdesk();
const config = { ...backend.config, identities: IDENTITIES, approvals: { wait: "0s" } };
const cwd = folder({ "readback.yaml": config });
const run = (line: string, key = "") => readback(line.split(" "), { cwd, env: { READBACK_KEY: key } });

let agent: TestClient;
beforeAll(async () => void (agent = await overStdio(cwd, ["--as", "agent"])));

describe("readback approvals, beside a proxy with no HTTP listener", () => {
  it("shows a hold whole and inert, and a quorum then runs it once", async () => {
    const reason = `\u001b[2J\u009b\u202e\nVotes ${"long ".repeat(2000)}end`;
    const id = receiptOf(await agent.call("refund", refund(600, { reason }))).approval!;
    expect((await run("approvals")).stdout).toMatch(
      new RegExp(`${id} +pending +\\w+ +agent +billing.refund +Refund 600`),
    );
    const { stdout } = await run(`approvals show ${id}`);
    expect(stdout).toContain(`reason: "\\u001b[2J\\u009b\\u202e\\nVotes ${"long ".repeat(2000)}end"`);
    expect(stdout).toContain("large-refunds (needs 2 approvals from finance)");
    const json = (await run("approvals --json")).stdout;
    expect(JSON.parse(json).items[0].args.reason).toBe(reason);
    expect(json).not.toMatch(/[\u009b\u202e]/);

    expect((await run(`approvals approve ${id}`, KEYS.first)).stdout).toContain("still needs another");
    expect(JSON.parse((await run(`approvals --json approve ${id} --key ${KEYS.second}`)).stdout).status).toBe(
      "approved",
    );
    expect(await eventually(() => backend.refunds(600).length)).toBe(1);
  });

  it("decides only with an approver's key", async () => {
    const id = receiptOf(await agent.call("refund", refund(70))).approval!;
    const tries = await Promise.all(["", "wrong", KEYS.agent].map((key) => run(`approvals reject ${id}`, key)));
    expect(tries).toMatchObject([
      { code: 2, stderr: expect.stringContaining("READBACK_KEY") },
      { code: 2, stderr: "No identity has this key.\n" },
      { code: 2, stderr: 'agent does not have the role "approver".\n' },
    ]);
    expect((await run(`approvals reject ${id} --reason no`, KEYS.first)).stdout).toBe(
      `${id} is refused. Nothing is sent.\n`,
    );
  });

  it("needs no secret but the approver's own", async () => {
    const id = receiptOf(await agent.call("refund", refund(75))).approval!;
    const sparse = {
      ...config,
      upstreams: { far: { url: "${FAR_URL}/mcp", headers: { Authorization: "Bearer ${FAR_TOKEN}" } } },
      identities: { first: { key: "${FIRST_KEY}", roles: ["approver"] }, agent: { key: "${BOT_KEY}" } },
      channels: { ops: { webhook: "${HOOK_URL}", secret: ["${HOOK_SECRET}"] } },
    };
    write(cwd, { "sparse.yaml": sparse, "needy.yaml": { ...sparse, store: "${STORE}" } });
    const reject = (file: string, env = {}) =>
      readback(["approvals", "reject", id, "-c", file, "--key", KEYS.first], { cwd, env });
    expect(await Promise.all([reject("sparse.yaml"), reject("needy.yaml")])).toMatchObject([
      { code: 2, stderr: expect.stringContaining("one of FIRST_KEY, BOT_KEY, set that variable") },
      { code: 2, stderr: expect.stringContaining("STORE is not set") },
    ]);
    expect((await reject("sparse.yaml", { FIRST_KEY: KEYS.first })).code).toBe(0);
  });

  it("names the subcommand that was meant", async () => {
    expect(await run("approvals aprove x")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('mean "approve"'),
    });
  });

  it("does not make a store where there is none", async () => {
    const file = join(folder({ "readback.yaml": config }), "readback.yaml");
    expect(await run(`approvals --config ${file}`)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("There is no store"),
    });
  });
});

describe("readback incidents", () => {
  it("lists and shows an incident, and resolves it only with a key", async () => {
    backend.dropNextUpdate();
    await agent.call("update_ticket", { id: "18", status: "hold" });
    const [{ id }] = JSON.parse((await run("incidents --json")).stdout).items;
    expect((await run(`incidents show ${id}`)).stdout).toMatch(/missing_effect.*expected: "hold".*actual: "open"/s);
    expect((await run(`incidents resolve ${id} accepted`)).code).toBe(2);
    expect((await run(`incidents resolve ${id} accepted`, KEYS.first)).stdout).toBe(`${id} is resolved as accepted.\n`);
    expect((await run("incidents")).stdout).toBe("No open incidents.\n");
  });
});
