import { type Model, setTracingDisabled, Usage } from "@openai/agents";
import { beforeAll, describe, expect, it } from "vitest";
import { answer } from "../../examples/openai-agents/answer.mjs";
import { ReadbackClient } from "../../src/client/index.js";
import { ADAPTER, startBackend } from "../guard/backend.js";
import { IDENTITIES, KEYS, serve } from "../support/program.js";
import type { ModelTurn } from "../support/scripted-model.js";

// The SDK would send its traces to OpenAI.
setTracingDisabled(true);

function scripted(...turns: ModelTurn[]) {
  const getResponse = () => {
    const turn = turns.shift();
    if (turn === undefined) return Promise.reject(new Error("out of tokens"));
    const item =
      typeof turn === "string"
        ? { type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text: turn }] }
        : { type: "function_call", callId: `c${turns.length}`, name: turn.tool, arguments: JSON.stringify(turn.input) };
    return Promise.resolve({ usage: new Usage(), output: [item] });
  };
  return { getResponse } as unknown as Model;
}

describe("a turn of the OpenAI Agents SDK", () => {
  let desk: Awaited<ReturnType<typeof startBackend>>;
  let readback: ReadbackClient;
  let auditor: ReadbackClient;
  const hold = (id: string) => ({ tool: "update_ticket", input: { id, status: "hold" } });
  const lastRun = async () => (await auditor.listRuns()).items[0];

  beforeAll(async () => {
    desk = await startBackend();
    const claim = { require: `history.exists(c, c.outcome == "verified") || !messages.exists(m, m.text == "Done!")` };
    const { url } = await serve(
      {
        identities: { ...IDENTITIES, agent: undefined, "support-bot": IDENTITIES.agent },
        upstreams: { desk: { url: desk.url, adapter: "./desk.yaml" } },
        policies: ["policy.yaml"],
      },
      { "desk.yaml": ADAPTER, "policy.yaml": { allow: ["desk.*"], end_state: [{ id: "claim", ...claim }] } },
    );
    readback = new ReadbackClient({ url, key: KEYS.workflow });
    auditor = new ReadbackClient({ url, key: KEYS.auditor });
  });

  it("gets one chance to mend, and only the reply that was sent is kept", async () => {
    const turn = await answer(readback, "Hold 17.", scripted("Done!", hold("17"), "It is on hold now."));
    expect(turn).toMatchObject({ passed: true, reply: "It is on hold now." });
    const { items } = await auditor.listMessages((await lastRun()).id);
    expect(items.map(({ text }) => text)).toEqual(["Hold 17.", "It is on hold now."]);
  });

  it("gives the customer the statement if the agent insists on a dropped write", async () => {
    desk.fail("update_ticket", "drop_write", "drop_write", "drop_write");
    expect(await answer(readback, "Hold 18.", scripted(hold("18"), "Done!", "Done!"))).toMatchObject({
      passed: false,
      reply: 'Not confirmed, because the records do not show it: update ticket (ticket 18), with status "hold".',
    });
  });

  it("finishes the run of an agent that throws", async () => {
    await expect(answer(readback, "Hello?", scripted())).rejects.toThrow("out of tokens");
    expect((await lastRun()).status).toBe("finished");
  });
});
