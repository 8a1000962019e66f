// Contains one incident from start to end: node examples/incident-response/run.mjs
import { setTimeout as sleep } from "node:timers/promises";
import { ReadbackClient } from "readback-mcp";
import { connect } from "../connect.mjs";
import { withServices } from "./services.mjs";

const ALERT = "ALERT-311";

/**
 * @template T
 * @param {() => Promise<{ items: T[] }>} list
 * @returns {Promise<T>} the first item, once there is one
 */
async function first(list) {
  for (const until = Date.now() + 30_000; Date.now() < until; await sleep(100)) {
    const [item] = (await list()).items;
    if (item) return item;
  }
  throw new Error("Nothing came in 30 seconds.");
}

await withServices(async ({ url, planeUrl, keys }) => {
  const playbook = new ReadbackClient({ url, key: keys.PLAYBOOK_KEY });
  const lead = new ReadbackClient({ url, key: keys.SOC_LEAD_KEY });
  const oncall = new ReadbackClient({ url, key: keys.ONCALL_KEY });
  const run = await playbook.openRun({ agent: "responder-bot", subject: { alert: ALERT } });
  const agent = await connect(playbook.mcpUrl, run.token);

  /**
   * @param {string} tool
   * @param {Record<string, string>} args
   */
  async function act(tool, args) {
    const { text, isError, receipt } = await agent.call(tool, args);
    console.log(`  ${tool} ${Object.values(args)[0]}: ${receipt?.outcome}`);
    if (isError) console.log(`    ${text.replaceAll("\n", "\n    ")}`);
    return text;
  }

  console.log(`${ALERT}: a stolen key was used from laptop-114 to reach db-prod-1 over remote desktop.`);
  await act("open_case", { alert: ALERT, title: "Stolen key used against db-prod-1" });
  await act("revoke_credential", { id: "key-jdoe" });
  await act("revoke_credential", { id: "key-recovery" });

  console.log("\nThe firewall accepts the change, but an old exception still lets the traffic in.");
  await act("close_firewall_rule", { id: "fw-rdp" });
  const exceptions = JSON.parse(await act("list_exceptions", { id: "fw-rdp" }));
  for (const { id } of exceptions.items) await act("remove_exception", { id });
  await act("close_firewall_rule", { id: "fw-rdp" });

  console.log("\nA production host takes two approvers.");
  const isolated = act("isolate_endpoint", { id: "db-prod-1" });
  const hold = await first(() => lead.listApprovals({ status: "pending" }));
  for (const [name, approver] of Object.entries({ "soc-lead": lead, oncall })) {
    console.log(`  ${name} approves "${hold.summary}": ${(await approver.decide(hold.id, "approve")).status}`);
  }
  await isolated;

  console.log("\nThe laptop is isolated. Then someone lifts that in the vendor's console, and a recheck notices.");
  await act("isolate_endpoint", { id: "laptop-114" });
  await fetch(`${planeUrl}/endpoints/laptop-114`, {
    method: "PATCH",
    headers: { authorization: `Bearer ${keys.PLANE_WRITE_TOKEN}`, "content-type": "application/json" },
    body: JSON.stringify({ isolation: "none" }),
  });
  const incident = await first(() => lead.listIncidents({ status: "open" }));
  console.log(`  incident (${incident.kind}): ${incident.summary}`);
  await act("isolate_endpoint", { id: "laptop-114" });

  await agent.close();
  const { passed, findings } = await playbook.finishRun(run.id);
  console.log(`\nEvery change was read again from the control plane. The run ${passed ? "passed" : "failed"}.`);
  for (const { message } of findings) console.log(`  ${message}`);
  process.exitCode = passed ? 0 : 1;
});
