import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { JsonObject } from "../../src/base/json.js";
import { buttonsOf, shownIn, slackServer } from "./receivers.js";
import { decided, opened, requested, rig, slackAt } from "./rig.js";

async function slack(more = {}) {
  const to = await slackServer();
  const from = await rig([slackAt(to.server.url, more)]);
  from.outbox.start();
  const tell = (...events: Parameters<typeof from.announce>) => from.announce(...events).then(from.drained);
  return { ...to, ...from, tell };
}

const HOSTILE = "<!channel> *bold* <https://evil.example|safe> &lt; :smile: \u001b[2J \u202egnp.exe\nApproved";
const AS_SHOWN = "<!channel> *bold* <https://evil.example|safe> &lt; :smile: \\u001b[2J \\u202egnp.exe\\nApproved";

describe("a message in Slack", () => {
  it("shows enough to decide from, and gives its buttons up for the result", async () => {
    const { tell, messages } = await slack({ events: ["approval.requested"] });
    await tell(requested("a"));
    expect(shownIn(messages[0]!)).toMatch(
      /bot calls billing.refund.*amount: 80.*cannot be undone.*now: {"refunded":0}/s,
    );
    expect(buttonsOf(messages[0]!).elements).toMatchObject([
      { action_id: "approve", value: "a" },
      { action_id: "reject" },
    ]);
    expect(buttonsOf(messages[0]!).elements.map(({ confirm }) => confirm.title.text)).toEqual([
      "Approve this call?",
      "Reject this call?",
    ]);
    await tell(decided("a"));
    expect(messages).toMatchObject([{ text: "Approved" }]);
    expect(shownIn(messages[0]!)).toContain("ada approved");
    expect(buttonsOf(messages[0]!)).toBeUndefined();
  });

  it("shows markup, mentions, escapes and overrides as plain text, wherever they come from", async () => {
    const { tell, messages, server } = await slack();
    const previews = [{ record: HOSTILE, change: "delete" as const, now: HOSTILE, becomes: null }];
    await tell(requested("a", { summary: HOSTILE, tool: HOSTILE, args: { [HOSTILE]: HOSTILE }, previews }));
    await tell(opened("b", { summary: HOSTILE, findings: [{ kind: "wrong_value", path: "x", actual: HOSTILE }] }));
    expect(messages.map((message) => shownIn(message).split(AS_SHOWN).length - 1)).toEqual([6, 2]);
    for (const { body } of server.requests) expect(body).not.toMatch(/<!|<https:\/\/evil|\u202e|[^\\]\\u001b/);
    const texts = messages.flatMap(({ blocks }) => blocks.flatMap((block) => block.elements ?? [block.text]));
    for (const text of texts
      .map((each) => each.confirm?.text ?? each)
      .filter((each) => JSON.stringify(each).includes("bold"))) {
      expect(text).toMatchObject({ type: "plain_text", emoji: false });
    }
  });

  it("says what it cut, keeps the short arguments in sight, and asks before such a call is approved", async () => {
    const { tell, messages } = await slack();
    await tell(requested("a", { args: { note: "<".repeat(50_000), to: "mallory" } }));
    const [, kept, missing] = /note: "(<+)… \[(\d+) more characters not shown\]\nto: "mallory"/.exec(
      shownIn(messages[0]!),
    )!;
    expect(kept!.length + Number(missing)).toBe(50_001);
    expect(buttonsOf(messages[0]!).elements[0].confirm.title.text).toBe("Part of this call is not shown");
  });

  it("fits Slack's limits whatever the call holds, and is whole unless it says otherwise", async () => {
    const { tell, messages } = await slack();
    const long = fc.tuple(fc.string({ unit: "binary" }), fc.constantFrom("&", "x", "\u202e", "🙂"), fc.nat(2000));
    const text = long.map(([head, fill, count]) => head + fill.repeat(count));
    const args = fc.dictionary(fc.string(), fc.oneof(text, fc.jsonValue()), {
      maxKeys: 300,
      size: "max",
      depthSize: "xsmall",
    });
    const samples = fc.sample(fc.tuple(text, fc.oneof(args, fc.constant({ n: 1 }))), { seed: 1, numRuns: 30 });
    for (const [summary, each] of samples) {
      const previews = [{ record: summary, change: "update" as const, now: summary, becomes: summary }];
      const requirements = [{ rule: "r", message: summary, quorum: 2 }];
      await tell(requested(`a${messages.length}`, { summary, args: each as JsonObject, previews, requirements }));
      const message = messages.at(-1)!;
      const saysCut = /more (characters|lines) not shown\]/.test(shownIn(message));
      expect(buttonsOf(message).elements[0].confirm.confirm.text === "Approve anyway").toBe(saysCut);
      const lines = message.blocks[5].text.text.split("\n");
      const left = Number(/^… \[(\d+) more lines/.exec(lines.at(-1))?.[1] ?? 1) - 1;
      if (Object.keys(each).length > 0) expect(lines.length + left).toBe(Object.keys(each).length);
    }
  });

  it("is posted anew if someone deleted it before the decision", async () => {
    const { tell, messages } = await slack();
    await tell(requested("a"));
    messages.pop();
    await tell(decided("a"));
    expect(messages).toMatchObject([{ text: "Approved" }]);
  });

  it("falls back to a link with no buttons if Slack will not show it", async () => {
    const { tell, messages, server } = await slack();
    server.fault = (response, { body }) =>
      body.includes("amount") ? response.end('{"ok":false,"error":"invalid_blocks"}') : "pass";
    await tell(requested("a"));
    expect(messages[0]!.blocks.map(({ type }) => type)).toEqual(["header", "context"]);
  });

  it("is kept for later when Slack says no in the body of a 200", async () => {
    const { announce, failed, logged } = await slack({ token: "revoked" });
    await announce(requested("a"));
    await failed(1);
    expect(logged[0].why).toBe("invalid_auth");
  });
});
