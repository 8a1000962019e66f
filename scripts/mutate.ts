// Takes each safeguard out of a scratch copy of the source, and expects the simulator to find a violation.
//   npx tsx scripts/mutate.ts [part of a safeguard's name] [most calls for each]
import { spawnSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SAFEGUARDS } from "../test/simulator/safeguards.js";
import { TASK_SAFEGUARDS } from "../test/simulator/tasks/safeguards.js";
import { ROOT, scratch } from "./local.js";

const MAX_CALLS = process.argv[3] ?? "100000";

const SCRIPTS = { "scripts/simulate.ts": SAFEGUARDS, "scripts/simulate-tasks.ts": TASK_SAFEGUARDS };
const chosen = Object.entries(SCRIPTS)
  .flatMap(([script, safeguards]) =>
    safeguards.map((safeguard: (typeof SAFEGUARDS)[number]) => ({ script, safeguard })),
  )
  .filter(({ safeguard: [name] }) => name.includes(process.argv[2] ?? ""));
const dir = scratch();
let caught = 0;
for (const path of ["src", "test/simulator", "scripts", "package.json", "tsconfig.json"]) {
  cpSync(join(ROOT, path), join(dir, path), { recursive: true });
}
symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
for (const { script, safeguard } of chosen) {
  const [name, file, text, without, twist] = safeguard;
  const path = join(dir, "src", file);
  const source = readFileSync(path, "utf8");
  if (source.split(text).length !== 2) {
    console.log(`OUT OF DATE  ${name}: src/${file} does not hold exactly one ${JSON.stringify(text)}`);
    continue;
  }
  writeFileSync(path, source.split(text).join(without));
  const args = ["--import", "tsx", script, "--first", "--calls", MAX_CALLS];
  if (twist) args.push("--twist", twist);
  const { stdout, stderr } = spawnSync(process.execPath, args, { cwd: dir, encoding: "utf8" });
  writeFileSync(path, source);
  const [violation] = /^seed \d+: .*/m.exec(stdout) ?? [];
  console.log(violation ? `caught  ${name}\n        ${violation}` : `MISSED  ${name}\n${stderr}`);
  if (violation) caught++;
}
console.log(`${caught} of ${chosen.length} caught`);
process.exitCode = caught === chosen.length && caught > 0 ? 0 : 1;
