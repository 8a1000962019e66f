import { expect, it } from "vitest";
import type { Attempt } from "../../src/upstream/connection.js";
import { provesRefusal } from "../../src/upstream/errors/proof-of-refusal.js";
import { text } from "./rig.js";

const rpc = (code: number, message = "no"): Attempt => ({ end: "rpc_error", error: { code, message } });
const http = (status: number): Attempt => ({ end: "http_error", status, body: "" });
const thrown = (words: string): Attempt => ({ end: "answered", result: { ...text(words), isError: true } });

it("takes two JSON-RPC codes for proof of a refusal, and no quoted code", () => {
  const attempts = [rpc(-32601), rpc(-32602), rpc(-32600), rpc(-32603), thrown("MCP error -32602: Invalid params")];
  expect(attempts.map((attempt) => provesRefusal(attempt, "mcp", false))).toEqual([true, true, false, false, false]);
});

it("takes a REST API's 4xx for proof, but not an MCP endpoint's", () => {
  expect([provesRefusal(http(422), "http", false), provesRefusal(http(422), "mcp", false)]).toEqual([true, false]);
});

it.each([
  "Output validation error: Invalid structured content for tool pay",
  "Structured content does not match the tool's output schema",
  "Tool pay has an output schema but no structured content was provided",
  "Invalid tools/call result: content is required",
  "validating tool output: missing properties",
])("never takes %j for proof, whatever the adapter says", (message) => {
  expect(provesRefusal(rpc(-32602, message), "mcp", true)).toBe(false);
});
