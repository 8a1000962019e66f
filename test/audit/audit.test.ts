import { createHash, generateKeyPairSync } from "node:crypto";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, it } from "vitest";
import { checkpoint } from "../../src/audit/checkpoint.js";
import { pruneLog } from "../../src/audit/retention.js";
import { signHead } from "../../src/audit/signing.js";
import { verifyLog } from "../../src/audit/verify.js";
import { systemClock } from "../../src/base/clock.js";
import { entryHash } from "../../src/store/audit-chain.js";
import { pruneRecords } from "../../src/store/prune.js";
import { listCalls } from "../../src/store/queries.js";
import { openStore } from "../../src/store/store.js";
import { onEachStore, person } from "../guard/rig.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { cleanUp, folder, readback, write } from "../support/program.js";

const newKey = () => generateKeyPairSync("ed25519").privateKey;
const KEY = newKey();
const PUBLIC = signHead({ seq: 0, at: 0, hash: "" }, KEY).public_key;

const places = {
  SQLite: async () => ({ kind: "sqlite", path: join(folder(), "store.db") }) as const,
  PostgreSQL: async () => ({ kind: "postgres", url: await freshDatabase() }) as const,
};

for (const [name, place] of Object.entries(places)) {
  describe.skipIf(name === "PostgreSQL" && lacksPostgres())(`the audit chain, on ${name}`, () => {
    /** Ten entries, signed at the fifth and the tenth. */
    async function log() {
      const store = await openStore(await place(), { clock: systemClock });
      cleanUp(() => store.close());
      const kept = [];
      for (let n = 1; n <= 10; n++) {
        await store.write(async (tx) => tx.audit("test", { n }));
        if (n % 5 === 0) kept.push((await checkpoint(store, KEY)).signed);
      }
      const run = async (...statements: string[]) => {
        for (const each of statements) await sql.raw(each).execute(store.db);
      };
      async function rehash(from: number, to: number) {
        const rows = await store.db.selectFrom("audit").selectAll().orderBy("seq").execute();
        for (let at = from - 1; at < to; at++) {
          const row = { ...rows[at], prev: rows[at - 1].hash };
          rows[at] = { ...row, hash: entryHash(row) };
          await store.db.updateTable("audit").set(rows[at]).where("seq", "=", row.seq).execute();
        }
        await store.db
          .updateTable("meta")
          .set({ audit_hash: rows.at(-1)!.hash })
          .execute();
      }
      return {
        store,
        kept,
        run,
        rehash,
        verify: (elsewhere = []) =>
          store.chainAudit().then(() => verifyLog(store.db, { keys: [PUBLIC], kept: elsewhere })),
      };
    }

    it.each([
      ["changed", 4, ["update audit set data = '{}' where seq = 4"]],
      ["changed", 4, ["update audit set at = at + 1 where seq = 4"]],
      ["changed", 4, ["update audit set prev = 'x' where seq = 4"]],
      ["removed", 4, ["delete from audit where seq = 4"]],
      ["removed", 1, ["delete from audit where seq < 3"]],
      [
        "reordered",
        3,
        [
          "update audit set seq = 99 where seq = 3",
          "update audit set seq = 3 where seq = 7",
          "update audit set seq = 7 where seq = 99",
        ],
      ],
      ["cut", 9, ["delete from audit where seq > 8"]],
      ["bad_checkpoint", 5, ["update checkpoints set hash = 'x' where seq = 5"]],
    ])("names what was %s at entry %i", async (kind, seq, statements) => {
      const { run, verify } = await log();
      expect(await verify()).toMatchObject({ ok: true, entries: 10, signed_through: 10 });
      await run(...statements);
      expect(await verify()).toMatchObject({ ok: false, breach: { kind, seq } });
    });

    it("sees through an entry that was hashed anew, and a whole tail that was", async () => {
      const { run, rehash, verify } = await log();
      await run("update audit set data = '{}' where seq = 7");
      await rehash(7, 7);
      expect((await verify()).breach).toMatchObject({ kind: "changed", seq: 7 });
      await rehash(7, 10);
      expect((await verify()).breach).toMatchObject({ kind: "changed", seq: 6 });
    });

    it("needs a checkpoint from elsewhere to see a tail that was cut with care", async () => {
      const { run, kept, verify } = await log();
      await run("delete from audit where seq > 8", "delete from checkpoints where seq > 8");
      await run("update meta set audit_seq = 8, audit_hash = (select hash from audit where seq = 8)");
      expect((await verify()).ok).toBe(true);
      expect((await verify(kept)).breach).toMatchObject({ kind: "cut", seq: 9 });
    });

    it("verifies after pruning, but not after pruning without the key", async () => {
      const { store, kept, verify } = await log();
      expect(await pruneLog(store, store.now() + 60_000, KEY)).toBe(10);
      await store.write(async (tx) => tx.audit("test", {}));
      expect(await verify(kept)).toMatchObject({ ok: true, first: 11, last: 12 });
      await pruneLog(store, store.now() + 60_000, undefined);
      expect((await verify()).breach).toMatchObject({ kind: "removed" });
      await checkpoint(store, newKey());
      expect((await verify()).breach).toMatchObject({ kind: "bad_checkpoint" });
    });

    it("keeps the entries of a commit whose other job failed, and drops that job's", async () => {
      const { store, verify } = await log();
      const job = (fails: boolean) =>
        store.write(async (tx) => {
          tx.audit("job", { fails });
          await tx.db
            .insertInto("locks")
            .values({ key: String(fails), call: "c" })
            .execute();
          if (fails) await tx.db.insertInto("locks").values({ key: "true", call: "c" }).execute();
        });
      expect((await Promise.allSettled([job(true), job(false)])).map(({ status }) => status)).toEqual([
        "rejected",
        "fulfilled",
      ]);
      expect(await store.db.selectFrom("locks").select("key").execute()).toEqual([{ key: "false" }]);
      expect(await verify()).toMatchObject({ ok: true, entries: 11 });
    });

    it("refuses a store from a later version", async () => {
      const location = await place();
      const store = await openStore(location, { clock: systemClock });
      await store.db.updateTable("meta").set({ version: 99 }).execute();
      await store.close();
      await expect(openStore(location, { clock: systemClock })).rejects.toThrow(/format 99.*Upgrade/);
    });
  });
}

