import { join } from "node:path";
import { afterEach, describe } from "vitest";
import { silentLog } from "../../src/base/log.js";
import { loadRulebook, loadSettings } from "../../src/config/load.js";
import { openGuard } from "../../src/guard/create.js";
import type { CallRequest } from "../../src/guard/request.js";
import { listIncidents, getApproval, getCall } from "../../src/store/queries.js";
import { receiptOf, type Result, textOf } from "../support/clients.js";
import { lacksPostgres } from "../support/needs.js";
import { freshDatabase } from "../support/postgres.js";
import { folder, IDENTITIES, write } from "../support/program.js";
import { ADAPTER, startBackend } from "./backend.js";

export const person = (id: keyof typeof IDENTITIES) => ({ id, roles: IDENTITIES[id].roles });

type Options = { policy?: object; config?: object; adapter?: string; accounts?: object; files?: object };

const running: { stop(): Promise<void> }[] = [];
afterEach(() => Promise.all(running.splice(0).map((guard) => guard.stop())));

/** One suite, run against both stores. */
export function onEachStore(name: string, suite: (rig: (options?: Options) => ReturnType<typeof start>) => void) {
  describe(`${name}, on SQLite`, () => suite((options) => start("./readback.db", options)));
  describe.skipIf(lacksPostgres())(`${name}, on PostgreSQL`, () =>
    suite(async (options) => start(await freshDatabase(), options)),
  );
}

export async function start(store: string, { policy, config, adapter = ADAPTER, accounts, files }: Options = {}) {
  const desk = await startBackend();
  Object.assign(desk.accounts, accounts);
  const dir = folder({
    "readback.yaml": {
      store,
      identities: IDENTITIES,
      approvals: { wait: "0s" },
      upstreams: { desk: { url: desk.url, adapter: "./desk.yaml" } },
      policies: ["policy.yaml"],
      ...config,
    },
    "desk.yaml": adapter,
    "policy.yaml": { allow: ["desk.*"], ...policy },
    ...files,
  });
  const settings = loadSettings(join(dir, "readback.yaml"));

  /** Each is what another process on the same store would be. */
  async function replica() {
    const guard = await openGuard(settings, loadRulebook(settings), { log: silentLog });
    running.push(guard);
    await guard.start();
    async function call(name: string, args: object, more: Partial<CallRequest> = {}) {
      const result = (await guard.call({
        caller: { agent: person("agent") },
        name,
        args: args as never,
        ...more,
      })) as Result;
      return { ...receiptOf(result), text: textOf(result), result };
    }
    return { guard, call };
  }

  const { guard, call } = await replica();
  return {
    desk,
    dir,
    guard,
    call,
    replica,
    stored: async (id: string) => (await getCall(guard.store.db, id))!,
    approval: async (id?: string) => (await getApproval(guard.store.db, id!))!,
    incidents: async (status = "open") => (await listIncidents(guard.store.db, { status })).items,
    approve: (id?: string, by: "first" | "second" = "first") => guard.decide(id!, person(by), "approve"),
    async change(files: Record<string, unknown>) {
      write(dir, files);
      await guard.reload(loadRulebook(settings));
    },
    async run(terms: object = {}) {
      const { id, token } = await guard.openRun({ agent: "agent", ...terms }, person("workflow"));
      const caller = (await guard.callerForToken(token))!;
      return {
        id,
        token,
        call: (name: string, args: object) => call(name, args, { caller }),
        finish: () => guard.finishRun(id),
      };
    },
  };
}
