import { execFile } from "node:child_process";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { beforeAll, beforeEach, describe, expect, it } from "vitest";
import { handleLateParcel } from "../../examples/agent-loop/handle-ticket.mjs";
import { connect } from "../../examples/connect.mjs";
import { transact } from "../../examples/helpdesk/database.mjs";
import { ReadbackClient } from "../../src/client/index.js";
import { IDENTITIES, KEYS, ROOT, serve } from "../support/program.js";
import { HELPDESK_CONFIG } from "./helpdesk.js";

const TICKET = { id: "17", customer: "CUS-7", message: "Where is it?" };

describe("the agent-loop example", () => {
  let proxy: Awaited<ReturnType<typeof serve>>;
  let readback: ReadbackClient;
  const database = () => join(proxy.dir, "helpdesk.db");

  beforeAll(async () => {
    proxy = await serve({
      ...HELPDESK_CONFIG,
      identities: { ...IDENTITIES, agent: undefined, "support-bot": IDENTITIES.agent },
    });
    readback = new ReadbackClient({ url: proxy.url, key: KEYS.workflow });
  });
  beforeEach(() => rmSync(database(), { force: true }));

  const holding =
    (id: string, afterwards = () => {}) =>
    async ({ url, token }: { url: string; token: string }) => {
      const tools = await connect(url, token);
      await tools.call("update_ticket", { id, status: "hold" });
      await tools.close();
      afterwards();
      return "Done!";
    };

  it("passes the agent's word on only when the records bear it out", async () => {
    const env = { ...process.env, WORKFLOW_KEY: KEYS.workflow };
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [join(ROOT, "examples/agent-loop/main.mjs"), proxy.url],
      { env },
    );
    expect(stdout).toMatch(
      /"solved". The run failed.[^]*reads: A colleague[^]*"hold". The run passed.\n.*reads: Done!/,
    );
  });

  it("keeps the agent off another customer's ticket", async () => {
    expect(await handleLateParcel(readback, TICKET, holding("18"))).toMatchObject({
      done: false,
      verdict: { changes: [] },
    });
    expect(transact((db) => db.prepare("select status from tickets where id = '18'").pluck().get(), database())).toBe(
      "open",
    );
  });

  it("does not say done when the write was undone from outside", async () => {
    const undo = () => void transact((db) => db.exec("update tickets set status = 'open'"), database());
    const { done, reply } = await handleLateParcel(readback, TICKET, holding("17", undo));
    expect({ done, reply }).toEqual({ done: false, reply: expect.stringContaining("colleague") });
  });

  it("finishes the run of an agent that throws", async () => {
    const { verdict } = await handleLateParcel(readback, TICKET, () => Promise.reject(new Error("out of tokens")));
    expect(verdict).toMatchObject({ passed: false, calls: 0 });
  });
});
