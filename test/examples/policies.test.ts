import { join } from "node:path";
import { expect, it } from "vitest";
import { readback, ROOT } from "../support/program.js";

it.each(["helpdesk", "incident-response"])(
  "passes the tests of the %s example, which cover every rule",
  async (name) => {
    const { code, stdout, stderr } = await readback(["test", "--min-coverage", "100"], {
      cwd: join(ROOT, "examples", name),
    });
    expect(code, stdout + stderr).toBe(0);
  },
);
