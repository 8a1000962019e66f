import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { overHttp, overStdio, receiptOf, SDKS, type TestClient } from "../support/clients.js";
import { eventually, folder, IDENTITIES, KEYS, readback, serve, write } from "../support/program.js";
import { approvedRun, serverCommand } from "./servers.js";

const data = folder();
const config = {
  upstreams: { filesystem: { ...serverCommand("filesystem", data), adapter: "filesystem" } },
  policies: "filesystem",
};
let proxy: Awaited<ReturnType<typeof serve>>;
beforeAll(async () => void (proxy = await serve(config)));

it("loses no edit when calls spell one file's path in different ways", async () => {
  write(data, { "spelt.txt": "a=1 b=1 c=1" });
  const agent = await overHttp(proxy);
  const edits = Object.entries({ a: `${data}/spelt.txt`, b: `${data}/./spelt.txt`, c: "spelt.txt" }).map(
    ([key, path]) => agent.call("edit_file", { path, edits: [{ oldText: `${key}=1`, newText: `${key}=2` }] }),
  );
  expect((await Promise.all(edits)).map((reply) => receiptOf(reply).outcome)).toEqual(Array(3).fill("verified"));
  expect(readFileSync(join(data, "spelt.txt"), "utf8")).toBe("a=2 b=2 c=2");
});

describe.each(SDKS.flatMap((sdk) => [[sdk, "HTTP"] as const, [sdk, "stdio"] as const]))(
  "the real filesystem server, to SDK %s over %s",
  (sdk, transport) => {
    const path = join(data, `${sdk}-${transport}.txt`);
    let agent: TestClient;
    let cwd: string;
    beforeAll(async () => {
      cwd =
        transport === "HTTP"
          ? proxy.dir
          : folder({ "readback.yaml": { ...config, identities: IDENTITIES, approvals: { wait: "0s" } } });
      agent = await (transport === "HTTP"
        ? overHttp(proxy, KEYS.agent, { sdk })
        : overStdio(cwd, ["--as", "agent"], { sdk }));
    });

    it.each([
      "",
      "hello\r\nwörld",
      '{"error": "not found", "has_more": true}',
      "null",
      "Error: ENOENT",
      "ENOENT: no such file",
    ])("verifies a file that holds %j", async (content) => {
      expect(receiptOf(await agent.call("write_file", { path, content })).outcome).toBe("verified");
      expect(readFileSync(path, "utf8")).toBe(content);
      expect(receiptOf(await agent.call("read_text_file", { path })).outcome).toBe("ok");
    });

    it("neither lists nor calls a hidden tool", async () => {
      expect((await agent.tools()).map(({ name }) => name)).not.toContain("read_file");
      await expect(agent.call("read_file", { path })).rejects.toMatchObject({ code: -32602 });
    });

    it("moves a file only once that is approved", async () => {
      const args = { source: path, destination: `${path}.moved` };
      const held = receiptOf(await agent.call("move_file", args));
      expect([held.outcome, existsSync(args.destination)]).toEqual(["held", false]);
      await readback(["approvals", "approve", held.approval!], { cwd, env: { READBACK_KEY: KEYS.first } });
      await eventually(async () => receiptOf(await agent.call("move_file", args)).outcome === "verified");
      expect([existsSync(path), existsSync(args.destination)]).toEqual([false, true]);
    });
  },
);

describe("the filesystem adapter", () => {
  it("describes every tool, and passes check with its starter policy", async () => {
    expect(await readback(["check"], { cwd: proxy.dir })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("No problems."),
    });
  });

  it.each<[string, string, [string, string][], string]>([
    ["the first of several matches", "a a a", [["a", "$& b"]], "$& b a a"],
    [
      "what an earlier edit wrote",
      "😀 one",
      [
        ["one", "two"],
        ["tw", "z"],
      ],
      "😀 zo",
    ],
    ["a file with CRLF", "a\r\nb\r\n", [["a\r\nb", "c"]], "c\n"],
    ["nothing, at the start", "b", [["", "a"]], "ab"],
    ["lines that are indented otherwise", "  if x:\n    y\n", [["if x:\ny", "if z:\nw"]], "  if z:\nw\n"],
    ["twenty places", "x".repeat(20), Array.from({ length: 20 }, () => ["x", "y"]), "y".repeat(20)],
  ])("verifies an edit of %s", async (name, before, pairs, after) => {
    write(data, { [name]: before });
    const edits = pairs.map(([oldText, newText]) => ({ oldText, newText }));
    expect(await (await approvedRun(proxy)).call("edit_file", { path: join(data, name), edits })).toBe("verified");
    expect(readFileSync(join(data, name), "utf8")).toBe(after);
  });

  it("calls what the server refuses failed, and a dry run a read", async () => {
    write(data, { "kept.txt": "kept", "taken.txt": "taken" });
    const [path, missing] = [join(data, "kept.txt"), join(data, "missing/file.txt")];
    const { call } = await approvedRun(proxy);
    expect([
      await call("edit_file", { path, edits: [{ oldText: "kept", newText: "x" }], dryRun: true }),
      await call("edit_file", { path, edits: [{ oldText: "absent", newText: "x" }] }),
      await call("edit_file", { path: missing, edits: [{ oldText: "a", newText: "b" }] }),
      await call("write_file", { path: missing, content: "x" }),
      await call("write_file", { path: join(folder(), "outside.txt"), content: "x" }),
      await call("create_directory", { path }),
      await call("move_file", { source: path, destination: join(data, "taken.txt") }),
      await call("move_file", { source: missing, destination: join(data, "nowhere.txt") }),
    ]).toEqual([
      "ok",
      "failed",
      "failed",
      "failed",
      "failed",
      "failed",
      "failed after approval",
      "failed after approval",
    ]);
  });

  it("passes a run in which later writes build on earlier ones", async () => {
    const { call, finish } = await approvedRun(proxy);
    const [dir, path, moved] = ["deep/er", "deep/er/a.txt", "deep/b.txt"].map((name) => join(data, name));
    expect([
      await call("create_directory", { path: dir }),
      await call("write_file", { path, content: "one" }),
      await call("edit_file", { path, edits: [{ oldText: "one", newText: "two" }] }),
      await call("move_file", { source: path, destination: moved }),
      await call("write_file", { path, content: "three" }),
      await call("write_file", { path: moved, content: "four" }),
    ]).toEqual(["verified", "verified", "verified", "verified after approval", "verified", "verified"]);
    expect(await finish()).toMatchObject({ passed: true, findings: [] });
  });
});
