import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { HELPDESK_CONFIG } from "../examples/helpdesk.js";
import { folder, IDENTITIES, ROOT } from "../support/program.js";

const ON_HOLD = { agent: "agent", end_state: [{ require: 'desk.ticket("17").status == "hold"' }] };

const AGENT = `
import { connect } from ${JSON.stringify(join(ROOT, "examples/connect.mjs"))};
const proxy = await connect();
for (const [tool, args] of JSON.parse(process.argv[2])) console.log(JSON.stringify(await proxy.call(tool, args)));
await proxy.close();
`;

export const agentThatCalls = (...calls: [string, object][]) => `node agent.mjs '${JSON.stringify(calls)}'`;

export const task = (id: string, command: string, run: object = ON_HOLD) => ({
  id,
  reset: "rm -f helpdesk.db",
  command,
  run,
});

/** A folder with `trial` as its trial.yaml, over a help desk of its own. */
export function trialFolder(trial: object | string) {
  const config = { ...HELPDESK_CONFIG, identities: IDENTITIES };
  return folder({ "trial.yaml": trial, "readback.yaml": config, "agent.mjs": AGENT });
}

/** A process that is dead but not yet reaped does not count. */
export function isRunning(pidFile: string) {
  const pid = existsSync(pidFile) ? readFileSync(pidFile, "utf8").trim() : "";
  return pid !== "" && /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", pid], { encoding: "utf8" }).stdout);
}
