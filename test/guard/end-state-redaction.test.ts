import { expect, it } from "vitest";
import { start } from "./rig.js";

it("quotes an unmet end state without the literals that it compares with a redacted field", async () => {
  const { run } = await start("./readback.db", { policy: { redact: [{ tools: ["desk.*"], fields: ["ssn"] }] } });
  const conditions = [
    '"219-09-9999" == desk.ticket("17").ssn',
    'desk.ticket("17").ssn in ["219-09-9999"]',
    'desk.ticket("17").ssn.endsWith("9999")',
    'desk.ticket("17").status == "solved"',
  ];
  const { finish } = await run({ end_state: conditions.map((require, index) => ({ id: `e${index}`, require })) });
  const { findings } = await finish();
  expect(findings).toHaveLength(4);
  expect(JSON.stringify(findings)).not.toContain("9999");
  expect(findings[3].message).toContain('status == "solved"');
});
