import { once } from "node:events";
import { createServer } from "node:net";
import { describe, expect, it } from "vitest";
import { cleanUp, eventually, folder, readback, serve } from "../support/program.js";

const BASE = "policies: []\nupstreams: {}\n";
const STACK = /^\s+at .*:\d+/m;

describe("a start that cannot work", () => {
  async function refused(files: Record<string, string>) {
    const { code, stdout, stderr } = await readback(["serve"], { cwd: folder(files) });
    expect(code).toBe(2);
    expect(stdout + stderr).not.toMatch(STACK);
    return stderr;
  }

  it("names a missing file", async () => {
    expect(await refused({})).toContain("there is no file readback.yaml");
  });

  it("shows the place in a broken file", async () => {
    expect(await refused({ "readback.yaml": `${BASE}mode: shadwo` })).toBe(
      'readback.yaml:3:7  mode must be enforce or shadow\n  3 | mode: shadwo\n    |       ^^^^^^ did you mean "shadow"?\n',
    );
  });

  it("names a missing variable", async () => {
    expect(await refused({ "readback.yaml": `${BASE}store: \${NO_SUCH_STORE}` })).toContain("NO_SUCH_STORE is not set");
  });

  it("names a port in use", async () => {
    const taken = createServer().listen(0, "127.0.0.1");
    await once(taken, "listening");
    cleanUp(() => taken.close());
    const { port } = taken.address() as { port: number };
    expect(await refused({ "readback.yaml": `${BASE}listen: ${port}` })).toMatch(new RegExp(`${port}.* in use`));
  });

  it("names an upstream's command that does not exist, and serves the rest", async () => {
    const proxy = await serve({ policies: [], upstreams: { desk: { command: "no-such-program" } } });
    await eventually(() => proxy.log().includes("no-such-program"));
    expect(proxy.log()).not.toMatch(STACK);
    expect(JSON.stringify((await proxy.api(undefined, "GET", "/readyz")).body)).toContain("desk");
  });
});
