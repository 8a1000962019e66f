import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator as NewValidator } from "@modelcontextprotocol/client/validators/ajv";
import { ToolSchema } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator as OldValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { describe, expect, it } from "vitest";
import { admitArguments } from "../../src/policy/arguments.js";
import { redactValue } from "../../src/redaction/redact.js";
import { lacksShared, SHARED } from "../support/needs.js";
import { definition, desk } from "./fixtures.js";

const object = (properties: object, more: object = {}) => ({ type: "object", properties, ...more });
const NUMBER = { type: "number" };
const STRING = { type: "string" };
const DRAFT_7 = "http://json-schema.org/draft-07/schema#";

function toolWith(inputSchema: object, entry: object = {}) {
  const adapter = { tools: { t: { effect: "write", verify: "none", ...entry } } };
  const { catalog, access } = desk([definition("t", { inputSchema })], undefined, adapter);
  const admit = (args: object): { args?: object; problems?: string[] } =>
    admitArguments(catalog.byId.get("desk.t")!, args);
  return { admit, problems: (args: object) => admit(args).problems ?? [], listed: access.list()[0]! };
}

describe("arguments", () => {
  it("are neither coerced nor filled in, and every mistake is named at once", () => {
    const schema = object({ amount: NUMBER, status: { enum: ["open", "hold"], default: "open" }, id: STRING });
    const { admit, problems } = toolWith({ ...schema, required: ["id"], additionalProperties: false });
    expect(admit({ id: "1" })).toEqual({ args: { id: "1" } });
    expect(problems({ amount: "20", status: "done", ids: 1 })).toEqual([
      'There is no argument "ids"; did you mean "id"?',
      '"id" is required.',
      '"amount" must be of type number.',
      '"status" must be one of "open","hold".',
    ]);
  });

  it.each([
    ["allOf", { allOf: [object({ a: NUMBER })] }],
    ["anyOf", { anyOf: [object({ b: NUMBER }), object({ a: NUMBER })] }],
    ["$ref", { $ref: "#/$defs/in%20put", $defs: { "in put": object({ a: NUMBER }), other: object({ z: NUMBER }) } }],
    ["patternProperties", { patternProperties: { "^a": NUMBER } }],
    ["required", { required: ["a"] }],
  ])("may be declared through %s, and others are still refused", (_, schema) => {
    const { problems } = toolWith(schema);
    expect(problems({ a: 1 })).toEqual([]);
    expect(problems({ a: 1, z: 1 })).toEqual([expect.stringContaining('no argument "z"')]);
    expect(problems(JSON.parse('{"a": 1, "__proto__": {}}'))).toHaveLength(1);
  });

  it("may be undeclared if the schema or the adapter says so, but not a declared one in another case", () => {
    const schema = object({ amount: NUMBER });
    for (const tool of [toolWith({ ...schema, additionalProperties: {} }), toolWith(schema, { extra_args: "pass" })]) {
      expect(tool.problems({ note: 1 })).toEqual([]);
      expect(tool.problems({ amount: 1, Amount: 9999 })).toHaveLength(1);
    }
  });

  it("hide the fixed ones and the idempotency key, which the agent can neither see nor send", () => {
    const schema = { allOf: [object({ to: STRING, from: STRING, key: STRING }, { required: ["to", "from", "key"] })] };
    const entry = { idempotency_key: "key", extra_args: "pass", expose: { name: "mail", fix: { from: "help" } } };
    const { admit, problems, listed } = toolWith(schema, entry);
    expect(listed).toEqual({ name: "mail", inputSchema: { allOf: [object({ to: STRING }, { required: ["to"] })] } });
    expect(admit({ to: "a" })).toEqual({ args: { to: "a", from: "help" } });
    expect(problems({ to: "a", from: "ceo", key: "k" })).toHaveLength(2);
  });

  it.each([
    ["a draft-07 tuple", { $schema: DRAFT_7 }, { items: [NUMBER] }, [1], ["1"]],
    ["a tuple with no dialect", {}, { items: [NUMBER] }, [1], ["1"]],
    ["a 2020-12 tuple", {}, { prefixItems: [NUMBER], items: false }, [1], [1, 2]],
    ["a draft-07 format", { $schema: DRAFT_7 }, { format: "email" }, "a@example.com", "a"],
    ["a 2020-12 format", {}, { type: "string", format: "date-time" }, "2025-10-01T13:00:00", 1],
    ["unknown words", { $schema: DRAFT_7 }, { type: "string", format: "sku", "x-vendor": 1 }, "a", 1],
    ["draft-04 bounds", { id: "x" }, { minimum: 0, exclusiveMinimum: true }, 1, 0],
    ["OpenAPI's nullable", {}, { nullable: true, anyOf: [NUMBER] }, 1, "1"],
    ["look-ahead", {}, { pattern: "^(?!x)\\w\\-$" }, "a-", "x-"],
    ["two patterns", {}, { allOf: [{ pattern: "^a" }, { pattern: "b$" }] }, "ab", "aa"],
    ["a pattern that would blow up", {}, { pattern: "^(a+)+$" }, "aa", `${"a".repeat(200)}!`],
    ["$async", { $async: true }, NUMBER, 1, "1"],
  ])("are checked under %s", (_, root, x, good, bad) => {
    const { problems } = toolWith(object({ x }, root));
    expect(problems({ x: good })).toEqual([]);
    expect(problems({ x: bad })).not.toEqual([]);
  });

  it("are all refused by a schema that refers elsewhere, and other tools still work", () => {
    const elsewhere = object({ x: { $ref: "urn:example:other" } });
    const tools = [definition("good", { inputSchema: { $id: "urn:example:other" } })];
    const { catalog } = desk([...tools, definition("bad", { inputSchema: elsewhere })]);
    expect(admitArguments(catalog.tools.get("good")!, {})).toEqual({ args: {} });
    expect(admitArguments(catalog.tools.get("bad")!, {})).toEqual({
      problems: [expect.stringContaining("urn:example:other")],
    });
  });

  it("get a short answer however many are wrong", () => {
    const { problems } = toolWith(object({ x: { items: STRING } }));
    expect(problems({ x: Array(500).fill(1) })).toHaveLength(11);
    expect(problems({ x: Array(500_000).fill(1) })).toHaveLength(1);
  });
});

