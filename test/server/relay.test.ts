import { beforeAll, describe, expect, it } from "vitest";
import { overHttp, overStdio, receiptOf, type Sdk, SDKS, type TestClient, textOf } from "../support/clients.js";
import { eventually, KEYS } from "../support/program.js";
import { type Era, front, SSN, stdioFolder } from "./front.js";

const answers = {
  elicit: ({ message }: Record<string, unknown>) => ({
    action: "accept",
    content: { answer: `to ${message as string}` },
  }),
  sample: () => ({ role: "assistant", model: "m", content: { type: "text", text: "sampled" } }),
};

describe.each<Era>(["legacy", "modern"])("with a %s upstream", (era) => {
  let proxy: Awaited<ReturnType<typeof front>>;
  beforeAll(async () => void (proxy = await front(era)));

  const ways = SDKS.flatMap((sdk): [Sdk, string][] => [
    [sdk, "HTTP"],
    [sdk, "stdio"],
  ]);
  describe.each(ways)("an SDK %s client over %s", (sdk, transport) => {
    let agent: TestClient;
    const tag = `${sdk} ${transport}`;
    const journal = async (): Promise<Record<string, unknown>[]> => JSON.parse(textOf(await agent.call("journal")));
    const heard = (method: string) => agent.notifications.filter((notice) => notice.method === method);

    beforeAll(async () => {
      const options = { sdk, ...answers };
      agent = await (transport === "HTTP"
        ? overHttp(proxy, KEYS.agent, options)
        : overStdio(stdioFolder(era), [], options));
    });

    it("lists and calls what is allowed, and cannot tell a hidden tool from a missing one", async () => {
      expect((await agent.tools()).map(({ name }) => name)).toContain("echo");
      expect((await agent.tools()).map(({ name }) => name)).not.toContain("secret");
      expect(agent.client.getInstructions()).toBe("How to use a.");
      const result = await agent.call("echo", { n: 1 }, { meta: { "vendor/key": [1] } });
      expect(JSON.parse(textOf(result))).toMatchObject({ args: { n: 1 }, meta: { "vendor/key": [1] } });
      expect(receiptOf(result).outcome).toBe("ok");
      for (const name of ["secret", "absent", "Echo"]) {
        await expect(agent.call(name)).rejects.toMatchObject({
          code: -32602,
          message: expect.stringContaining(`Unknown tool: ${name}`),
        });
      }
    });

    it("gets progress and logs of its call, redacted and at its own level", async () => {
      if (sdk === "v1") await agent.client.setLoggingLevel("info");
      const meta = sdk === "v2" ? { "io.modelcontextprotocol/logLevel": "info" } : {};
      const progress: Record<string, unknown>[] = [];
      await agent.call("work", {}, { meta, onprogress: (step) => progress.push(step) });
      // A slow machine may hand the client the last steps together with the result.
      expect(progress.map((step) => step.progress)).toEqual([0, 1, 2].slice(0, progress.length));
      const logs = await eventually(() => heard("notifications/message").length > 0 && heard("notifications/message"));
      expect(logs).toMatchObject([{ params: { level: "error" } }]);
      expect(JSON.stringify([progress, logs])).not.toContain(SSN);
    });

    it("answers two questions in a row within one write", async () => {
      const result = await agent.call("ask_write", { tag });
      expect(textOf(result)).toContain("to First? to Second?");
      expect(receiptOf(result)).toMatchObject({ outcome: "unverified", attempts: 1 });
      expect(receiptOf(result).repeat_of).toBeUndefined();
    });

    it("is asked with no redacted value in the question", async () => {
      await agent.call("ask", { first: `Is it {"ssn": "${SSN}"}?` });
      expect((await journal()).findLast(({ first }) => first)?.first).toContain('{"ssn": "[redacted]"}');
    });

    it("answers questions from a resource and a prompt, and a request for sampling", async () => {
      const { contents } = await agent.client.readResource({ uri: "doc://public/asking.md" });
      expect(contents).toMatchObject([{ text: "to First? to Second?" }]);
      const { messages } = await agent.client.getPrompt({ name: "get_asking" });
      expect(messages).toMatchObject([{ content: { text: "to First? to Second?" } }]);
      expect(textOf(await agent.call("sample"))).toBe("sampled");
    });

    it("hears of a subscribed resource and of changed lists, and of no other resource", async () => {
      const uri = "doc://public/a.md";
      const lists = { toolsListChanged: true, promptsListChanged: true };
      if (sdk === "v1") await agent.client.subscribeResource({ uri });
      else await agent.client.listen({ ...lists, resourceSubscriptions: [uri, "doc://private/key.md"] });
      const announce = (method: string, params?: object) =>
        agent.call("announce", { method: `notifications/${method}`, params });

      // The older SDK opens its stream in the background, so the first updates may pass it by.
      await eventually(async () => {
        for (const changed of ["doc://private/key.md", "doc://public/person.md", uri])
          await announce("resources/updated", { uri: changed });
        return heard("notifications/resources/updated").length > 0;
      });
      expect(new Set(heard("notifications/resources/updated").map(({ params }) => params?.uri))).toEqual(
        new Set([uri]),
      );
      await announce("prompts/list_changed");
      await eventually(() => heard("notifications/prompts/list_changed").length > 0);
      if (transport === "stdio") {
        await announce("tools/list_changed");
        await eventually(() => heard("notifications/tools/list_changed").length > 0);
        expect((await agent.tools()).map(({ name }) => name)).toContain("added");
      }
    });

    if (era === "modern")
      it("gets a result that is a list in the form that its revision allows", async () => {
        await agent.tools();
        expect((await agent.call("list")).structuredContent).toEqual(sdk === "v1" ? { result: [1, 2] } : [1, 2]);
      });

    // Last of all, and over stdio only: after a cancellation an upstream that clients share cannot say whose a question is.
    if (transport === "stdio")
      it("cancels a slow read at the upstream", async () => {
        const controller = new AbortController();
        const waiting = agent.call("wait", { tag }, { signal: controller.signal }).catch(() => "cancelled");
        await eventually(async () => (await journal()).some((entry) => entry.waiting === tag));
        controller.abort();
        expect(await waiting).toBe("cancelled");
        await eventually(async () => (await journal()).some((entry) => entry.cancelled === tag));
      });
  });
});
