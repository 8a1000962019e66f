import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { lockText } from "../../src/config/lock.js";
import { folder, IDENTITIES, readback, ROOT } from "../support/program.js";
import { desk, POLICY } from "./desk.js";

const misspelt = { "policy.yaml": POLICY.replace("args.status", "args.staus") };
const check = (cwd: string, ...flags: string[]) =>
  readback(["check", ...flags], { cwd, env: { GITHUB_WORKSPACE: cwd } });

describe("readback check", () => {
  it("says what each identity can do, and which arguments are never read back", async () => {
    const { code, stdout } = await check(desk(), "--offline");
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /agent \(agent, support\)\n +read +desk.get_ticket, desk.search\n +write +desk.notes, desk.update_ticket\n +irreversible +desk.refund/,
    );
    expect(stdout).toContain("other (agent)\n    can do nothing");
    expect(stdout).toMatch(/first \(approver, finance\)\n +decides holds +irreversible, large/);
    expect(stdout).toContain("desk.update_ticket: note, owner");
    expect(stdout).toContain("desk.refund: everything");
    expect(stdout).toMatch(/No problems.\n$/);
  });

  it("underlines a mistake for a terminal, and exits 1", async () => {
    const { code, stdout } = await check(desk(misspelt), "--offline");
    expect(code).toBe(1);
    expect(stdout).toContain('policy.yaml:8:16  desk.update_ticket has no argument "staus"');
    expect(stdout).toContain('|                ^^^^^ did you mean "status"?');
  });

  it("reports as JSON, also when the files do not load", async () => {
    const typed = await check(desk(misspelt), "--offline", "--json");
    expect(JSON.parse(typed.stdout).problems).toMatchObject([
      { severity: "error", at: { file: "policy.yaml", line: 8 } },
    ]);
    const broken = await check(desk({ "policy.yaml": "alow: []" }), "--offline", "--json");
    expect(broken.code).toBe(2);
    expect(JSON.parse(broken.stdout).problems).toMatchObject([{ hint: expect.stringContaining('"allow"') }]);
  });

  it("annotates for GitHub, and no text in a file can start a command", async () => {
    const policy = POLICY.replace('"solved"', String.raw`"100%\n::stop-commands::x"`);
    const { stdout } = await check(desk({ "a,b.yaml": policy }, { policies: ["a,b.yaml"] }), "--offline", "--github");
    expect(stdout.split("\n")).toEqual([
      expect.stringMatching(
        /^::error file=a%2Cb.yaml,line=8,col=26,endColumn=52::args.status is never "100%25.*%0Ait is one of/,
      ),
      "1 error, 0 warnings.",
      "",
    ]);
  });

  it("needs no secret when it is offline", async () => {
    const identities = { ...IDENTITIES, agent: { ...IDENTITIES.agent, key: "${UNSET_KEY}" } };
    const channels = { ops: { webhook: "${UNSET_URL}", secret: "${UNSET_SECRET}" } };
    expect(await check(desk({}, { identities, channels, store: "${UNSET_STORE}" }), "--offline")).toMatchObject({
      code: 0,
    });
  });

  it("falls back on the lock file for an upstream that does not start, which --strict refuses", async () => {
    const dir = desk();
    expect(await check(dir)).toMatchObject({ code: 0, stdout: expect.stringContaining("desk did not start") });
    expect(await check(dir, "--strict")).toMatchObject({ code: 1 });
  });

  it("fails when it cannot know the tools, and guesses nothing about them", async () => {
    const { code, stdout } = await check(desk({ "readback.lock": lockText(new Map()) }), "--offline", "--json");
    expect(code).toBe(1);
    expect(JSON.parse(stdout).problems).toMatchObject([{ hint: expect.stringContaining("readback pin") }]);
  });

  it("types against a live server's schemas, and notices a tool that differs from its pin", async () => {
    const server = join(ROOT, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
    const rule = { id: "r", tools: ["fs.write_file"], when: 'args.paht.endsWith(".env")', then: "deny" };
    const dir = folder({
      "readback.yaml": { upstreams: { fs: { command: process.execPath, args: [server, "."] } }, policies: ["p.yaml"] },
      "readback.lock": lockText(new Map([["fs", [{ name: "write_file", inputSchema: {} }]]])),
      "p.yaml": { allow: ["fs.write_file"], rules: [rule] },
    });
    const { problems, upstreams } = JSON.parse((await check(dir, "--json")).stdout);
    expect(upstreams).toMatchObject([{ name: "fs", from: "live" }]);
    expect(problems.filter(({ severity }: { severity: string }) => severity === "error")).toMatchObject([
      { message: expect.stringContaining("fs.write_file is not as readback.lock has it") },
      { hint: 'did you mean "path"?' },
    ]);
  });
});
