import { Agent, MCPServerStreamableHttp, run } from "@openai/agents";

/**
 * Answers a customer with the OpenAI Agents SDK. They read the agent's reply only if it passed the check.
 * @param {import("readback-mcp").ReadbackClient} readback with an orchestrator's key, which the agent never sees
 * @param {string} prompt
 * @param {string | import("@openai/agents").Model} model
 */
export async function answer(readback, prompt, model) {
  const { id, token } = await readback.openRun({ agent: "support-bot" });
  const tools = new MCPServerStreamableHttp({
    url: readback.mcpUrl,
    requestInit: { headers: { authorization: `Bearer ${token}` } },
  });
  await tools.connect();
  const agent = new Agent({ name: "Support", instructions: "Help the customer.", model, mcpServers: [tools] });

  /** @type {import("@openai/agents").AgentInputItem[]} */
  let history = [];
  try {
    return await readback.turn(id, prompt, async (input) => {
      const result = await run(agent, [...history, { role: "user", content: input }]);
      history = result.history;
      return result.finalOutput ?? "";
    });
  } finally {
    await tools.close();
  }
}
