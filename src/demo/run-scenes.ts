import { ReadbackClient } from "../client/index.js";
import { shownPath } from "../config/source.js";
import type { CallTool } from "./agent.js";
import { HELPDESK } from "./backend.js";
import type { Side, DemoEnvironment } from "./environment.js";
import type { Printer } from "./printer.js";
import { type Scene, SCENES } from "./scenes.js";

/** Runs each scene without the proxy and then with it. Returns whether every guarded scene ended correctly. */
export async function runScenes(environment: DemoEnvironment, printer: Printer, signal: AbortSignal): Promise<boolean> {
  const { paint } = printer;
  let [without, withProxy] = [0, 0];
  for (const [index, scene] of SCENES.entries()) {
    signal.throwIfAborted();
    printer.say(paint("bold", `\n${index + 1}. ${scene.title}`));
    printer.side("without");
    if (await runScene(scene, environment.direct, environment, printer)) without++;
    printer.side("with");
    if (await runScene(scene, environment.guarded, environment, printer)) withProxy++;
  }
  const of = (count: number): string => `${count} of ${SCENES.length}`;
  printer.say(
    paint("bold", `\nThe records came out right in ${of(without)} without Readback, and in ${of(withProxy)} with it.`),
  );
  printer.say(`The server, adapters and policy are in ${shownPath(HELPDESK)}.`);
  return withProxy === SCENES.length;
}

async function runScene(
  scene: Scene,
  { agent, backend, inRun }: Side,
  { url, approver }: DemoEnvironment,
  printer: Printer,
): Promise<boolean> {
  let allGood = true;
  const shown =
    (call: CallTool): CallTool =>
    async (tool, args, timeoutMs) => {
      const answer = await call(tool, args, timeoutMs);
      printer.call(tool, args, answer);
      return answer;
    };
  await scene.play({
    backend,
    call: shown(agent.call),
    async task(terms, work) {
      if (!inRun) {
        await work(shown(agent.call));
        return;
      }
      const { findings, undo } = await inRun(terms, (call) => work(shown(call)));
      for (const { message } of findings) printer.line(`the run fails: ${message}`);
      for (const { tool, outcome } of undo?.restored ?? []) printer.line(`${tool} is undone → ${outcome}`);
    },
    async approve(id) {
      const { summary } = await new ReadbackClient({ url, key: approver.key }).decide(id, "approve");
      printer.line(`${approver.id} approves "${summary}"`);
    },
    observe(text, good) {
      printer.observe(text, good);
      allGood &&= good;
    },
  });
  return allGood;
}
