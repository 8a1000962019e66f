// With the help desk example being served: WORKFLOW_KEY=… node main.mjs [the proxy's URL]
import { ReadbackClient } from "readback-mcp";
import { connect } from "../connect.mjs";
import { handleLateParcel } from "./handle-ticket.mjs";

const key = process.env.WORKFLOW_KEY;
if (!key) {
  console.error("Set WORKFLOW_KEY to the key of the help desk's orchestrator.");
  process.exit(2);
}
const readback = new ReadbackClient({ url: process.argv[2] ?? "http://127.0.0.1:8750", key });
const ticket = { id: "17", customer: "CUS-7", message: "My order is fifteen days late." };

/**
 * Stands in for a model: it sets one status, and says that all is well whatever the answer was.
 * @param {string} status
 * @returns {import("./handle-ticket.mjs").Agent}
 */
const agentThatSets =
  (status) =>
  async ({ url, token }) => {
    const proxy = await connect(url, token);
    await proxy.call("update_ticket", { id: ticket.id, status });
    await proxy.close();
    return "Done! We are chasing the carrier for you.";
  };

for (const status of ["solved", "hold"]) {
  const { reply, verdict } = await handleLateParcel(readback, ticket, agentThatSets(status));
  console.log(`The agent tried "${status}". The run ${verdict.passed ? "passed" : "failed"}.`);
  for (const { message } of verdict.findings) console.log(`  Finding: ${message}`);
  console.log(`  The customer reads: ${reply}`);
}
