import { expect, it } from "vitest";
import { overHttp } from "../support/clients.js";
import { eventually, folder, readback, serve } from "../support/program.js";
import { helpdesk } from "./helpdesk.js";

it("logs, counts and audits calls to hidden tools, and a flood of made-up names buries none", async () => {
  const policies = [`${folder({ "policy.yaml": { allow: ["desk.get_*"] } })}/policy.yaml`];
  const proxy = await serve({ ...helpdesk().config, policies });
  const agent = await overHttp(proxy);
  const errorOf = (name: string) => agent.call(name, { note: "an argument" }).catch(({ message }) => message);
  for (let n = 0; n < 50; n++) await errorOf(`made_up_${n}${"x".repeat(n * 100)}`);
  expect(await errorOf("refund")).toBe((await errorOf("absent")).replace("absent", "refund"));

  const metrics = await (await fetch(`${proxy.url}/metrics`)).text();
  expect(metrics).toContain('readback_unknown_tool_calls_total{tool="billing.refund"} 1');
  expect(metrics).toContain('readback_unknown_tool_calls_total{tool=""} 51');
  await eventually(() => proxy.log().includes('"tool":"billing.refund"'));

  await proxy.kill("SIGTERM");
  const { stdout } = await readback(["audit", "export"], { cwd: proxy.dir });
  const entries = stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .filter(({ type }) => type?.startsWith("tool."));
  expect(entries).toHaveLength(22);
  expect(entries.slice(-2)).toMatchObject([
    { type: "tool.refused", data: { agent: "agent", name: "refund", tool: "billing.refund" } },
    { type: "tool.refusals_omitted", data: { agent: "agent", count: 31 } },
  ]);
  expect(stdout).not.toMatch(/an argument|x{300}/);
});
