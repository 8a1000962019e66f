import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { expect, it } from "vitest";
import { listable } from "../../src/server/mcp/listable.js";
import { toolResultFor } from "../../src/server/mcp/revisions.js";

const withOutput = (v) => ({ name: "t", inputSchema: {}, outputSchema: { type: "object", properties: { v } } });

it.each([
  { type: "string", required: true },
  { type: "object", properties: [] },
  { type: "int" },
  { pattern: "(?i)a" },
  { allOf: [{ type: "string" }], nullable: true },
  { $ref: "#/$defs/Lost" },
])("leaves out an output schema with %j, which an SDK client cannot compile", (v) => {
  expect(() => new AjvJsonSchemaValidator().getValidator(withOutput(v).outputSchema)).toThrow(/./);
  expect(listable(withOutput(v))).not.toHaveProperty("outputSchema");
});

it("keeps a valid output schema", () => {
  const tool = withOutput({ type: ["string", "null"], pattern: "^\\p{L}$" });
  expect(listable(tool).outputSchema).toEqual(tool.outputSchema);
});

it.each([true, false])("drops a null structuredContent beside text", (modern) => {
  const content = [{ type: "text", text: "the answer" }];
  expect(toolResultFor(modern, { content, structuredContent: null })).toEqual({ content });
});
