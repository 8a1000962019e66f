import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { overStdio } from "../support/clients.js";
import { cleanUp, eventually, folder, PROGRAM, readback, write } from "../support/program.js";
import { startProvider } from "./provider.js";
import { answerOf, project, SECRET_KEY } from "./rig.js";
import { byName, startWiki } from "./wiki.js";

let idp: Awaited<ReturnType<typeof startProvider>>;
beforeAll(async () => void (idp = await startProvider()));

/** Runs a command with `token` as its input, or else signs in as ada at the address that it prints. */
async function interact(args: string[], cwd: string, token?: string) {
  const child = spawn(process.execPath, [PROGRAM, ...args], { cwd, env: { ...process.env, BROWSER: "" } });
  cleanUp(() => child.kill());
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (data) => (output += data));
  const closed = once(child, "close");
  child.stdin.end(token);
  if (token === undefined) {
    const [address] = await eventually(() => /^http.*(?=\n)/m.exec(output));
    await fetch(await idp.signIn(address, "ada"));
  }
  return { code: (await closed)[0], output };
}

describe("on a desktop", () => {
  it("init signs in to a server that asks, drafts its adapter, and leaves it ready to use", async () => {
    const [wiki, cwd] = [await startWiki(idp.holderOf, idp.issuer), folder()];
    expect(await interact(["init", "--sign-in", "--name", "wiki", "--", wiki.url], cwd)).toMatchObject({ code: 0 });
    expect(readFileSync(join(cwd, "adapters/wiki.yaml"), "utf8")).toContain("get_page");
    expect(statSync(join(cwd, ".readback/secret_key")).mode & 0o777).toBe(0o600);
    expect(answerOf(await (await overStdio(cwd)).call("get_page", { id: "1" })).outcome).toBe("ok");
    expect(wiki.calls).toMatchObject([{ user: "ada" }]);
  });

  it("init with nobody to ask names the command, and a running client gets the tools after it", async () => {
    const [wiki, cwd] = [await startWiki(idp.holderOf, idp.issuer), folder()];
    expect((await readback(["init", "--name", "wiki", "--", wiki.url], { cwd })).stdout).toContain(
      "readback connect wiki",
    );
    expect(await readback(["check"], { cwd })).toMatchObject({ code: 0, stdout: expect.stringContaining("not known") });
    const agent = await overStdio(cwd, [], { sdk: "v1" });
    expect(answerOf(await agent.call("connect_wiki")).text).toContain("`readback connect wiki --config ");
    expect(await interact(["connect", "wiki"], cwd)).toMatchObject({
      code: 0,
      output: expect.stringContaining("7 tools"),
    });
    await eventually(() => agent.notifications.some(({ method }) => method.endsWith("tools/list_changed")));
    expect(await agent.tools()).toHaveLength(7);
  });

  it("connect takes a token, and what pin records through it is listed to someone who has none", async () => {
    const [wiki, cwd] = [await startWiki(byName), project()];
    const upstreams = { wiki: { url: wiki.url, adapter: "./wiki.yaml", user_auth: { token: {} } } };
    write(cwd, { "readback.yaml": { secret_key: SECRET_KEY, policies: ["policy.yaml"], upstreams } });
    expect(await interact(["connect", "wiki"], cwd, "wrong-token")).toMatchObject({ code: 2 });
    expect(await interact(["connect", "wiki", "--as", "ada"], cwd, "token-of-ada\n")).toMatchObject({ code: 0 });
    expect((await readback(["pin", "--as", "ada"], { cwd })).stdout).toContain("Pinned 7 tools");
    const agent = await overStdio(cwd);
    expect(await agent.tools()).toHaveLength(7);
    expect(answerOf(await agent.call("append", { id: "1", line: "a" }))).toMatchObject({ class: "unauthorized" });
    expect(wiki.calls).toEqual([]);
  });
});
