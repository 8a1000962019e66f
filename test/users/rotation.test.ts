import { describe, expect, it } from "vitest";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { eventually, KEYS } from "../support/program.js";
import { keyOf, project, proxy, SECRET_KEY as OLD } from "./rig.js";
import { byName, startWiki } from "./wiki.js";

const NEW = "the-second-secret-key-0123456789abcdef";
const PAYMENT = { id: "1", card: "4111111111111111" };

async function paidAndHeld(store: string) {
  const [wiki, dir] = [await startWiki(byName), project()];
  const under = (secret_key: unknown) => proxy({ url: wiki.url, user_auth: { token: {} } }, { store, secret_key }, dir);
  const first = await under(OLD);
  await first.api(keyOf("ada")).connect("wiki", "token-of-ada");
  const ada = await first.client(keyOf("ada"));
  const [paid, held] = [await ada.call("pay", PAYMENT), await ada.call("erase", PAYMENT)];
  await first.stop();
  return { wiki, under, paid, held };
}

describe("rotating secret_key", () => {
  for (const kind of ["SQLite", "PostgreSQL"]) {
    it.skipIf(kind === "PostgreSQL" && lacksPostgres())(`keeps connections, repeats and holds on ${kind}`, async () => {
      const { wiki, under, paid, held } = await paidAndHeld(
        kind === "SQLite" ? "./readback.db" : await freshDatabase(),
      );
      for (const keys of [[NEW, OLD], NEW]) {
        const { client, api, stop, log } = await under(keys);
        const ada = await client(keyOf("ada"));
        expect((await ada.call("pay", PAYMENT)).repeat_of).toBe(paid.id);
        expect((await ada.call("erase", PAYMENT)).approval).toBe(held.approval);
        expect(log()).not.toContain("another secret_key");
        if (keys === NEW) {
          await api(KEYS.first).decide(held.approval!, "approve");
          await eventually(async () => (await api(KEYS.first).getCall(held.id)).answered_at);
        }
        await stop();
      }
      expect([wiki.sent("pay").length, wiki.sent("erase").length]).toEqual([1, 1]);
    });
  }

  it("does not pay twice even if the old key is left out", async () => {
    const { wiki, under } = await paidAndHeld("./readback.db");
    const { client, api, log } = await under(NEW);
    expect(log()).toContain("secret_key: [new, old]");
    const ada = await client(keyOf("ada"));
    expect((await ada.call("whoami")).link).toBeDefined();
    await api(keyOf("ada")).connect("wiki", "token-of-ada");
    expect((await ada.call("pay", PAYMENT)).outcome).toBe("denied");
    expect((await ada.call("pay", { ...PAYMENT, id: "2" })).outcome).toBe("unverified");
    expect(wiki.sent("pay")).toHaveLength(2);
  });
});
