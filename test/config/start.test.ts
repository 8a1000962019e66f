import { describe, expect, it } from "vitest";
import { folder, readback } from "../support/program.js";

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

  it.each(["--config other.yaml serve", "--config=other.yaml audit export", "audit -c other.yaml export"])(
    "looks for the file that `readback %s` names",
    async (line) => {
      const { stderr } = await readback(line.split(" "), { cwd: folder({}) });
      expect(stderr).toContain("there is no file other.yaml");
    },
  );

  it("shows the place in a broken file", async () => {
    expect(await refused({ "readback.yaml": `${BASE}mode: shadwo` })).toBe(
      'readback.yaml:3:7  mode must be enforce or shadow\n  3 | mode: shadwo\n    |       ^^^^^^ did you mean "shadow"?\n',
    );
  });
});
