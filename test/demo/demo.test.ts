import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { paintFor } from "../../src/base/paint.js";
import { visitor } from "../console/visitor.js";
import { cleanUp, eventually, folder, PROGRAM, readback } from "../support/program.js";

describe("readback demo", () => {
  it("shows each mishap without the proxy and its cure with it, and leaves nothing behind", async () => {
    const dir = folder();
    const { code, stdout, stderr } = await readback(["demo"], { cwd: dir, env: { TMPDIR: dir } });
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout.match(/[✓✗] .*/g)).toEqual([
      '✗ database: ticket 17 has status "solved", its shipment "exception"',
      '✓ database: ticket 17 has status "hold", its shipment "exception"',
      '✗ database: ticket 18 has priority "normal"',
      '✓ database: ticket 18 has priority "urgent"',
      "✗ database: 1 refund ($240) on ORD-1044 before anyone approved",
      "✓ database: no refund on ORD-1044 before anyone approved",
      "✓ database: 1 refund ($240) on ORD-1044",
      "✗ database: 2 refunds ($12 + $12) on ORD-1045",
      "✓ database: 1 refund ($12) on ORD-1045",
      '✗ database: ticket 20 has priority "high"',
      '✓ database: ticket 20 has priority "normal"',
    ]);
    expect(stdout).toMatch(/denied[^]*mismatch[^]*held[^]*verified/);
    expect(stdout).toMatch(/sign-in\/link\S+\s+The demo ends here/);
    expect(stdout).not.toContain("\x1b");
    expect(readdirSync(dir)).toEqual([]);
  });

  it("stays up with a hold that its link, good for one sign-in, leads to", async () => {
    const dir = folder();
    const child = spawn(process.execPath, [PROGRAM, "demo", "--stay"], { env: { ...process.env, TMPDIR: dir } });
    cleanUp(() => child.kill("SIGKILL"));
    let stdout = "";
    child.stdout.setEncoding("utf8").on("data", (data) => (stdout += data));
    const link = new URL(await eventually(() => /^http:.*(?=\n)/m.exec(stdout)?.[0]));
    const [person, another] = [visitor(link.href), visitor(link.href)];
    const form = Object.fromEntries(link.searchParams);

    expect((await another.send(link.href)).headers.getSetCookie()).toEqual([]);
    const hold = (await person.send(link.pathname, form)).to!;
    expect((await another.send(link.pathname, form)).status).toBe(401);
    await person.send(hold, { csrf: await person.csrf(), decision: "approve" });
    await eventually(() => stdout.includes("✓ database: 1 refund ($149) on ORD-1042"));
    child.kill("SIGINT");
    await once(child, "exit");
    expect(readdirSync(dir)).toEqual([]);
  });

  it("clears up when it is interrupted", async () => {
    const dir = folder();
    const child = spawn(process.execPath, [PROGRAM, "demo"], { env: { ...process.env, TMPDIR: dir }, stdio: "ignore" });
    cleanUp(() => child.kill("SIGKILL"));
    await eventually(() => readdirSync(dir).length > 0);
    child.kill("SIGINT");
    expect((await once(child, "exit"))[0]).toBe(130);
    expect(readdirSync(dir)).toEqual([]);
  });

  it("uses colour only on a terminal, and not under NO_COLOR", () => {
    expect(paintFor({ isTTY: true }, {})("red", "x")).toBe("\x1b[31mx\x1b[39m");
    expect(paintFor({ isTTY: true }, { NO_COLOR: "1" })("red", "x")).toBe("x");
    expect(paintFor({}, {})("red", "x")).toBe("x");
  });
});
