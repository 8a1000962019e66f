import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { schemaFiles } from "../../scripts/schemas.js";
import { sha256 } from "../../src/base/json.js";
import { buildRulebook } from "../../src/config/load.js";
import { matches } from "../../src/config/pattern.js";
import { parseRunTerms } from "../../src/config/run-terms.js";
import { watchRulebook } from "../../src/config/watch.js";
import { cleanUp, eventually, write } from "../support/program.js";
import { ADAPTER, CONFIG, load, refusal } from "./project.js";

describe("a file as people save it", () => {
  const text = "description: Café für 5 €\nallow:\n  - desk.*\n";
  it.each([
    ["with a BOM and CRLF", `\uFEFF${text.replaceAll("\n", "\r\n")}`],
    ["with CR alone", text.replaceAll("\n", "\r")],
    ["between document marks, with empty sections", `---\n${text}rules:\nlet:\n---\n`],
    [
      "as JSON with comments",
      '{ // mine\n\t"$schema": "x", "description": "Café für 5 €", /* a */ "allow": "desk.*", }',
    ],
    ["with anchors", "x-base: &base { description: Café für 5 €, allow: other.* }\n<<: *base\nallow: desk.*"],
  ])("is read %s", (_, content) => {
    const [policy] = load({ "policy.yaml": content }).rulebook.policies;
    expect(policy).toMatchObject({ description: "Café für 5 €", allow: [{ text: "desk.*" }] });
  });

  const encoded: [string, (content: string) => Buffer][] = [
    ["UTF-16", (content) => Buffer.from(`\uFEFF${content}`, "utf16le")],
    ["big-endian UTF-16 with no BOM", (content) => Buffer.from(content, "utf16le").swap16()],
    ["a Windows code page", (content) => Buffer.from(`# Gda\xF1sk\n${content}`, "latin1")],
  ];
  it.each(encoded)("is refused in %s, whichever file it is", (_, encode) => {
    const files = {
      "readback.yaml": CONFIG,
      "adapter.yaml": ADAPTER,
      "policy.yaml": "allow: desk.*",
      "readback.lock": "{}",
    };
    for (const [name, content] of Object.entries(files)) {
      expect(() => load({ [name]: encode(content) })).toThrow(`${name}: it is not UTF-8 text; save it as UTF-8`);
    }
  });

  it("may leave a key with nothing under it, where nothing is a fair answer", () => {
    const { settings } = load({
      "readback.yaml": CONFIG.replace("command: desk", "command: desk, args: , env: "),
      "policy.yaml": "description:\nallow: desk.*",
    });
    expect(settings.upstreams.get("desk")).toMatchObject({ args: [], env: {} });
  });

  it("keeps numbers and words as they were typed", () => {
    const put =
      "  put: { effect: write, idempotent: yes, verify: { read: ticket(1), gone: No, expect: { zip: 01234, id: 9007199254740993, price: 1.10, land: NO } } }";
    const { settings, rulebook } = load({
      "readback.yaml": CONFIG.replace("command: desk", "command: desk, args: [1.10, 0x1F, True], env: { PORT: 80 }"),
      "adapter.yaml": ADAPTER + put,
      "policy.yaml": "rules: [{ id: 3.1, tools: a, then: warn }, { id: 3.10, tools: a, then: warn, when: true }]",
    });
    expect(settings.upstreams.get("desk")).toMatchObject({ args: ["1.10", "0x1F", "True"], env: { PORT: "80" } });
    expect(rulebook.policies[0]?.rules.map(({ id }) => id)).toEqual(["3.1", "3.10"]);
    expect(rulebook.adapters.get("desk")?.tools.get("put")).toMatchObject([
      {
        idempotent: true,
        checks: [{ gone: false, expect: { source: { zip: "01234", id: "9007199254740993", price: 1.1, land: "NO" } } }],
      },
    ]);
  });
});

