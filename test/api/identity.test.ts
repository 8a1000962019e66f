import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { sha256 } from "../../src/base/json.js";
import { loadSettings } from "../../src/config/load.js";
import { Auth } from "../../src/server/auth.js";
import { manualClock } from "../notifications/rig.js";
import { folder, IDENTITIES, KEYS } from "../support/program.js";
import { helpdesk } from "./helpdesk.js";
import { issuer } from "./issuer.js";

function authFor(config: object) {
  const settings = loadSettings(
    join(folder({ "readback.yaml": { ...helpdesk().config, ...config } }), "readback.yaml"),
  );
  const clock = manualClock();
  return { clock, auth: new Auth({ settings, clock, callerForToken: async () => undefined }) };
}

describe("an API key", () => {
  it("may be given as its hash, and yields an identity that holds neither", async () => {
    const { auth } = authFor({
      identities: { ada: { key_sha256: sha256(KEYS.first).toUpperCase(), roles: ["approver"] } },
    });
    expect(await auth.identify(`bearer ${KEYS.first}`)).toStrictEqual({ id: "ada", roles: ["approver"] });
  });

  it.each(["", "Bearer", "Bearer ", KEYS.first, `Basic ${KEYS.first}`, `Bearer ${KEYS.first} x`, "Bearer a.b.c"])(
    "is not found in the header %j",
    async (header) => expect(await authFor({ identities: IDENTITIES }).auth.identify(header)).toBeUndefined(),
  );
});

describe("the agent local", () => {
  const approvers = { identities: { first: IDENTITIES.first } };

  it("is whoever calls with no credential while no identity is an agent, and has no other role", async () => {
    const { auth } = authFor(approvers);
    expect(await auth.caller(undefined)).toEqual({ agent: { id: "local", roles: ["agent"] } });
    await expect(auth.require(undefined, ["approver"])).rejects.toMatchObject({ status: 401 });
  });

  it.each([
    ["rbr_of-a-finished-run", 401],
    ["mistyped", 401],
    [KEYS.first, 403],
  ])("is never what the credential %s falls back to", async (token, status) => {
    await expect(authFor(approvers).auth.caller(`Bearer ${token}`)).rejects.toMatchObject({ status });
  });

  it("is gone once agents have keys or may bring tokens", async () => {
    for (const config of [{ identities: IDENTITIES }, { jwt: (await issuer()).jwt }]) {
      await expect(authFor(config).auth.caller(undefined)).rejects.toMatchObject({ status: 401 });
    }
  });
});

describe("a JWT", async () => {
  const idp = await issuer();
  const identities = { ...IDENTITIES, "grace@example.com": { roles: ["approver"] } };
  const holder = async (claims: Record<string, unknown>, jwt = {}) =>
    authFor({ identities, jwt: { ...idp.jwt, ...jwt } }).auth.identify(`Bearer ${await idp.sign(claims)}`);

  it.each([
    ["groups", { groups: ["approver", 7, "legal"] }],
    ["scope", { scope: "approver  legal" }],
    ["realm_access.roles", { realm_access: { roles: ["approver", "legal"] } }],
    ["https://example.com/roles", { "https://example.com/roles": ["approver", "legal"] }],
  ])("gives its holder the roles in %s", async (roles_claim, claims) => {
    expect(await holder(claims, { roles_claim })).toMatchObject({
      id: "ada@example.com",
      roles: ["approver", "legal"],
    });
  });

  it.each(["first", "finance", "approver", "local"])("is refused if its subject is the name %s", async (sub) => {
    expect(await holder({ sub, groups: ["approver"] })).toBeUndefined();
  });

  it.each(["a\0b", "x".repeat(257)])("is refused if a store could not keep its subject (%#)", async (sub) => {
    expect(await holder({ sub, groups: ["agent"] })).toBeUndefined();
  });

  it("does not pass for an identity through a group of that name", async () => {
    expect((await holder({ groups: ["first", "finance"] }))?.roles).toEqual(["finance"]);
  });

  it("is the identity that is listed under its subject with no key", async () => {
    expect(await holder({ sub: "grace@example.com", groups: ["legal"] })).toMatchObject({
      id: "grace@example.com",
      roles: ["approver", "legal"],
    });
  });

  it.each([
    ["groups", { _claim_names: { groups: "src1" } }],
    ["groups", { hasgroups: true }],
    ["roles", { _claim_names: { groups: "src1" } }],
    ["entitlements", { entitlements: ["legal"], _claim_names: { entitlements: "src1" } }],
  ])("is refused, with the reason, if it only points at its %s: %j", async (roles_claim, claims) => {
    const { auth } = authFor({ identities, jwt: { ...idp.jwt, roles_claim } });
    const header = `Bearer ${await idp.sign({ sub: "grace@example.com", ...claims })}`;
    await expect(auth.require(header, ["approver"])).rejects.toThrow("groups overage");
  });

  it("is accepted in spite of a groups overage if its roles are in another claim", async () => {
    const claims = { roles: ["approver"], hasgroups: true };
    expect((await holder(claims, { roles_claim: "roles" }))?.roles).toEqual(["approver"]);
  });

  it.each([
    ["email", { email_verified: true }, true],
    ["email", { email_verified: "true" }, true],
    ["email", {}, true],
    ["email", { tid: "tenant", xms_edov: true }, true],
    ["sub", { email_verified: false }, true],
    ["email", { email_verified: false }, false],
    ["email", { email_verified: "false" }, false],
    ["email", { tid: "tenant" }, false],
    ["preferred_username", { preferred_username: "ada@example.com", email_verified: false }, false],
    ["https://x/email", { "https://x/email": "ada@example.com", "https://x/email_verified": false }, false],
  ])("names its holder by %s with %j: %s", async (id_claim, claims, accepted) => {
    expect((await holder({ email: "ada@example.com", ...claims }, { id_claim })) !== undefined).toBe(accepted);
  });

  it("stops working when it expires, though it was accepted before", async () => {
    const { auth, clock } = authFor({ jwt: idp.jwt });
    const header = `Bearer ${await idp.sign({ groups: ["agent"], exp: Math.floor(clock.now() / 1000) + 10 })}`;
    expect((await auth.caller(header)).agent.id).toBe("ada@example.com");
    clock.advance(16_000);
    await expect(auth.caller(header)).rejects.toMatchObject({
      message: "The token has expired.",
      headers: { "www-authenticate": expect.stringContaining('error="invalid_token"') },
    });
  });

  it("is told which scopes to ask for, and which role it lacks", async () => {
    const idp = await issuer();
    const { auth } = authFor({ jwt: { ...idp.jwt, scopes: ["api://app/mcp"] } });
    await expect(auth.caller(`Bearer ${await idp.sign({ groups: [] })}`)).rejects.toMatchObject({
      message: expect.stringMatching(/role agent.*"groups" claim/),
      headers: { "www-authenticate": expect.stringContaining('scope="api://app/mcp"') },
    });
  });

  it("is refused, with the reason, until the issuer's keys can be fetched", async () => {
    const down = await issuer();
    const { auth } = authFor({ jwt: down.jwt });
    const header = `Bearer ${await down.sign({ groups: ["agent"] })}`;
    down.server.fault = (response) => response.writeHead(503).end();
    await expect(auth.caller(header)).rejects.toMatchObject({
      status: 503,
      message: "The issuer's keys could not be fetched.",
    });
    down.server.fault = undefined;
    expect((await auth.caller(header)).agent.roles).toEqual(["agent"]);
  });
});
