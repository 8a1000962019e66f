// Installs the package outside the checkout and uses it, on the Node that runs this. Arguments: pack, git, or both.
// `git` installs what is committed.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, scratch } from "../local.js";
import { probe } from "./probe.js";
import { probeRest, probeSql } from "./probe-upstreams.js";

const npm = (cwd: string, ...args: string[]): string =>
  execFileSync("npm", [...args, "--loglevel=error"], { cwd, encoding: "utf8" });

for (const way of process.argv.length > 2 ? process.argv.slice(2) : ["pack", "git"]) {
  const dir = scratch();
  const packed = (): string => npm(ROOT, "pack", "--pack-destination", dir).trim().split("\n").at(-1) ?? "";
  const source = way === "git" ? `git+file://${ROOT}` : join(dir, packed());
  writeFileSync(join(dir, "package.json"), JSON.stringify({ allowScripts: { "better-sqlite3": true } }));
  npm(dir, "install", "--no-audit", "--no-fund", source);
  execFileSync(process.execPath, ["--input-type=module", "-e", 'import { ReadbackClient } from "readback-mcp"'], {
    cwd: dir,
  });
  mkdirSync(join(dir, "work"));
  const program = join(dir, "node_modules/.bin/readback");
  await probe([program], { cwd: join(dir, "work") });
  await probeRest(program);
  const postgres = process.env.READBACK_TEST_POSTGRES;
  if (postgres) await probeSql(program, postgres);
  const sql = postgres ? "SQL too" : "SQL was skipped: set READBACK_TEST_POSTGRES";
  console.log(`${way} on Node ${process.versions.node}: the demo, MCP, REST and the console work; ${sql}`);
}
