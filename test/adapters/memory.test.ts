import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { overHttp, receiptOf } from "../support/clients.js";
import { folder, readback, serve } from "../support/program.js";
import { approvedRun, serverCommand } from "./servers.js";

const person = (name: string, ...observations: string[]) => ({ name, entityType: "person", observations });

let proxy: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => {
  const env = { MEMORY_FILE_PATH: join(folder(), "memory.jsonl") };
  proxy = await serve({
    upstreams: { memory: { ...serverCommand("memory"), env, adapter: "memory" } },
    policies: "memory",
  });
});

describe("the memory adapter, with the real server", () => {
  it("describes every tool, and passes check with its starter policy", async () => {
    expect(await readback(["check"], { cwd: proxy.dir })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("No problems."),
    });
  });

  it("calls it a mismatch when an entity exists and its new observations are dropped", async () => {
    const agent = await overHttp(proxy);
    expect(receiptOf(await agent.call("create_entities", { entities: [person("Ada", "likes tea")] })).outcome).toBe(
      "verified",
    );
    const again = await agent.call("create_entities", { entities: [person("Ada", "likes chess")] });
    expect([again.isError, receiptOf(again).outcome]).toEqual([true, "mismatch"]);
    const mended = await agent.call("add_observations", {
      observations: [{ entityName: "Ada", contents: ["likes chess"] }],
    });
    expect(receiptOf(mended).outcome).toBe("verified");
  });

  it("verifies every kind of write, and the run passes", async () => {
    const { call, finish } = await approvedRun(proxy);
    const [knows, likes] = ["knows", "likes"].map((relationType) => ({ from: "Bo", to: "Cy", relationType }));
    expect([
      await call("create_entities", { entities: [person("Bo", "a", "b"), person("Cy")] }),
      await call("add_observations", { observations: [{ entityName: "Cy", contents: ["c"] }] }),
      await call("add_observations", { observations: [{ entityName: "Nobody", contents: ["c"] }] }),
      await call("create_relations", { relations: [knows, likes] }),
      await call("delete_observations", { deletions: [{ entityName: "Bo", observations: ["a"] }] }),
      await call("delete_relations", { relations: [likes] }),
      await call("delete_entities", { entityNames: ["Cy"] }),
    ]).toEqual([
      "verified",
      "verified",
      "failed",
      "verified",
      "verified",
      "verified after approval",
      "verified after approval",
    ]);
    expect(await finish()).toMatchObject({ passed: true, findings: [] });
  });

  it("loses none of several writes that come at once", async () => {
    const { call, finish } = await approvedRun(proxy);
    const names = ["P", "Q", "R", "S", "T", "U"];
    const outcomes = await Promise.all(names.map((name) => call("create_entities", { entities: [person(name)] })));
    expect(outcomes).toEqual(names.map(() => "verified"));
    expect(await finish()).toMatchObject({ passed: true });
  });
});
