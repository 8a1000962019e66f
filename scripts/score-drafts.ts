// Drafts an adapter from each recorded suite's tool list, and replays the suite's correct runs through the built proxy.
// It exits 1 if a suite has under 80% of its writes verified, or a correct run fails.
//   npx tsx scripts/score-drafts.ts [--every N] [--drop] [--verbose] [suite...]
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { canonical, type JsonObject } from "../src/base/json.js";
import type { Receipt } from "../src/model/receipt.js";
import { ROOT } from "./local.js";

type Read = { tool: string; arguments: JsonObject; result: JsonObject };
/** A step that changed the system has `reads`. One that is `lost` was really stored only in part. */
type Step = Read & { reads?: Read[]; lost?: unknown };
type Run = { id: string; task: string; correct: boolean; disputed?: unknown; steps: Step[] };
type Task = { task: string; subject: JsonObject; reads: Read[] };
type Agent = { call(tool: string, args: JsonObject): Promise<unknown>; close(): Promise<void> };
type Body = { id: string; token: string; passed: boolean; findings: { message: string }[] };

interface Harness {
  KEYS: { workflow: string };
  folder(files: object): string;
  program(): string;
  readLines<T>(path: string): T[];
  receiptOf(reply: unknown): Receipt | undefined;
  upstream(tools: unknown, call: (tool: string, args: JsonObject) => object): Promise<{ url: string }>;
  proxy(
    config: object,
    files: object,
  ): Promise<{
    api(key: string, method: string, path: string, body: object): Promise<{ body: Body }>;
    connect(token: string): Promise<Agent>;
    kill(): Promise<void>;
  }>;
}

const LEAST_VERIFIED = 0.8;
const RUNS = join(ROOT, "../shared/runs");
const harness = (await import(join(ROOT, "../shared/tools/harness.mjs"))) as Harness;
const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { every: { type: "string", default: "1" }, drop: { type: "boolean" }, verbose: { type: "boolean" } },
});

const keyOf = (tool: string, args: JsonObject): string =>
  tool + canonical(JSON.parse(JSON.stringify(args, (_, value: unknown) => value ?? undefined)) as JsonObject);

async function score(name: string): Promise<boolean> {
  const file = (base: string): string => join(RUNS, name, base);
  const { tools } = JSON.parse(readFileSync(file("tools.json"), "utf8")) as { tools: unknown[] };
  // With exactly these tools, `init` would copy the shipped adapter.
  tools.push({ name: "get_version", inputSchema: { type: "object" } });
  const { now } = JSON.parse(readFileSync(file("suite.json"), "utf8")) as { now: string };
  const tasks = new Map(harness.readLines<Task>(file("tasks.jsonl.gz")).map((task) => [task.task, task]));
  const runs = harness
    .readLines<Run>(file("runs.jsonl.gz"))
    .filter(({ correct, disputed }) => correct && !disputed)
    .filter((_, index) => index % Number(flags.every) === 0);

  const answers = new Map<string, JsonObject>();
  const remember = (reads: Read[] = []): void =>
    reads.forEach((read) => answers.set(keyOf(read.tool, read.arguments), read.result));
  let current: Step | undefined;
  const backend = await harness.upstream(tools, (tool, args) => {
    const step = current && keyOf(tool, args) === keyOf(current.tool, current.arguments) ? current : undefined;
    remember(step?.reads);
    const result = step?.result ?? answers.get(keyOf(tool, args));
    return result ? { result } : { error: { code: -32602, message: "Invalid params: no answer was recorded" } };
  });
  const cwd = harness.folder({});
  await promisify(execFile)(process.execPath, [harness.program(), "init", "--name", "up", "--", backend.url], { cwd });
  const guard = await harness.proxy(
    { clock: now, upstreams: { up: { url: backend.url, adapter: "up.yaml" } }, policies: ["policy.yaml"] },
    {
      // A recording never changes its mind, so waiting for it would only take time.
      "up.yaml": `${readFileSync(join(cwd, "adapters/up.yaml"), "utf8")}\ndefaults: { settle: 0s }\n`,
      "policy.yaml": { allow: ["up.*"], rules: [{ id: "all", tools: ["up.*"], then: "auto_approve" }] },
    },
  );
  const post = async (path: string, body: object) => (await guard.api(harness.KEYS.workflow, "POST", path, body)).body;

  /** Plays a run. With `dropped`, it stops at that write, which is acknowledged and not applied. */
  async function play(run: Run, dropped?: Step) {
    const task = tasks.get(run.task);
    answers.clear();
    remember(task?.reads);
    const { id, token } = await post("/v1/runs", { agent: "agent", subject: task?.subject, isolated: true });
    const agent = await guard.connect(token);
    const played: { step: Step; receipt: Receipt | undefined }[] = [];
    for (const step of run.steps) {
      current = step === dropped ? { ...step, reads: [] } : step;
      played.push({ step, receipt: harness.receiptOf(await agent.call(step.tool, step.arguments)) });
      if (step === dropped) break;
    }
    current = undefined;
    await agent.close();
    return { played, verdict: await post(`/v1/runs/${id}/finish`, {}) };
  }

  const total = { writes: 0, verified: 0, failed: 0, dropped: 0, caught: 0, passed: 0 };
  const note = (...words: unknown[]) => flags.verbose && console.log(JSON.stringify(words).slice(0, 420));
  for (const run of runs) {
    const { played, verdict } = await play(run);
    const writes = played.filter(({ step }) => step.reads && !step.lost);
    total.writes += writes.length;
    for (const { step, receipt } of writes) {
      if (receipt?.outcome === "verified") total.verified++;
      else note(step.tool, receipt?.outcome, receipt?.why, receipt?.findings);
    }
    const isAlarm = played.some(({ step, receipt }) => !step.lost && /mismatch|unknown/.test(receipt?.outcome ?? ""));
    if (isAlarm || !(verdict.passed || run.steps.some(({ lost }) => lost))) {
      total.failed++;
      note("failed", run.id, verdict.findings);
    }
    for (const { step } of flags.drop ? writes.filter((write) => write.step.reads?.length) : []) {
      const outcome = (await play(run, step)).played.at(-1)?.receipt?.outcome;
      total.dropped++;
      if (outcome === "mismatch") total.caught++;
      else note("dropped", step.tool, outcome);
      if (outcome === "verified") total.passed++;
    }
  }
  await guard.kill();
  const drops = flags.drop
    ? `, dropped writes caught ${total.caught}/${total.dropped} and verified ${total.passed}`
    : "";
  console.log(
    `${name}: writes verified ${total.verified}/${total.writes}, correct runs failed ${total.failed}/${runs.length}${drops}`,
  );
  return total.verified >= LEAST_VERIFIED * total.writes && total.failed + total.passed === 0;
}

let isMet = true;
for (const name of positionals.length > 0 ? positionals : readdirSync(RUNS)) isMet = (await score(name)) && isMet;
process.exit(isMet ? 0 : 1);
