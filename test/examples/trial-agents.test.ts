import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { cleanUp, folder, readback, ROOT } from "../support/program.js";

async function trial(file: string, flags: string[], env: Record<string, string> = {}) {
  const out = folder();
  const args = ["trial", join(ROOT, "examples/trial", file), "--out", out, ...flags];
  const { code, stdout, stderr } = await readback(args, { env: { HELPDESK_DB: join(out, "helpdesk.db"), ...env } });
  expect(code, stderr).toBe(0);
  return { stdout, read: (name: string) => readFileSync(join(out, name), "utf8") };
}

/** The Messages API, with a model that tries to solve the ticket, and puts it on hold when it is told to. */
async function mockApi() {
  const requests: { key: unknown; body: any }[] = [];
  const server = createServer((request, response) => {
    void json(request).then((body) => {
      requests.push({ key: request.headers.authorization, body });
      const [last] = requests.at(-1)!.body.messages.at(-1).content;
      const status = last.type !== "tool_result" ? "solved" : /Set the ticket to "(\w+)"/.exec(last.content)?.[1];
      const block = status
        ? { type: "tool_use", id: `toolu_${requests.length}`, name: "update_ticket", input: { id: "17", status } }
        : { type: "text", text: "We are on it." };
      response.setHeader("content-type", "application/json");
      response.end(
        JSON.stringify({ role: "assistant", content: [block], usage: { input_tokens: 1000, output_tokens: 100 } }),
      );
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  cleanUp(() => server.close());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

describe("the example agents", () => {
  it("call the scripted agent's figures a demonstration in every report", async () => {
    const { stdout, read } = await trial("trial.yaml", ["--baseline", "--attempts", "1"]);
    for (const text of [stdout, read("report.html"), read("report.json"), read("junit.xml")]) {
      expect(text).toContain("a demonstration, not a measurement of any model");
    }
    const { attempts } = JSON.parse(read("report.json"));
    expect(attempts.map(({ ending }: { ending: string }) => ending)).toEqual(Array(6).fill("exited"));
    expect(stdout).toMatch(/Guard off +Guard on/);
  });

  it("give a model the proxy's tools and answers, and report its cost", async () => {
    const api = await mockApi();
    const env = {
      ANTHROPIC_BASE_URL: api.url,
      ANTHROPIC_API_KEY: "mock-key",
      // The SDK would send a token from the developer's own environment as well.
      ANTHROPIC_AUTH_TOKEN: "",
      INPUT_PRICE_USD: "3",
      OUTPUT_PRICE_USD: "15",
    };
    const { stdout } = await trial("model-trial.yaml", ["--json", "--attempts", "1"], env);
    // Three turns of 1,000 tokens in and 100 out.
    expect(JSON.parse(stdout)).toMatchObject({ pass_at_1: 1, cost_usd: expect.closeTo(0.0135, 6) });
    const [first, second] = api.requests;
    const tools = first?.body.tools.map(({ name }: { name: string }) => name);
    expect(first?.key).toBe("Bearer mock-key");
    expect(tools).toContain("update_ticket");
    expect(tools).not.toContain("delete_ticket");
    expect(second?.body.messages.at(-1).content).toMatchObject([{ tool_use_id: "toolu_1", is_error: true }]);
  });
});