onEachStore("the audit log of a proxy", (rig) => {
  async function busy() {
    const rigged = await rig({ config: { audit: { key_file: "audit.pem" } } });
    const { call, approve, desk, guard } = rigged;
    await call("get_ticket", { id: "17" });
    await approve((await call("delete_ticket", { id: "17" })).approval);
    await call("delete_ticket", { id: "17" });
    desk.fail("credit", "lose_request", "lose_request");
    await guard.resolve((await call("credit", { id: "A", amount: 1 })).incident!, person("first"), "not_applied");
    const unsettled = await call("credit", { id: "B", amount: 1 });
    return { ...rigged, unsettled, command: (...args: string[]) => readback(args, { cwd: rigged.dir }) };
  }

  it("has every call, decision, resolution and set of files, in lines that can be checked alone", async () => {
    const { command, dir, guard } = await busy();
    const lines = (await command("audit", "export")).stdout.trimEnd().split("\n");
    const types = lines.map((line) => JSON.parse(line).type);
    expect(types).toEqual(
      expect.arrayContaining([
        "files.loaded",
        "call.answered",
        "call.held",
        "approval.voted",
        "call.journaled",
        "incident.resolved",
      ]),
    );
    for (const line of lines) {
      const { prev, seq, time, type, hash, data } = JSON.parse(line);
      expect(
        createHash("sha256")
          .update([prev, seq, Date.parse(time), type, JSON.stringify(data)].join("\n"))
          .digest("hex"),
      ).toBe(hash);
    }
    write(dir, { "kept.json": (await command("audit", "checkpoint")).stdout });
    expect(await command("audit", "verify", "--checkpoint", "kept.json")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Signed through"),
    });
    await guard.store.db.deleteFrom("audit").where("seq", "=", 3).execute();
    expect(await command("audit", "verify")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("Entry 3 was removed"),
    });
  });

  it("is copied whole into the other kind of store, and never over one in use", async () => {
    const { command, dir, guard } = await busy();
    const target = guard.store.kind === "sqlite" && !lacksPostgres() ? await freshDatabase() : join(dir, "backup.db");
    expect((await command("store", "copy", target)).code).toBe(0);
    write(dir, { "copy.yaml": { store: target, upstreams: { desk: { command: "none" } }, policies: ["policy.yaml"] } });
    expect((await command("audit", "export", "--config", "copy.yaml")).stdout).toBe(
      (await command("audit", "export")).stdout,
    );
    expect((await command("audit", "verify", "--config", "copy.yaml", "--public-key", "audit.pem")).code).toBe(0);
    expect((await command("incidents", "--config", "copy.yaml")).stdout).toContain("desk.credit");
    expect(await command("store", "copy", target)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("not empty"),
    });
  });

  it("outlives old calls, but an unsettled write and an open run are kept", async () => {
    const { guard, run, unsettled } = await busy();
    const done = await run();
    const read = await done.call("get_ticket", { id: "18" });
    await done.finish();
    expect(await pruneRecords(guard.store, guard.store.now() + 60_000)).toBe(1);
    const ids = (await listCalls(guard.store.db)).items.map(({ id }) => id);
    expect([ids.includes(unsettled.id), ids.includes(read.id)]).toEqual([true, false]);
  });
});
