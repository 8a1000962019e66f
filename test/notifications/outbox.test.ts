import { describe, expect, it } from "vitest";
import { systemClock } from "../../src/base/clock.js";
import { verifyWebhook, WebhookVerificationError } from "../../src/client/index.js";
import type { StoreLocation } from "../../src/config/settings.js";
import { claimDue, postpone } from "../../src/notifications/queue.js";
import { baseUrl } from "../../src/notifications/views.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { eventually } from "../support/program.js";
import { HOOK_SECRET, webhookReceiver } from "./receivers.js";
import { decided, manualClock, requested, rig, sqliteStore, webhookAt } from "./rig.js";

describe("two processes on one store", () => {
  async function shareTheWork(location: StoreLocation) {
    const { server, events } = await webhookReceiver();
    const process = () => rig([webhookAt(server.url)], location, { ...systemClock, advance: () => undefined });
    const both = [await process(), await process()];
    for (const { outbox } of both) outbox.start();
    const ids = Array.from({ length: 30 }, (_, at) => `a${at}`);
    await Promise.all(ids.map((id, at) => both[at % 2]!.announce(requested(id), decided(id))));
    await both[0]!.drained();
    const told = (id: string) => events.filter(({ data }) => data.id === id).map(({ type }) => type);
    expect(ids.map(told)).toEqual(ids.map(() => ["approval.requested", "approval.decided"]));
  }

  it("deliver each message once and in order, on SQLite", () => shareTheWork(sqliteStore()));

  it.skipIf(lacksPostgres())("deliver each message once and in order, on PostgreSQL", async () =>
    shareTheWork({ kind: "postgres", url: await freshDatabase() }),
  );

  it("take over a message whose lease has run out, and ignore its late owner", async () => {
    const { server, events } = await webhookReceiver();
    const { store, outbox, announce, clock, drained, failed } = await rig([webhookAt(server.url)]);
    await announce(requested("a"));
    const [stalled] = await store.write((tx) => claimDue(tx, "hook", 1, 15_000));
    server.fault = (response) => response.writeHead(503).end();
    outbox.start();
    await announce();
    expect(server.requests).toEqual([]);
    clock.advance(15_000);
    await failed(1);
    await store.write((tx) => postpone(tx, stalled!, 3_600_000));
    server.fault = undefined;
    clock.advance(1000);
    await drained();
    expect(events).toHaveLength(1);
  });

  it("lose nothing when one stops in the middle of a delivery", async () => {
    const { server, events } = await webhookReceiver();
    const [channels, location, clock] = [[webhookAt(server.url)], sqliteStore(), manualClock()];
    const [first, second] = [await rig(channels, location, clock), await rig(channels, location, clock)];
    server.fault = () => undefined;
    first.outbox.start();
    await first.announce(requested("a"));
    await eventually(() => server.requests.length);
    await first.stop();
    server.fault = undefined;
    clock.advance(1000);
    second.outbox.start();
    await second.drained();
    expect(events).toHaveLength(1);
    expect(server.requests[1]!.headers["webhook-id"]).toBe(server.requests[0]!.headers["webhook-id"]);
  });
});

describe("a webhook", () => {
  it("verifies under the old secret and the new one, and under no other", async () => {
    const { server } = await webhookReceiver();
    const [next, other] = ["n", "o"].map((fill) => `whsec_${Buffer.alloc(32, fill).toString("base64")}`);
    const { outbox, announce, drained } = await rig([webhookAt(server.url, { secrets: [next, HOOK_SECRET] })]);
    outbox.start();
    await announce(requested("a", { args: { note: "Zoë 🙂" } }));
    await drained();
    const { body, headers } = server.requests[0]!;
    expect(verifyWebhook(body, headers, HOOK_SECRET)).toEqual({
      type: "approval.requested",
      timestamp: expect.stringMatching(/^\d{4}-.*Z$/),
      data: {
        id: "a",
        status: "pending",
        summary: "Refund 80",
        agent: "bot",
        user: "bot",
        tool: "billing.refund",
        args: { note: "Zoë 🙂" },
        requirements: [{ rule: "irreversible", message: "It cannot be undone.", quorum: 1 }],
        previews: [{ record: 'billing.order("7")', change: "update", now: { refunded: 0 }, becomes: { refunded: 80 } }],
        votes: [],
        call: "call_1",
        run: "run_1",
        created_at: "1970-01-01T00:00:00.000Z",
        expires_at: "1970-01-02T00:00:00.000Z",
        url: "https://readback.example.com/approvals/a",
      },
    });
    expect(verifyWebhook(Buffer.from(body), new Headers(headers as Record<string, string>), next!).data.id).toBe("a");
    expect(() => verifyWebhook(body, headers, other!)).toThrow(WebhookVerificationError);
    expect(() => verifyWebhook(body.replace("80", "8"), headers, next!)).toThrow(WebhookVerificationError);
  });

  it("takes a secret that is not base64 as the key itself", async () => {
    const secret = "plain words, Zoë";
    const { server, events } = await webhookReceiver(`whsec_${Buffer.from(secret).toString("base64")}`);
    const { outbox, announce, drained } = await rig([webhookAt(server.url, { secrets: [secret] })]);
    outbox.start();
    await announce(requested("a"));
    await drained();
    expect(events).toEqual([verifyWebhook(server.requests[0]!.body, server.requests[0]!.headers, secret)]);
  });

  it("is not sent again to a receiver that is gone for good", async () => {
    const { server } = await webhookReceiver();
    server.fault = (response) => response.writeHead(410).end();
    const { outbox, announce, drained } = await rig([webhookAt(server.url)]);
    outbox.start();
    await announce(requested("a"));
    await drained();
    expect(server.requests).toHaveLength(1);
  });

  it.each([
    ["127.0.0.1", "http://127.0.0.1:1"],
    ["::1", "http://[::1]:1"],
    ["0.0.0.0", "http://localhost:1"],
  ])("links to a listener on %s when there is no public_url", (host, url) =>
    expect(baseUrl({ publicUrl: undefined, listen: { host, port: 1 } })).toBe(url),
  );
});
