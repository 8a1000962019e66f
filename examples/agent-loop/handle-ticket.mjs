/**
 * Any agent loop. It gets the MCP endpoint, a token that works for this task only, and the customer's words.
 * @typedef {(task: { url: string, token: string, prompt: string }) => Promise<string>} Agent
 */

/**
 * Lets an agent work on a late parcel, and passes its reply to the customer only if the records bear it out.
 * @param {import("readback-mcp").ReadbackClient} readback with an orchestrator's key, which the agent never sees
 * @param {{ id: string, customer: string, message: string }} ticket
 * @param {Agent} agent
 */
export async function handleLateParcel(readback, ticket, agent) {
  const run = await readback.openRun({
    agent: "support-bot",
    // Values go in the subject, never into the text of an expression.
    subject: { ticket_id: ticket.id, customer_id: ticket.customer },
    allow: ["desk.*"],
    may_change: [{ read: "desk.ticket(run.subject.ticket_id)", fields: ["status"] }],
    end_state: [{ require: 'desk.ticket(run.subject.ticket_id).status == "hold"' }],
    on_failure: "undo",
  });

  const prompt = `Ticket ${ticket.id}: ${ticket.message}`;
  // An agent that throws may have changed records too, so its run is finished like any other.
  const reply = await agent({ url: readback.mcpUrl, token: run.token, prompt }).catch(() => undefined);
  // The agent was told that a held call runs once it is approved, so the verdict waits for that decision.
  const verdict = await readback.finishRun(run.id, { holds: "wait" });

  // A failed run has opened an incident, so a person does hear of it.
  if (!verdict.passed) return { done: false, reply: "A colleague will look into this and write to you.", verdict };
  return { done: true, reply: reply ?? "Your ticket is on hold while we chase the carrier.", verdict };
}