describe("readback.yaml", () => {
  it("needs only upstreams and policies", () => {
    const { dir, settings } = load();
    expect(settings).toMatchObject({
      listen: { host: "127.0.0.1", port: 8750 },
      store: { kind: "sqlite", path: join(dir, "readback.db") },
      deadlineMs: 50_000,
      approvals: { waitMs: 40_000, expireMs: 86_400_000 },
      bounds: { messageBytes: 32 * 1024 * 1024, requestsPerSecond: undefined },
    });
    expect(settings.upstreams.get("desk")).toMatchObject({ kind: "stdio", cwd: dir, timeoutMs: 30_000 });
  });

  it("fills variables after parsing, and lists the credentials among them", () => {
    const env = {
      KEY: 'a"key:#{x}',
      TOKEN: "token-value",
      DIR: "/srv/some/files",
      DEPTH: "64",
      EMPTY: "",
      DB: "postgres://me:p%40ssword@db/x",
    };
    const { settings } = load(
      {
        "readback.yaml": {
          policies: [],
          listen: "${EMPTY:-[::1]:0}",
          store: "${DB}",
          bounds: { depth: "${DEPTH}" },
          identities: { bot: { key: "${KEY}" } },
          upstreams: {
            a: { command: "a", args: ["$${DIR}"], env: { ROOT: "${DIR}" } },
            b: {
              type: "streamable-http",
              url: "https://b.example",
              headers: { Authorization: "Bearer ${TOKEN}", Accept: "application/json" },
            },
          },
        },
      },
      env,
    );
    expect(settings).toMatchObject({ listen: { host: "::1", port: 0 }, bounds: { depth: 64 } });
    expect(settings.identities.get("bot")?.keyHash).toBe(sha256(env.KEY));
    expect([...settings.upstreams.values()]).toMatchObject([{ args: ["${DIR}"] }, { transport: "http" }]);
    expect(settings.secrets.toSorted()).toEqual([
      "Bearer token-value",
      env.KEY,
      "p%40ssword",
      "p@ssword",
      "token-value",
    ]);
  });
});

describe("a rulebook", () => {
  it("takes every policy under a folder once, and no test or hidden file", () => {
    const files = {
      "p/b.yml": "allow: []",
      "p/deep/a.json": { allow: [] },
      "p/b.test.yaml": "cases: []",
      "p/.b.yaml": "!",
      "p/notes.md": "!",
    };
    const { dir, rulebook } = load({ ...files, "readback.yaml": CONFIG.replace("policy.yaml", "[p, p/b.yml]") });
    expect(rulebook.policies.map(({ file }) => file)).toEqual([join(dir, "p/b.yml"), join(dir, "p/deep/a.json")]);
  });

  it("has a hash that depends on contents alone, and is built again from its sources", () => {
    const { hash, sources } = load().rulebook;
    expect([load().rulebook.hash, buildRulebook(JSON.parse(JSON.stringify(sources))).hash]).toEqual([hash, hash]);
    expect(load({ "policy.yaml": "allow: desk.get" }).rulebook.hash).not.toBe(hash);
  });

  it("gives an undescribed tool no default that is less safe", () => {
    const defaults =
      "defaults: { effect: read, idempotent: true, idempotency_key: k, extra_args: pass, repeat_window: 1s, settle: 5s }";
    const adapter = load({ "adapter.yaml": `${defaults}\ntools: { get: {} }` }).rulebook.adapters.get("desk");
    expect(adapter?.tools.get("get")).toMatchObject([{ effect: "read", extraArgs: "pass", idempotencyKey: undefined }]);
    expect(adapter?.undescribed).toMatchObject({
      effect: "irreversible",
      idempotent: false,
      idempotencyKey: undefined,
      extraArgs: "refuse",
      repeatWindowMs: 600_000,
      settleMs: 5000,
    });
  });

  it("is refused with a broken lock", () => {
    expect(() => load({ "readback.lock": "<<<<<<< HEAD" })).toThrow("readback pin");
  });

  it("is watched for a file that is replaced, and for a new lock", async () => {
    const { dir, settings } = load();
    let changes = 0;
    cleanUp(watchRulebook(settings, () => changes++));
    write(dir, { next: "allow: desk.a" });
    renameSync(join(dir, "next"), join(dir, "policy.yaml"));
    await eventually(() => changes === 1);
    write(dir, { "readback.lock": "{}" });
    expect(await eventually(() => changes > 1 && changes)).toBe(2);
  });
});

describe("a run's terms", () => {
  const { names } = load().rulebook;

  it("are compiled", () => {
    const terms = {
      agent: "bot",
      may_change: [{ read: "desk.ticket('17')" }],
      end_state: [{ require: "true" }],
      expire: "1h",
    };
    expect(parseRunTerms(terms, names)).toMatchObject({
      allow: undefined,
      endState: [{ id: "end_state[0]" }],
      expireMs: 3_600_000,
    });
  });

  it.each([
    [{ agent: "bot", end_state: [{ require: "desk.tiket(1)" }] }, "end_state[0].require"],
    [{ agent: "bot", may_change: null }, "may_change"],
    [{ agent: "bot", alow: [] }, "alow"],
    [null, "terms"],
  ])("name the path of the mistake in %j", (terms, path) => {
    expect(refusal(() => parseRunTerms(terms, names)).problems).toMatchObject([{ at: { file: path } }]);
  });
});

it("matches a pattern as a regular expression would", () => {
  const of = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const agrees = fc.property(of("a", "b", "*"), of("a", "b"), (pattern, name) => {
    expect(matches(pattern, name)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
  });
  fc.assert(agrees, { seed: 1, numRuns: 2000 });
});

it("has JSON Schemas that are current; `npm run schemas` writes them", () => {
  for (const [path, text] of schemaFiles()) expect(readFileSync(path, "utf8")).toBe(text);
});
