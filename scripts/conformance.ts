// Runs every server scenario of the official MCP conformance suite against the built proxy. Exits 1 unless all pass.
// The suite needs Node 22: set READBACK_CONFORMANCE_NODE to such a `node` if this one is older.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { PROGRAM, ROOT, scratch } from "./local.js";

// Fetched when it is run, because as a dependency it would warn on every install under Node 20.
const SUITE = "@modelcontextprotocol/conformance@0.1.16";
const SCENARIOS = 32;
const SUITE_TIMEOUT_MS = 300_000;

const node = process.env.READBACK_CONFORMANCE_NODE ?? process.execPath;
if (Number.parseInt(execFileSync(node, ["-p", "process.versions.node"], { encoding: "utf8" })) < 22) {
  console.error("The conformance suite needs Node 22 or newer. Set READBACK_CONFORMANCE_NODE to the path of one.");
  process.exit(2);
}

const reads = `simple_text reconnection image_content audio_content embedded_resource multiple_content_types
  error_handling tool_with_logging tool_with_progress sampling elicitation elicitation_sep1034_defaults
  elicitation_sep1330_enums`
  .split(/\s+/)
  .map((name) => [`test_${name}`, { effect: "read" }] as const);

const upstream = { command: process.execPath, args: ["--import", "tsx", "scripts/conformance-upstream.ts"], cwd: ROOT };
const files = {
  "readback.yaml": {
    listen: "127.0.0.1:0",
    policies: ["policy.yaml"],
    upstreams: { suite: { ...upstream, adapter: "adapter.yaml", sampling: true } },
  },
  "adapter.yaml": { tools: Object.fromEntries(reads) },
  "policy.yaml": { allow: ["suite.*"], resources: ["suite.*"], prompts: ["suite.*"] },
};
const dir = scratch();
for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, name), JSON.stringify(content));

const proxy = spawn(process.execPath, [PROGRAM, "serve"], {
  cwd: dir,
  stdio: ["ignore", "inherit", "pipe"],
});
const exited = once(proxy, "exit");

async function address(): Promise<string> {
  for await (const line of createInterface(proxy.stderr)) {
    const url = /"url":"([^"]+)".*"msg":"ready/.exec(line)?.[1];
    if (url) return url;
    console.error(line);
  }
  throw new Error("The proxy did not start. Has it been built?");
}

try {
  const url = await address();
  proxy.stderr.resume();
  const { stdout, stderr } = spawnSync("npx", ["--yes", SUITE, "server", "--suite", "all", "--url", `${url}/mcp`], {
    cwd: dir,
    env: { ...process.env, PATH: dirname(resolve(node)) + delimiter + process.env.PATH },
    encoding: "utf8",
    timeout: SUITE_TIMEOUT_MS,
  });
  const verdicts = stdout.match(/^[✓✗] .*$/gm) ?? [];
  const passed = verdicts.filter((line) => line.startsWith("✓")).length;
  console.log(passed === SCENARIOS ? verdicts.join("\n") : stdout + stderr);
  console.log(`${passed} of ${SCENARIOS} scenarios passed through the proxy.`);
  if (passed !== SCENARIOS) process.exitCode = 1;
} finally {
  proxy.kill();
  await exited;
}
