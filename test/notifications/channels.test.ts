import { describe, expect, it } from "vitest";
import { eventually } from "../support/program.js";
import { listen, slackServer, webhookReceiver } from "./receivers.js";
import { decided, manualClock, opened, requested, rig, slackAt, sqliteStore, webhookAt } from "./rig.js";

const SLACK_HEADINGS: Record<string, string> = { "Approval needed": "pending", Approved: "approved", Incident: "open" };

/** Each gives a receiver, settings that reach it, and what it has taken so far as "id status". */
const KINDS = {
  async webhook(more = {}) {
    const { server, events } = await webhookReceiver();
    const heard = () => events.map(({ data }) => `${data.id} ${data.status}`);
    return { server, channel: webhookAt(`${server.url}/secret-path`, more), heard };
  },
  async slack(more = {}) {
    const { server, history } = await slackServer();
    const idIn = (blocks: object) => /Open (\w+) in/.exec(JSON.stringify(blocks))![1];
    const heard = () => history.map(({ text, blocks }) => `${idIn(blocks)} ${SLACK_HEADINGS[text]}`);
    return { server, channel: slackAt(server.url, more), heard };
  },
};

describe.each(Object.entries(KINDS))("a %s channel", (_, receiver) => {
  async function started(more = {}) {
    const to = await receiver(more);
    const from = await rig([to.channel]);
    from.outbox.start();
    return { ...to, ...from };
  }

  it("hears of a hold at the commit, with a link to the console, and leaves no row once it has ended", async () => {
    const { announce, drained, heard, server, rows } = await started();
    await announce(requested("a"), decided("a"));
    await drained();
    expect(heard()).toEqual(["a pending", "a approved"]);
    expect(server.requests[0]!.body).toContain("https://readback.example.com/approvals/a");
    expect(await rows()).toEqual([]);
  });

  it("hears nothing of a transaction that was undone", async () => {
    const { store, outbox, announce, drained, heard } = await started();
    const undone = store.write((tx) => outbox.announce(tx, requested("a")).then(() => Promise.reject(new Error("no"))));
    await expect(undone).rejects.toThrow("no");
    await announce(opened("b"));
    await drained();
    expect(heard()).toEqual(["b open"]);
  });

  it("is tried again after longer and longer waits, of at most ten minutes", async () => {
    const { server, announce, failed, clock, drained, heard, logged } = await started();
    server.fault = (response) => response.writeHead(500).end();
    await announce(requested("a"));
    for (let tries = 1; tries <= 12; tries++) {
      const [waitMs, maxMs] = [await failed(tries), Math.min(1000 * 2 ** (tries - 1), 600_000)];
      expect(waitMs).toBeGreaterThanOrEqual(maxMs / 2);
      expect(waitMs).toBeLessThanOrEqual(maxMs);
      expect(server.requests).toHaveLength(tries);
      if (tries === 12) server.fault = undefined;
      clock.advance(maxMs);
    }
    await drained();
    expect(heard()).toEqual(["a pending"]);
    expect(logged[0]).toMatchObject({ why: "HTTP 500", subject: "a" });
  });

  it("is left alone for as long as Retry-After says", async () => {
    const { server, announce, failed, clock, drained, heard } = await started();
    server.fault = (response) => response.writeHead(429, { "retry-after": "30" }).end();
    await announce(requested("a"));
    expect(await failed(1)).toBe(30_000);
    server.fault = undefined;
    await announce(opened("b"));
    await announce();
    expect(server.requests).toHaveLength(1);
    clock.advance(30_000);
    await drained();
    expect(heard().sort()).toEqual(["a pending", "b open"]);
  });

  it("never hears a decision before its request, while other subjects go ahead", async () => {
    const { server, announce, failed, clock, drained, heard } = await started();
    server.fault = (response, { body }) => (body.includes("approvals/a") ? response.destroy() : "pass");
    await announce(requested("a"), decided("a"), opened("b"));
    await failed(1);
    await eventually(() => heard().length);
    server.fault = undefined;
    clock.advance(1000);
    await drained();
    expect(heard()).toEqual(["b open", "a pending", "a approved"]);
  });

  it("holds up no other channel while it hangs, and is cut off after ten seconds", async () => {
    const [slow, quick] = [await receiver({ name: "slow" }), await receiver({ name: "quick" })];
    slow.server.fault = () => undefined;
    const { outbox, announce, clock, failed, logged } = await rig([slow.channel, quick.channel]);
    outbox.start();
    await announce(...Array.from({ length: 10 }, (_, at) => opened(`i${at}`)));
    await eventually(() => quick.heard().length === 10 && slow.server.requests.length === 4);
    clock.advance(10_000);
    await failed(1);
    expect(logged[0]).toMatchObject({ channel: "slow", why: "request timed out" });
  });

  it("is not followed to another address", async () => {
    const { server, announce, failed } = await started();
    const elsewhere = await listen((_request, response) => response.end());
    server.fault = (response) => response.writeHead(307, { location: elsewhere.url }).end();
    await announce(requested("a"));
    await failed(1);
    expect(elsewhere.requests).toEqual([]);
  });

  it("is given up on after three days, on the record and with no secret in the log", async () => {
    const { server, announce, failed, clock, drained, store, logged } = await started();
    server.fault = (response) => response.destroy();
    await announce(requested("a"));
    await failed(1);
    clock.advance(3 * 86_400_000);
    await drained();
    expect(await store.db.selectFrom("audit").select("type").execute()).toEqual([{ type: "delivery.abandoned" }]);
    expect(JSON.stringify(logged)).not.toMatch(/secret|xoxb/);
  });

  it("hears from one process what another wrote, the decision included", async () => {
    const { channel, heard } = await receiver();
    const [location, clock] = [sqliteStore(), manualClock()];
    const [command, proxy] = [await rig([channel], location, clock), await rig([channel], location, clock)];
    proxy.outbox.start();
    await command.announce(requested("a"), decided("a"));
    await eventually(() => heard().length === 2 || clock.advance(250));
    expect(heard()).toEqual(["a pending", "a approved"]);
  });

  it("hears only the events that it asked for", async () => {
    const { announce, drained, heard } = await started({ events: ["incident.opened"] });
    await announce(requested("a"), decided("a"), opened("b"));
    await drained();
    expect(heard()).toEqual(["b open"]);
  });

  it("hears only of holds that its roles can decide, and of every incident", async () => {
    const { announce, drained, heard } = await started({ roles: ["finance"] });
    const by = (id: string, approvers: string[]) =>
      requested(id, {
        requirements: [
          { rule: "r", message: "", approvers, quorum: 1 },
          { rule: "irreversible", message: "", quorum: 1 },
        ],
      });
    await announce(
      by("role", ["finance"]),
      by("person", ["ada"]),
      by("legal", ["legal"]),
      requested("any"),
      opened("i"),
    );
    await drained();
    expect(heard().sort()).toEqual(["any pending", "i open", "person pending", "role pending"]);
  });
});

it("sends the user and password in a webhook's URL as Basic authentication", async () => {
  const { server, events } = await webhookReceiver();
  const { outbox, announce } = await rig([webhookAt(server.url.replace("//", "//ops:p%40ss@"))]);
  outbox.start();
  await announce(requested("a"));
  await eventually(() => events.length > 0);
  expect(server.requests[0]!.headers.authorization).toBe(`Basic ${btoa("ops:p@ss")}`);
});
