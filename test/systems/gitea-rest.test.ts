import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { IDEMPOTENCY_KEY } from "../../src/model/receipt.js";
import { overHttp, receiptOf, type TestClient, textOf } from "../support/clients.js";
import { type Gitea, lacksGitea, startGitea } from "../support/gitea.js";
import { folder, KEYS, readback, serve } from "../support/program.js";
import { droppingRelay } from "../support/relay.js";
import { giteaWrites } from "./gitea-writes.js";

describe.skipIf(lacksGitea())("the unedited draft from Gitea's own Swagger file", () => {
  let gitea: Gitea, agent: TestClient, dir: string;
  let relay: Awaited<ReturnType<typeof droppingRelay>>, proxy: Awaited<ReturnType<typeof serve>>;

  const send = (tool: string, args: Record<string, unknown>, client = agent) =>
    client.call(tool, args, { meta: { [IDEMPOTENCY_KEY]: randomUUID() } });

  beforeAll(async () => {
    gitea = await startGitea();
    relay = await droppingRelay(gitea.url);
    dir = folder({ "swagger.json": await gitea.specification() });
    const http = `${relay.url}/api/v1`;
    const init = await readback(["init", "--name", "gitea", "--openapi", "swagger.json", "--url", http], { cwd: dir });
    expect(init).toMatchObject({ code: 0 });
    const headers = { Authorization: `token ${gitea.token}` };
    proxy = await serve(
      {
        upstreams: { gitea: { http, openapi: join(dir, "swagger.json"), headers, adapter: "gitea.yaml" } },
        policies: ["policy.yaml"],
      },
      {
        "gitea.yaml": readFileSync(join(dir, "adapters/gitea.yaml")),
        "policy.yaml": { allow: ["gitea.*"], rules: [{ id: "go", tools: ["gitea.*"], then: "auto_approve" }] },
      },
    );
    agent = await overHttp(proxy);
  });

  it("passes check and test as it is written", async () => {
    for (const command of ["check", "test"]) expect(await readback([command], { cwd: dir })).toMatchObject({ code: 0 });
  });

  it("verifies honest writes and catches dropped ones", async () => {
    const made: Record<string, unknown> = {};
    const rows = [];
    for (const [tool, given] of giteaWrites(gitea)) {
      const args = typeof given === "function" ? await given(made) : given;
      relay.dropping = true;
      const dropped = receiptOf(await send(tool, args));
      relay.dropping = false;
      if (dropped.incident)
        await proxy.api(KEYS.first, "POST", `/v1/incidents/${dropped.incident}/resolve`, { resolution: "not_applied" });
      const result = await send(tool, args);
      const honest = receiptOf(result);
      made[tool] = result.structuredContent;
      const isRight = honest.outcome === "verified" && dropped.outcome === "mismatch";
      rows.push({ tool, honest, dropped, isRight, said: textOf(result).slice(-400) });
    }
    const missed = rows.filter(({ isRight }) => !isRight);
    const lines = missed.map(
      ({ tool, honest, dropped, said }) => `${tool}: honest ${honest.outcome}, dropped ${dropped.outcome}: ${said}`,
    );
    const tools = new Set(rows.map(({ tool }) => tool)).size;
    console.log(
      [`${rows.length - missed.length} of ${rows.length} writes (${tools} operations) right both ways`, ...lines].join(
        "\n",
      ),
    );

    expect(tools).toBeGreaterThanOrEqual(40);
    expect(relay.dropped).toBe(rows.length);
    expect(rows.filter(({ dropped }) => dropped.outcome === "verified")).toEqual([]);
    expect(rows.filter(({ honest }) => honest.incident ?? !honest.outcome.endsWith("verified"))).toEqual([]);
    expect(missed.length / rows.length).toBeLessThanOrEqual(0.2);
  }, 600_000);

  it("says what was stored where Gitea tidies a value, and opens no incident", async () => {
    await gitea.api("POST", "/user/repos", { name: "tidy" });
    const repo = { owner: "admin", repo: "tidy" };
    const label = await send("issueCreateLabel", { ...repo, body: { name: "new", color: "#00AABB" } });
    const due = await send("issueCreateIssue", { ...repo, body: { title: "Due" } }).then(() =>
      send("issueEditIssue", { ...repo, index: 1, body: { due_date: "2031-05-04T10:00:00Z" } }),
    );
    for (const result of [label, due]) {
      expect(receiptOf(result).outcome).toBe("unverified");
      expect(receiptOf(result).incident).toBeUndefined();
    }
    expect(textOf(label)).toContain('"00aabb", not "#00AABB"');
  });

  it("verifies a create in a collection of more than one page", async () => {
    await gitea.api("POST", "/user/repos", { name: "many" });
    for (let n = 0; n < 55; n++)
      await gitea.api("POST", "/repos/admin/many/labels", { name: `a${n}`, color: "000000" });
    const create = (name: string) =>
      send("issueCreateLabel", { owner: "admin", repo: "many", body: { name, color: "ffffff" } });
    expect(receiptOf(await create("z1")).outcome).toBe("verified");
    relay.dropping = true;
    const dropped = await create("z2").finally(() => (relay.dropping = false));
    expect(receiptOf(dropped).outcome).toBe("mismatch");
  });

  it("undoes a failed run of several writes, and leaves the fields that it wrote as they were", async () => {
    const [repo, at] = [{ owner: "admin", repo: "undo" }, "/repos/admin/undo"];
    await gitea.api("POST", "/user/repos", { name: "undo", description: "Old" });
    await gitea.api("POST", `${at}/issues`, { title: "Old title", body: "Old body" });
    const { id } = await gitea.api("POST", `${at}/labels`, { name: "old", color: "111111" });
    const state = async () => {
      const [{ description, website }, issues, labels, milestones, comments, topics] = await Promise.all(
        ["", "/issues?state=all", "/labels", "/milestones", "/issues/1/comments", "/topics"].map((path) =>
          gitea.api("GET", at + path),
        ),
      );
      const texts = issues.map(({ title, body, state }: Record<string, string>) => ({ title, body, state }));
      return { description, website, texts, labels, milestones, comments, topics };
    };
    const before = await state();
    const unmet = { require: 'gitea.repo_get("admin", "undo").description == "Another"' };
    const terms = { agent: "agent", on_failure: "undo", end_state: [unmet] };
    const run = (await proxy.api(KEYS.workflow, "POST", "/v1/runs", terms)).body;
    const inRun = await overHttp(proxy, run.token);
    const writes = Object.entries({
      repoEdit: { body: { description: "New", website: "https://example.com" } },
      issueEditIssue: { index: 1, body: { title: "New title", body: "New body", state: "closed" } },
      issueEditLabel: { id, body: { name: "new", color: "#222222" } },
      issueCreateLabel: { body: { name: "extra", color: "333333" } },
      issueCreateMilestone: { body: { title: "2.0" } },
      issueCreateComment: { index: 1, body: { body: "Closing this" } },
      issueCreateIssue: { body: { title: "Follow-up" } },
      repoAddTopic: { topic: "new" },
    });
    for (const [tool, args] of writes)
      expect(receiptOf(await send(tool, { ...repo, ...args }, inRun)).outcome).toMatch(/verified$/);
    expect(await state()).not.toEqual(before);

    const verdict = (await proxy.api(KEYS.workflow, "POST", `/v1/runs/${run.id}/finish`, {})).body;
    expect(verdict.passed).toBe(false);
    await expect.poll(state, { timeout: 30_000, message: verdict.statement }).toEqual(before);
  });
});
