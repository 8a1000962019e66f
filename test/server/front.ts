import { join } from "node:path";
import { folder, IDENTITIES, KEYS, serve } from "../support/program.js";

export type Era = "legacy" | "modern";
export const SSN = "078-05-1120";

const READS = ["echo", "secret", "journal", "list", "work", "ask", "sample", "wait", "release", "announce", "added"];
const ALLOWED = [...READS.filter((name) => name !== "secret"), "work_held", "ask_held", "ask_write"];

export const fixture = (era: Era, name = "a", more: object = {}) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, "fixtures/upstream.mjs"), era, name],
  adapter: "adapter.yaml",
  sampling: true,
  ...more,
});

export const POLICY = {
  allow: ALLOWED.map((name) => `*.${name}`),
  resources: ["*.doc://public/*.md"],
  prompts: ["*.g*"],
  redact: [{ tools: ["*.work", "*.ask", "*.greet", "*.doc://public/person.md"], fields: ["ssn"] }],
};

export const FILES = {
  "adapter.yaml": {
    tools: {
      ...Object.fromEntries(READS.map((name) => [name, { effect: "read" }])),
      work_held: { effect: "irreversible", verify: "none" },
      ask_held: { effect: "irreversible", verify: "none" },
      ask_write: { effect: "write", verify: "none" },
    },
  },
  "policy.yaml": POLICY,
};

export const configFor = (era: Era, more: object = {}) => ({
  policies: ["policy.yaml"],
  upstreams: { a: fixture(era) },
  ...more,
});

export const front = (era: Era, more: object = {}, nodeFlags: string[] = []) =>
  serve(configFor(era, more), FILES, nodeFlags);

export const stdioFolder = (era: Era, more: object = {}) =>
  folder({ ...FILES, "readback.yaml": configFor(era, { identities: { agent: IDENTITIES.agent }, ...more }) });

/** What a client of revision 2026-07-28 puts in each request's `_meta`. */
export const envelope = (capabilities: object = {}) => ({
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": capabilities,
});

export const rpc = (method: string, params?: object, id: unknown = 1) => ({ jsonrpc: "2.0", id, method, params });
export const toolCall = (name: string, args: object = {}, id: unknown = 1) =>
  rpc("tools/call", { name, arguments: args }, id);

/** A client with no SDK, for what an SDK would not send or would not show. */
export function wire(proxy: { url: string }, key = KEYS.agent) {
  const headers: Record<string, string> = {
    authorization: `Bearer ${key}`,
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };

  async function post(body: unknown, more: Record<string, string> = {}, signal?: AbortSignal) {
    const sent = typeof body === "string" || Buffer.isBuffer(body) ? body : JSON.stringify(body);
    const response = await fetch(`${proxy.url}/mcp`, {
      method: "POST",
      headers: { ...headers, ...more },
      body: sent,
      signal,
    });
    const text = await response.text();
    const streamed = response.headers.get("content-type") === "text/event-stream";
    const parts = streamed ? [...text.matchAll(/^data: (.+)$/gm)].map((match) => match[1]!) : [text];
    const messages = parts.filter(Boolean).flatMap((part) => JSON.parse(part));
    const reply = messages.find((message) => !message.method);
    return {
      status: response.status,
      headers: response.headers,
      streamed,
      messages,
      result: reply?.result,
      error: reply?.error,
    };
  }

  return {
    headers,
    post,
    async initialize(capabilities: object = {}, protocolVersion = "2025-11-25") {
      const hello = await post(
        rpc("initialize", { protocolVersion, capabilities, clientInfo: { name: "wire", version: "1" } }),
      );
      if (hello.result) headers["mcp-session-id"] = hello.headers.get("mcp-session-id")!;
      return hello;
    },
    modern: (method: string, params: Record<string, unknown> = {}, capabilities: object = {}) =>
      post(rpc(method, { ...params, _meta: { ...envelope(capabilities), ...(params._meta as object) } }), {
        "mcp-protocol-version": "2026-07-28",
        "mcp-method": method,
        ...(typeof params.name === "string" && { "mcp-name": params.name }),
      }),
    open: (method: string, signal?: AbortSignal) => fetch(`${proxy.url}/mcp`, { method, headers, signal }),
    /** What the fixture has seen. */
    async journal(tool = "journal"): Promise<Record<string, unknown>[]> {
      const [{ text }] = (await post(toolCall(tool, {}, "journal"))).result.content;
      return JSON.parse(text);
    },
  };
}
