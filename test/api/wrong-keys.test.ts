import { describe, expect, it } from "vitest";
import { silentLog } from "../../src/base/log.js";
import { HttpRefusal } from "../../src/server/http-refusal.js";
import { WrongKeys } from "../../src/server/wrong-keys.js";
import { visitor } from "../console/visitor.js";
import { manualClock } from "../notifications/rig.js";
import { overHttp } from "../support/clients.js";
import { eventually, KEYS } from "../support/program.js";
import { serveHelpdesk } from "./helpdesk.js";
import { issuer } from "./issuer.js";

describe("wrong keys", () => {
  it("are logged, counted and throttled on every endpoint, while right keys from that address work", async () => {
    const idp = await issuer();
    const proxy = await serveHelpdesk({ jwt: idp.jwt });
    const { send } = visitor(proxy.url);
    const bearing = (path: string, key: string) => send(path, undefined, { authorization: `Bearer ${key}` });
    const round = async () => {
      const answers = [
        await bearing("/mcp", "mistyped-key"),
        await bearing("/mcp", "rbr_mistyped-key"),
        await bearing("/v1/calls", "mistyped-key"),
        await send("/sign-in", { key: "mistyped-key" }),
        await send("/slack/interactions", {}),
      ];
      return answers.map(({ status, headers }) => [status, headers.has("retry-after")].join());
    };
    for (let n = 0; n < 4; n++) expect(await round()).toEqual(Array(5).fill("401,false"));
    expect(await round()).toEqual(Array(5).fill("429,true"));

    expect((await bearing("/v1/calls", KEYS.first)).status).toBe(200);
    expect((await send("/sign-in", { key: KEYS.second })).status).toBe(303);
    expect((await (await overHttp(proxy)).client.listTools()).tools).not.toEqual([]);
    // An OAuth client needs these two to sign in and to refresh.
    expect((await send("/mcp")).status).toBe(401);
    expect((await bearing("/mcp", idp.bad["an expired token"])).status).toBe(401);

    const { text } = await send("/metrics");
    expect(text).toContain('readback_auth_failures_total{endpoint="mcp"} 11');
    expect(text).toContain('readback_auth_failures_total{endpoint="console"} 5');
    await eventually(() => proxy.log().includes("The token has expired."));
    expect(proxy.log().match(/wrong key/g)).toHaveLength(21);
    expect(proxy.log()).not.toContain("mistyped-key");
  });

  it("fill no log, from however many addresses, and are forgotten after a minute", async () => {
    const clock = manualClock();
    let lines = 0;
    const wrongKeys = new WrongKeys(clock, { ...silentLog, warn: () => lines++ }, () => undefined);
    const from = (address: string) => wrongKeys.record({ endpoint: "api", address }, new HttpRefusal(401, "No."));
    for (let n = 0; n < 20; n++) await from("first");
    for (let n = 0; n < 1000; n++) await from(`address ${n}`);
    expect(lines).toBe(200);
    clock.advance(60_000);
    await from("first");
    expect(lines).toBe(201);
  });
});
