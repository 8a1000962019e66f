// Runs the official MCP conformance suite against the built proxy, as a server of both eras and as a client.
// Exits 1 unless every scenario passes but those that the proxy refuses by design.
// The suite needs Node 22: set READBACK_CONFORMANCE_NODE to such a `node` if this one is older.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { PROGRAM, ROOT, scratch } from "./local.js";

// Fetched when it is run, because as a dependency it would warn on every install under Node 20.
const SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12";
const SERVER_SCENARIOS = { "2025-11-25": 30, "2026-07-28": 37 };
/** Both need roots, which are never relayed: a server takes them as its sandbox. */
const REFUSED = ["input-required-result-basic-list-roots", "input-required-result-multiple-input-requests"];
const CLIENT_SCENARIOS = `initialize tools_call request-metadata sep-2322-client-request-state http-standard-headers
  http-custom-headers http-invalid-tool-headers json-schema-ref-no-deref json-schema-2020-12-preservation`.split(/\s+/);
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

const upstream = (file: string): object => ({
  command: process.execPath,
  args: ["--import", "tsx", `scripts/conformance/${file}.ts`],
  cwd: ROOT,
  sampling: true,
});
const modernReads =
  `streaming_elicitation logging_tool missing_capability ${"elicitation sampling list_roots request_state multiple_inputs multi_round tampered_state capabilities".replaceAll(/\w+/g, "input_required_result_$&")}`
    .split(/\s+/)
    .map((name) => [`test_${name}`, { effect: "read" }] as const);
const files = {
  "readback.yaml": {
    listen: "127.0.0.1:0",
    policies: ["policy.yaml"],
    upstreams: {
      suite: { ...upstream("upstream"), adapter: "adapter.yaml" },
      modern: { ...upstream("modern-upstream"), adapter: "modern.yaml" },
    },
  },
  "adapter.yaml": { tools: Object.fromEntries(reads) },
  "modern.yaml": { tools: Object.fromEntries(modernReads) },
  "policy.yaml": { allow: ["suite.*", "modern.*"], resources: ["suite.*"], prompts: ["suite.*", "modern.*"] },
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

function suite(cwd: string, ...args: string[]): { output: string; passed: boolean } {
  const { stdout, stderr, status } = spawnSync("npx", ["--yes", SUITE, ...args], {
    cwd,
    env: { ...process.env, PATH: dirname(resolve(node)) + delimiter + process.env.PATH },
    encoding: "utf8",
    timeout: SUITE_TIMEOUT_MS,
  });
  return { output: stdout + stderr, passed: status === 0 };
}

function report(what: string, passed: number, total: number, allowed: number): void {
  console.log(`${passed} of ${total} ${what} passed${allowed > 0 ? `; ${allowed} are refused by design` : ""}.`);
  if (passed + allowed !== total) process.exitCode = 1;
}

try {
  const url = await address();
  proxy.stderr.resume();
  for (const [revision, total] of Object.entries(SERVER_SCENARIOS)) {
    const { output } = suite(dir, "server", "--requirements", revision, "--url", `${url}/mcp`);
    // The suite also runs extensions and scenarios that are still pending, which it lists apart.
    const unscored = [...output.matchAll(/^ +[✓✗] ([\w/-]+) \(/gm)].map(([, name]) => name);
    const verdicts = [...output.matchAll(/^([✓✗]) ([\w/-]+):/gm)].filter(([, , name]) => !unscored.includes(name));
    const failed = verdicts.flatMap(([, mark, name = ""]) => (mark === "✗" ? [name] : []));
    const unexpected = failed.filter((name) => !REFUSED.includes(name));
    if (unexpected.length > 0) console.log(output);
    report(
      `server scenarios of ${revision}`,
      verdicts.length - failed.length,
      total,
      failed.length - unexpected.length,
    );
  }
  const command = `${process.execPath} --import ${import.meta.resolve("tsx")} ${join(ROOT, "scripts/conformance/client.ts")}`;
  const results = CLIENT_SCENARIOS.map((name) =>
    suite(dir, "client", "--command", command, "--scenario", name, "--timeout", "90000"),
  );
  for (const { output, passed } of results) if (!passed) console.log(output);
  report("client scenarios", results.filter(({ passed }) => passed).length, results.length, 0);
} finally {
  proxy.kill();
  await exited;
}
