import { join } from "node:path";
import { expect } from "vitest";
import { overHttp, receiptOf } from "../support/clients.js";
import { eventually, KEYS, ROOT, serve } from "../support/program.js";

export const serverCommand = (name: "filesystem" | "memory", ...args: string[]) => ({
  command: process.execPath,
  args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

export const gitlabServer = (url: string) => ({
  command: process.execPath,
  args: [join(ROOT, "node_modules/@zereight/mcp-gitlab/build/index.js")],
  env: {
    GITLAB_API_URL: `${url}/api/v4`,
    GITLAB_PERSONAL_ACCESS_TOKEN: "test-token",
    GITLAB_DISABLE_VERSION_CHECK: "true",
  },
});

/** A run whose every call is approved as soon as it is held. `call` gives the outcome. */
export async function approvedRun(proxy: Awaited<ReturnType<typeof serve>>) {
  // The proxy serves before a slow upstream has joined.
  await eventually(async () => (await proxy.api(undefined, "GET", "/readyz")).body.out.length === 0, 60_000);
  const { body: run } = await proxy.api(KEYS.workflow, "POST", "/v1/runs", { agent: "agent", isolated: true });
  const agent = await overHttp(proxy, run.token);
  async function call(name: string, args: Record<string, unknown>) {
    let receipt = receiptOf(await agent.call(name, args));
    if (receipt.outcome !== "held") return receipt.outcome;
    await proxy.api(KEYS.first, "POST", `/v1/approvals/${receipt.approval}/decision`, { decision: "approve" });
    await expect
      .poll(async () => (receipt = receiptOf(await agent.call(name, args))).outcome, { timeout: 30_000 })
      .not.toBe("held");
    return `${receipt.outcome} after approval`;
  }
  return { call, finish: async () => (await proxy.api(KEYS.workflow, "POST", `/v1/runs/${run.id}/finish`)).body };
}
