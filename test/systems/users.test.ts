import type { Page } from "playwright-core";
import { beforeAll, describe, expect, it } from "vitest";
import { flaws, phone, press, shows } from "../console/browser.js";
import { overHttp } from "../support/clients.js";
import { type Gitea, lacksGitea, PASSWORD, startGitea } from "../support/gitea.js";
import { lacksChromium } from "../support/needs.js";
import { serve, write } from "../support/program.js";
import { CLIENT, startProvider } from "../users/provider.js";
import { answerOf, SECRET_KEY } from "../users/rig.js";

const ADAPTER = `
lookups:
  issue(number): { get: "/repos/admin/notes/issues/\${number}" }
tools:
  issueCreateIssue:
    effect: write
    verify: [{ read: issue(result.number), expect: { title: "\${args.body.title}", user: { login: "\${user.id}" } } }]
`;

describe.skipIf(lacksGitea() || lacksChromium())("two people, an OpenID provider and Gitea", () => {
  let gitea: Gitea;
  let idp: Awaited<ReturnType<typeof startProvider>>;
  let proxy: Awaited<ReturnType<typeof serve>>;
  let url: string;
  const tokens: Record<string, string> = {};

  beforeAll(async () => {
    // The provider and Gitea have to know the proxy's address before it can be configured for them.
    proxy = await serve({ upstreams: {}, policies: [] });
    await proxy.kill();
    ({ url } = proxy);
    [gitea, idp] = await Promise.all([startGitea(), startProvider(url)]);
    for (const name of ["ada", "bob"]) tokens[name] = await gitea.addUser(name);
    await gitea.api("POST", "/user/repos", { name: "notes" });
    const redirect_uris = [`${url}/connections/forge/callback`];
    const application = { name: "Readback", redirect_uris, confidential_client: true };
    const { client_id, client_secret } = await gitea.api("POST", "/user/applications/oauth2", application);
    const api = { http: gitea.apiUrl, openapi: "gitea.json", adapter: "./gitea.yaml" };
    const config = {
      listen: new URL(url).host,
      secret_key: SECRET_KEY,
      jwt: idp.jwt,
      oidc: { issuer: idp.issuer, ...CLIENT, scope: "openid" },
      policies: ["policy.yaml"],
      upstreams: {
        gitea: { ...api, user_auth: { token: {} } },
        forge: { ...api, prefix: "forge_", user_auth: { oauth: { client_id, client_secret } } },
      },
    };
    const files = { "gitea.json": await gitea.specification(), "gitea.yaml": ADAPTER };
    write(proxy.dir, { ...files, "readback.yaml": config, "policy.yaml": { allow: ["*.issueCreateIssue"] } });
    await proxy.start();
  }, 240_000);

  async function openIssue(name: string, tool: string) {
    const client = await overHttp(proxy, await idp.tokenOf(name));
    return answerOf(await client.call(tool, { owner: "admin", repo: "notes", body: { title: `${tool} by ${name}` } }));
  }

  async function arrive(link: string, name: string): Promise<Page> {
    const { page } = await phone();
    await page.goto(link);
    await page.getByRole("link", { name: "Continue with single sign-on" }).click();
    await page.locator("[name=account]").fill(name);
    await page.keyboard.press("Enter");
    return page;
  }

  async function authorOf(title: string) {
    const issues: { title: string; user: { login: string } }[] = await gitea.api("GET", "/repos/admin/notes/issues");
    return issues.filter((issue) => issue.title === title).map(({ user }) => user.login);
  }

  it("connects nothing through another person's link", async () => {
    const page = await arrive((await openIssue("ada", "issueCreateIssue")).link!, "bob");
    await shows(page, "made for someone else");
    expect(await page.locator("[name=token]").count()).toBe(0);
    expect(await authorOf("issueCreateIssue by ada")).toEqual([]);
  });

  it.each(["ada", "bob"])("shows %s's name on a write with a pasted token", async (name) => {
    const page = await arrive((await openIssue(name, "issueCreateIssue")).link!, name);
    await page.getByLabel("Your token for gitea").fill(tokens[name]);
    await press(page, "Connect");
    await shows(page, `Agents that act for ${name}`);
    expect(await flaws(page)).toEqual([]);
    expect(await openIssue(name, "issueCreateIssue")).toMatchObject({ outcome: "verified", user: name });
    expect(await authorOf(`issueCreateIssue by ${name}`)).toEqual([name]);
    expect(proxy.log() + (await page.content())).not.toContain(tokens[name]);
  });

  it.each(["ada", "bob"])("shows %s's name on a write after Gitea's own OAuth sign-in", async (name) => {
    const page = await arrive((await openIssue(name, "forge_issueCreateIssue")).link!, name);
    await page.getByRole("link", { name: "Connect", exact: true }).last().click();
    await page.locator("[name=user_name]").fill(name);
    await page.locator("[name=password]").fill(PASSWORD);
    await page.keyboard.press("Enter");
    await page.locator("#authorize-app").click();
    await shows(page, `Agents that act for ${name}`);
    expect(await openIssue(name, "forge_issueCreateIssue")).toMatchObject({ outcome: "verified" });
    expect(await authorOf(`forge_issueCreateIssue by ${name}`)).toEqual([name]);
  });
});
