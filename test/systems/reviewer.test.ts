import { join } from "node:path";
import { expect, it } from "vitest";
import { silentLog } from "../../src/base/log.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { openGuard } from "../../src/guard/create.js";
import { receiptOf, type Result } from "../support/clients.js";
import { cleanUp, folder, KEYS, ROOT } from "../support/program.js";
import { scriptedModel } from "../support/scripted-model.js";

it("lets the example's reviewer hold a write that the customer did not ask for", async () => {
  const dir = folder();
  Object.assign(process.env, {
    READBACK_STORE: join(dir, "readback.db"),
    HELPDESK_DB: join(dir, "helpdesk.db"),
    MODEL: "scripted",
    ANTHROPIC_API_KEY: "not-a-key",
    ANTHROPIC_BASE_URL: await scriptedModel(({ messages }) =>
      /urgent.*Please hold/.test(JSON.stringify(messages)) ? "They did not ask for urgent." : "OK",
    ),
    BOT_KEY: KEYS.agent,
    WORKFLOW_KEY: KEYS.workflow,
    ONCALL_KEY: KEYS.first,
  });
  const settings = loadSettings(join(ROOT, "examples/reviewer/readback.yaml"));
  const impatient = { ...settings, approvals: { ...settings.approvals, waitMs: 0 } };
  const guard = await openGuard(impatient, loadRulebook(settings), { log: silentLog });
  cleanUp(() => guard.stop());
  await guard.start();
  const workflow = { id: "workflow", roles: ["orchestrator"] };
  const { id, token } = await guard.openRun({ agent: "support-bot" }, workflow);
  const caller = (await guard.callerForToken(token))!;
  await guard.postMessages(id, [{ role: "user", text: "Please hold my ticket." }], workflow);
  const update = async (args: object) =>
    receiptOf((await guard.call({ caller, name: "update_ticket", args: { id: "17", ...args } })) as Result);

  expect(await update({ status: "hold" })).toMatchObject({ outcome: "verified" });
  expect(await update({ priority: "urgent" })).toMatchObject({
    outcome: "held",
    rules: [{ id: "reviewer-objects", message: expect.stringContaining("They did not ask for urgent.") }],
  });
});