function acceptedBy(schema: object | undefined, value: unknown) {
  const verdicts = [new OldValidator(), new NewValidator()].map((sdk) => sdk.getValidator(schema)(value).valid);
  expect(verdicts[0]).toBe(verdicts[1]);
  return verdicts[0];
}

function outputOf(outputSchema: object, effect: string, fields: string[] = []) {
  const policy = { allow: ["desk.*"], ...(fields.length > 0 && { redact: [{ tools: ["desk.*"], fields }] }) };
  const adapter = { tools: { t: { effect, ...(effect !== "read" && { verify: "none" }) } } };
  const [listed] = desk([definition("t", { outputSchema })], [policy], adapter).access.list();
  return ToolSchema.parse(listed).outputSchema;
}

describe("the advertised output schema", () => {
  const closed = object({ id: NUMBER }, { required: ["id"], additionalProperties: false });

  it.each([
    ["closed", closed],
    ["referred to", { type: "object", $ref: "#/$defs/it", $defs: { it: closed } }],
    ["combined", object({ id: { $ref: "#/anyOf/0/properties/id" } }, { anyOf: [closed] })],
    ["a map", { type: "object", additionalProperties: NUMBER, required: ["id"], propertyNames: { const: "id" } }],
  ])("allows a note, and a note alone only after a write, when it is %s", (_, schema) => {
    const [read, write] = [outputOf(schema, "read"), outputOf(schema, "write")];
    for (const advertised of [read, write]) {
      expect(acceptedBy(advertised, { id: 1, _readback: "note" })).toBe(true);
      expect(acceptedBy(advertised, { id: "1" })).toBe(false);
      expect(acceptedBy(advertised, {})).toBe(false);
    }
    expect(acceptedBy(read, { _readback: "note" })).toBe(false);
    expect(acceptedBy(write, { _readback: "note" })).toBe(true);
  });

  it("of a write allows for what is redacted from the tool that reads it back", () => {
    const policy = { allow: ["desk.*"], redact: [{ tools: ["desk.get"], fields: ["salary"] }] };
    const tools = { get: { effect: "read" }, set: { effect: "write", verify: [{ read: "person()" }] } };
    const listed = [definition("set", { outputSchema: object({ salary: NUMBER }) }), definition("get")];
    const { access } = desk(listed, [policy], { lookups: { "person()": { tool: "get" } }, tools });
    const { outputSchema } = ToolSchema.parse(access.list().find(({ name }) => name === "set"));
    expect(acceptedBy(outputSchema, { salary: "[redacted]" })).toBe(true);
  });

  it("allows what redaction leaves, and still types the rest", () => {
    const schema = object({
      card: object({ number: NUMBER, month: NUMBER }),
      month: { $ref: "#/properties/card/properties/month" },
      people: {
        type: "array",
        uniqueItems: true,
        items: { oneOf: [object({ SSN: NUMBER }), object({ SSN: STRING })] },
      },
      totals: { type: "object", additionalProperties: NUMBER },
      note: { type: "string", maxLength: 6 },
    });
    const fields = ["ssn", "card"];
    const people = [{ SSN: 1 }, { SSN: "2" }];
    const value = { card: { number: 4 }, month: 1, people, totals: { ssn: 3 }, note: "ssn: 1" };
    expect(acceptedBy(schema, value)).toBe(true);
    expect(acceptedBy(outputOf(schema, "read", fields), redactValue(value, fields))).toBe(true);
    expect(acceptedBy(outputOf(schema, "read", fields), { month: "May" })).toBe(false);
  });
});

describe.skipIf(lacksShared())("the tools of real servers", () => {
  const files = SHARED ? readdirSync(join(SHARED, "catalogs")).filter((name) => name.endsWith(".json")) : [];

  it.each(files)("in %s are listed with their input schemas unchanged, and can be checked", (name) => {
    const read = () =>
      JSON.parse(readFileSync(join(SHARED!, "catalogs", name), "utf8")).tools.filter(
        (tool: any) => tool.execution?.taskSupport !== "required",
      );
    const { access, catalog } = desk(read());
    const withoutOutput = (tools: object[]) => tools.map((tool) => ({ ...tool, outputSchema: undefined }));
    for (const tool of catalog.tools.values()) {
      expect(JSON.stringify(admitArguments(tool, {})), tool.id).not.toContain("cannot be used");
    }
    expect(withoutOutput(access.list())).toEqual(withoutOutput(read()));
    for (const { outputSchema } of access.list().map((tool) => ToolSchema.parse(tool))) {
      if (outputSchema) expect(acceptedBy(outputSchema, { _readback: "note" })).toBe(true);
    }
  });
});
