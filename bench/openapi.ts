// What GitHub's OpenAPI file adds to the start of `readback stdio`, in time and in memory. Linux only.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { PROGRAM, scratch } from "../scripts/local.js";
import { quantile } from "./load.js";
import { INITIALIZE } from "./session.js";
import { judge } from "./targets.js";

const PACKAGE = "@octokit/openapi@24.0.0";
const IN_PACKAGE = "package/generated/api.github.com.json";
const ROUNDS = Number(process.env.ROUNDS ?? 5);
/** No request is sent. */
const BASE_URL = "http://127.0.0.1:9";
const MESSAGES = [
  { id: 1, method: "initialize", params: INITIALIZE },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
];

function download(): string {
  const cwd = scratch();
  const packed = execFileSync("npm", ["pack", "--silent", PACKAGE], { cwd, encoding: "utf8" }).trim();
  execFileSync("tar", ["-xzf", packed, IN_PACKAGE], { cwd });
  return join(cwd, IN_PACKAGE);
}

function drafted(file: string, ...flags: string[]): string {
  const cwd = scratch();
  execFileSync(process.execPath, [PROGRAM, "init", "--openapi", file, "--url", BASE_URL, ...flags], { cwd });
  return cwd;
}

/** In a new process, as the proxy's own is. */
function parseMs(file: string): number {
  const script = `const text = require("fs").readFileSync(process.argv[1], "utf8"), start = performance.now();
    JSON.parse(text); console.log(String(performance.now() - start));`;
  return Number(execFileSync(process.execPath, ["-e", script, file], { encoding: "utf8" }));
}

async function start(cwd: string): Promise<{ ms: number; mb: number }> {
  const startMs = performance.now();
  const child = spawn(process.execPath, [PROGRAM, "stdio"], { cwd, stdio: ["pipe", "pipe", "ignore"] });
  for (const message of MESSAGES) child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.includes('"inputSchema"')) continue;
    const ms = performance.now() - startMs;
    const [, peakKb] = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8")) ?? [];
    child.stdin.end();
    await once(child, "exit");
    return { ms, mb: Number(peakKb) / 1024 };
  }
  throw new Error(`readback stdio in ${cwd} ended without listing its tools`);
}

const github = process.argv[2] ? resolve(process.argv[2]) : download();
const tiny = join(scratch(), "tiny.json");
writeFileSync(tiny, JSON.stringify({ openapi: "3.0.3", paths: { "/status": { get: {} } } }));
const projects = [drafted(tiny), drafted(github, "--only", "issues"), drafted(github)];

const parses: number[] = [];
const starts = projects.map((): { ms: number; mb: number }[] => []);
for (let round = 0; round < ROUNDS; round++) {
  parses.push(parseMs(github));
  for (const [index, project] of projects.entries()) starts[index]?.push(await start(project));
}
const median = (index: number, key: "ms" | "mb"): number =>
  quantile(starts[index]?.map((each) => each[key]) ?? [], 0.5);
const parse = quantile(parses, 0.5);
console.log(
  `JSON.parse ${parse.toFixed(0)} ms; with one operation ${median(0, "ms").toFixed(0)} ms, ${median(0, "mb").toFixed(0)} MB`,
);
for (const [index, what] of [
  [1, "--only issues"],
  [2, "the whole draft"],
] as const) {
  judge(`${what}: time added, in JSON.parses`, (median(index, "ms") - median(0, "ms")) / parse, { under: 8 });
  judge(`${what}: MB added at the peak`, median(index, "mb") - median(0, "mb"), { under: 150 });
}
