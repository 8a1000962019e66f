import { describe, expect, it } from "vitest";
import { buildRulebook } from "../../src/config/load.js";
import { buildCatalog } from "../../src/policy/catalog.js";
import { CONFIG, load } from "../config/project.js";
import { definition, rulebookOf } from "../policy/fixtures.js";
import { onEachStore } from "./rig.js";

const rule = (tools: string, then = "deny") => ({ rules: [{ id: "no", tools, then }] });
const redaction = (tools: string) => ({ redact: [{ tools, fields: "ssn" }] });

/** `db` only serves lookups, and `mail` is down unless it is given tools. */
function catalogOf(policy: object, desk = ["refund", "get_customer"], mail: string[] = []) {
  const rulebook = rulebookOf([policy], { desk: { tools: { close: { effect: "read" } } }, mail: {}, db: {} });
  const listings = Object.entries({ desk, mail }).map(([name, tools]) => ({
    name,
    prefix: "",
    tools: tools.map((tool) => definition(tool)),
  }));
  return buildCatalog(rulebook, listings);
}

describe("a restriction that names an unknown tool", () => {
  it.each([
    [rule("desk.refnud"), 'desk has no tool "refnud"', '"refund"'],
    [rule("desk.Refund", "hold"), 'desk has no tool "Refund"', '"refund"'],
    [rule("dsek.refund"), 'there is no upstream "dsek"', '"desk.refund"'],
    [rule("refund"), 'there is no upstream "refund"', '"desk.refund"'],
    [rule("desk"), '"desk" is an upstream, not a tool', '"desk.*"'],
    [rule("db.refund"), 'db has no tool "refund"', '"desk.refund"'],
    [rule("desk.gte_*"), "no tool matches desk.gte_*", '"get_*"'],
    [{ limits: [{ id: "few", tools: ["desk.close", "desk.refnud"], max: 1, per: "run" }] }, "refnud", '"refund"'],
    [redaction("desk.get_custmer"), "get_custmer", '"get_customer"'],
    [{ ...redaction("desk.get_custmer"), prompts: "desk.*", resources: "desk.*" }, "get_custmer", '"get_customer"'],
    [redaction("dsek.file:///*"), 'there is no upstream "dsek"', '"desk"'],
    [{ ...rule("desk.refnud"), for: "nobody-yet" }, "refnud", '"refund"'],
  ])("is an error: %j", (policy, message, hint) => {
    expect(catalogOf(policy).problems).toMatchObject([
      { severity: "error", message: expect.stringContaining(message), hint: expect.stringContaining(hint) },
    ]);
  });

  it.each([
    rule("desk.close"),
    rule("*.refund"),
    rule("mail.send"),
    rule("desk.refnud", "auto_approve"),
    { allow: "desk.refnud" },
    redaction("desk.file:///people/*"),
    { ...redaction("desk.weekly_summary"), prompts: "desk.*" },
  ])("is not found in %j", (policy) => {
    const { problems, tools } = catalogOf(policy);
    expect(problems).toEqual([]);
    expect(tools.size).toBe(2);
  });

  it("withholds the tools of an upstream that joins later, and no others", () => {
    expect([...catalogOf(rule("mail.sned"), ["refund"], ["send"]).byId.keys()]).toEqual(["desk.refund"]);
  });

  it("withholds what a pattern over several upstreams could mean, until the last of them has joined", () => {
    const waiting = catalogOf(rule("*.send"));
    expect(waiting.problems).toMatchObject([{ severity: "warning" }]);
    expect(waiting.tools.size).toBe(0);
    expect(catalogOf(rule("*.send"), ["refund"], ["send"]).tools.size).toBe(2);
  });
});

onEachStore("a misspelt deny rule", (rig) => {
  it("stops the start and the reload", async () => {
    await expect(rig({ policy: rule("desk.credti") })).rejects.toThrow('did you mean "credit"');
    const { call, change } = await rig({ policy: rule("desk.credit") });
    await expect(change({ "policy.yaml": { allow: "desk.*", ...rule("desk.credti") } })).rejects.toThrow("credti");
    expect(await call("credit", { account: "a", amount: 20 })).toMatchObject({ outcome: "denied" });
  });
});

describe("an empty policy", () => {
  it.each([
    "",
    "\n \n",
    "\uFEFF",
    "# deny\n",
    "---\n",
    "{}",
    "rules:\n",
    "rules: []",
    "description: x\nfor: agent\nallow:",
  ])("is refused: %j", (text) => expect(() => load({ "policy.yaml": text })).toThrow("this policy is empty"));

  it("is not one that withdraws all access", () => {
    expect(load({ "policy.yaml": "allow: []" }).rulebook.policies).toHaveLength(1);
  });

  it("still opens where an earlier release stored it with a call", () => {
    expect(buildRulebook({ adapters: {}, policies: [{ path: "p.yaml", text: "" }] }).policies).toHaveLength(1);
  });
});

it("refuses an adapter that lost its content", () => {
  expect(() => load({ "adapter.yaml": "\n" })).toThrow("this adapter is empty");
});

it("refuses restrictions for a misspelt agent or role, unless a token could bring it", () => {
  const config = `${CONFIG}identities:\n  bot: { key: a-long-enough-key-for-a-bot, roles: [agent, support] }\n`;
  const loading = (audience: string, more = "") =>
    load({ "readback.yaml": config + more, "policy.yaml": { for: audience, ...rule("desk.get") } });
  expect(() => loading("suport")).toThrow('did you mean "support"');
  expect(() => loading("sup*")).not.toThrow();
  expect(() =>
    loading("suport", "jwt: { issuer: 'https://id.example', audience: readback, jwks_url: https://id.example/keys }"),
  ).not.toThrow();
});
