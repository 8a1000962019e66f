import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn, type SpawnOptions } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { RECEIPT_KEY, type Receipt } from "../../src/model/receipt.js";
import { ROOT } from "../local.js";

const MEMORY_SERVER = join(ROOT, "node_modules/@modelcontextprotocol/server-memory/dist/index.js");

/**
 * Uses an installed program as an operator would: the demo, then `serve` with a shipped adapter and policy, a verified
 * write, and the console. `whileUp` gets the port.
 */
export async function probe(
  [program = "", ...args]: string[],
  options: SpawnOptions & { cwd: string },
  whileUp?: (port: string) => void,
): Promise<void> {
  const story = execFileSync(program, [...args, "demo"], { ...options, encoding: "utf8", stdio: "pipe" });
  assert.match(story, /verified/);

  const env = { MEMORY_FILE_PATH: join(options.cwd, "memory.jsonl") };
  const upstreams = { memory: { command: "node", args: [MEMORY_SERVER], env, adapter: "memory" } };
  writeFileSync(
    join(options.cwd, "readback.yaml"),
    JSON.stringify({ listen: "127.0.0.1:0", policies: ["memory"], upstreams }),
  );
  const proxy = spawn(program, [...args, "serve"], { ...options, stdio: ["ignore", "ignore", "pipe"] });
  try {
    const url = new URL(await addressOf(proxy));
    const client = new Client({ name: "probe", version: "1" });
    await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", url)));
    const entities = [{ name: "Probe", entityType: "test", observations: ["it runs"] }];
    const { _meta } = await client.callTool({ name: "create_entities", arguments: { entities } });
    assert.equal((_meta?.[RECEIPT_KEY] as Receipt | undefined)?.outcome, "verified");
    await client.close();

    const page = await (await fetch(url)).text();
    const [, styles = "no stylesheet"] = /rel="stylesheet" href="([^"]+)"/.exec(page) ?? [];
    assert.match((await fetch(new URL(styles, url))).headers.get("content-type") ?? "", /^text\/css/);
    whileUp?.(url.port);
  } finally {
    if (proxy.kill()) await once(proxy, "exit");
  }
}

async function addressOf(proxy: ChildProcess): Promise<string> {
  let log = "";
  proxy.stderr?.on("data", (data: Buffer) => (log += data.toString()));
  for (; proxy.exitCode === null; await sleep(100)) {
    const url = /"url":"([^"]+)"/.exec(log)?.[1];
    if (url) return url;
  }
  throw new Error(`the proxy did not start:\n${log}`);
}
