// Time from starting a stdio server to its answer to a first tool call, with and without Readback in front.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { PROGRAM, scratch } from "../scripts/local.js";
import { UPSTREAM, writeFiles } from "./files.js";
import { quantile } from "./load.js";
import { INITIALIZE } from "./session.js";
import { judge } from "./targets.js";

const ROUNDS = 11;
const MESSAGES = [
  { id: 1, method: "initialize", params: INITIALIZE },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/call", params: { name: "echo", arguments: { text: "first answer" } } },
];

async function firstAnswerMs(args: string[]): Promise<number> {
  const startMs = performance.now();
  const child = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "ignore"] });
  for (const message of MESSAGES) child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  for await (const line of createInterface({ input: child.stdout })) {
    if (!line.includes("first answer")) continue;
    const tookMs = performance.now() - startMs;
    child.stdin.end();
    await once(child, "exit");
    return tookMs;
  }
  throw new Error(`${args.join(" ")} ended without an answer`);
}

const [alone, guarded]: [number[], number[]] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  alone.push(await firstAnswerMs([UPSTREAM]));
  // A new folder each time, so that creating the store counts too.
  guarded.push(await firstAnswerMs([PROGRAM, "stdio", `--config=${writeFiles(scratch(), {})}`]));
}
const [aloneMs, guardedMs] = [quantile(alone, 0.5), quantile(guarded, 0.5)];
console.log(`upstream alone ${aloneMs.toFixed(0)} ms, through Readback ${guardedMs.toFixed(0)} ms`);
judge("ms added", guardedMs - aloneMs, { under: 700 });
