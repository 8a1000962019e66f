import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { folder, ROOT } from "../support/program.js";

describe("the incident-response example", () => {
  it("contains an incident with one command, reading every step back from the control plane", async () => {
    const dir = folder();
    const script = join(ROOT, "examples/incident-response/run.mjs");
    const { stdout } = await promisify(execFile)(process.execPath, [script], {
      cwd: dir,
      env: { ...process.env, TMPDIR: dir },
    });
    expect(stdout.match(/(?<=^ {2})\S.*: \w+$/gm)).toEqual([
      "open_case ALERT-311: verified",
      "revoke_credential key-jdoe: verified",
      "revoke_credential key-recovery: denied",
      "close_firewall_rule fw-rdp: mismatch",
      "list_exceptions fw-rdp: ok",
      "remove_exception exc-7: verified",
      "close_firewall_rule fw-rdp: verified",
      'soc-lead approves "Isolate db-prod-1 from the network": pending',
      'oncall approves "Isolate db-prod-1 from the network": approved',
      "isolate_endpoint db-prod-1: verified",
      "isolate_endpoint laptop-114: verified",
      "isolate_endpoint laptop-114: verified",
    ]);
    expect(stdout).toMatch(/incident \(recheck_failed\): .*laptop-114/);
    expect(stdout).toContain("The run passed.");
    expect(readdirSync(dir)).toEqual([]);
  });
});
