import { describe, expect, it } from "vitest";
import { accessFor } from "../../src/policy/access.js";
import { buildCatalog } from "../../src/policy/catalog.js";
import { entryFor } from "../../src/policy/entry.js";
import { BOT, contextOf, definition, desk, rulebookOf } from "./fixtures.js";

const TOOLS = ["get_ticket", "update_ticket", "refund"].map((name) => definition(name));
const patterns = (...texts: string[]) => texts.map((text) => ({ text, at: undefined }));
const names = (access: { list(): { name: string }[] }) => access.list().map(({ name }) => name);

describe("what an agent can use", () => {
  it("is nothing until a policy allows it", () => {
    const { access } = desk(TOOLS, [{}]);
    expect(names(access)).toEqual([]);
    expect(access.tool("get_ticket")).toBeUndefined();
    expect(access.allowsResource("desk", "file:///a")).toBe(false);
    expect(access.allowsPrompt("desk", "greet")).toBe(false);
  });

  it("adds up over the policies for its identity and its roles", () => {
    const { access, rulebook, catalog } = desk(TOOLS, [
      { for: ["bot"], allow: ["desk.get_*"] },
      { for: ["support"], allow: ["desk.update_ticket"] },
      { for: ["finance"], allow: ["desk.refund"] },
    ]);
    expect(names(access)).toEqual(["get_ticket", "update_ticket"]);
    expect(names(accessFor(rulebook, catalog, { id: "bot", roles: ["finance"] }))).toEqual(["get_ticket", "refund"]);
    expect(access.tool("GET_TICKET")).toBeUndefined();
  });

  it("is only narrowed by a run", () => {
    const { rulebook, catalog } = desk(TOOLS, [{ allow: ["desk.*_ticket"] }]);
    const access = accessFor(rulebook, catalog, BOT, patterns("desk.get_ticket", "desk.refund", "readback_check"));
    expect(names(access)).toEqual(["get_ticket"]);
    expect([access.allowsTool("desk.refund"), access.allowsTool("desk.update_ticket")]).toEqual([false, false]);
    expect(access.allowsCheck).toBe(false);
    expect(names(accessFor(rulebook, catalog, BOT))).toHaveLength(2);
  });

  it.each([
    ["readback_check", true],
    ["readback.check", true],
    ["*", false],
  ])("includes the proxy's own tool under %s: %s", (name, allowed) => {
    expect(desk(TOOLS, [{ allow: [name] }]).access.allowsCheck).toBe(allowed);
  });

  it("does not reach a resource by climbing out of an allowed folder", () => {
    const { access } = desk(TOOLS, [{ resources: ["desk.file:///public/*"] }]);
    expect(access.allowsResource("desk", "file:///public/a..b.txt")).toBe(true);
    for (const up of ["../", "%2e%2E/", "..%2f", "..\\", ".\t./"]) {
      expect(access.allowsResource("desk", `file:///public/${up}secret`), up).toBe(false);
    }
  });

  it("knows whether history is read, also through a let", () => {
    const rules = [{ id: "r", tools: ["desk.*"], when: "busy", then: "deny" }];
    expect(desk(TOOLS, [{ let: { busy: "size(history) > 3" }, rules }]).access.readsHistory).toBe(true);
    expect(desk(TOOLS, [{ let: { busy: "true" }, rules }]).access.readsHistory).toBe(false);
  });
});

describe("the catalog", () => {
  const two = (prefix: string) =>
    buildCatalog(rulebookOf([{ allow: ["*"] }], { desk: undefined, crm: undefined }), [
      { name: "desk", prefix: "", tools: TOOLS },
      { name: "crm", prefix, tools: [definition("refund")] },
    ]);

  it("withholds both tools of a clash, and names them and the mend", () => {
    const { tools, problems } = two("");
    expect([...tools.keys()]).toEqual(["get_ticket", "update_ticket"]);
    expect(problems).toMatchObject([{ severity: "error", message: /desk.refund and crm.refund/, hint: /prefix/ }]);
    expect(two("crm_").tools.get("crm_refund")?.id).toBe("crm.refund");
  });

  it("refuses a name that is too long after prefixing", () => {
    expect(two("x".repeat(60)).problems.map(({ severity }) => severity)).toEqual(["error"]);
  });

  it("only warns of a bad name that no policy allows", () => {
    const { catalog } = desk([definition("a b"), definition("readback_check"), ...TOOLS], [{ allow: ["desk.get_*"] }]);
    expect(catalog.problems.map(({ severity }) => severity)).toEqual(["warning", "warning"]);
    expect(catalog.tools.size).toBe(3);
  });

  it("withholds a tool that drifted from its pin or is new, and says how", () => {
    const rulebook = { ...rulebookOf([{ allow: ["*"] }]), pins: new Map([["desk", TOOLS]]) };
    const tools = [
      { inputSchema: { type: "object" }, name: "get_ticket", _meta: { build: 2 } },
      definition("update_ticket", { annotations: { readOnlyHint: true } }),
      definition("refund", { inputSchema: { type: "object", required: ["key"] } }),
      definition("wipe"),
    ];
    const catalog = buildCatalog(rulebook, [{ name: "desk", prefix: "", tools }]);
    expect([...catalog.byId.keys()]).toEqual(["desk.get_ticket"]);
    expect(catalog.drifted.map(({ tool, findings }) => [tool, findings.map(({ path }) => path)])).toEqual([
      ["desk.update_ticket", ["annotations"]],
      ["desk.refund", ["inputSchema.required"]],
      ["desk.wipe", [""]],
    ]);
  });
});

describe("a tool that does several things", () => {
  const entries = [
    { when: 'args.action.startsWith("get")', effect: "read" },
    { when: 'args.action == "set"', effect: "write", verify: "none" },
  ];
  const entry = (action: unknown) =>
    entryFor(
      desk(TOOLS, undefined, { tools: { refund: entries } }).catalog.tools.get("refund")!,
      contextOf({ action }),
    );

  it("takes the first entry that matches, and is irreversible with none", () => {
    expect(entry("set")).toMatchObject({ value: { index: 1, entry: { effect: "write" } } });
    expect(entry("wipe")).toMatchObject({ value: { index: null, entry: { effect: "irreversible" } } });
  });

  it("does not pass over an entry whose condition fails", () => {
    expect(entry(7)).toHaveProperty("error");
  });
});
