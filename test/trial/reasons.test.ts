import { expect, it } from "vitest";
import { reasonsOf } from "../../src/trial/report.js";

it("gives an unmet end state's expected value beside the actual one", () => {
  const values = { record: 'desk.ticket("17")', path: "status", expected: "hold", actual: "open" };
  const findings = [{ kind: "end_state", message: "It is not on hold.", ...values }];
  expect(reasonsOf({ ending: "exited", findings } as never)).toEqual([
    'It is not on hold. (status of desk.ticket("17"): expected "hold", actual "open")',
  ]);
});
