import { ReadbackClient } from "../client/index.js";
import { shownPath } from "../config/source.js";
import { HELPDESK } from "./backend.js";
import type { Printer } from "./narrator.js";
import { type Scene, SCENES } from "./scenes.js";
import type { Side, DemoEnvironment } from "./stage.js";

/** Runs each scene without the proxy and then with it. Returns whether every guarded scene ended correctly. */
export async function runScenes(stage: DemoEnvironment, narrator: Printer, signal: AbortSignal): Promise<boolean> {
  const { paint } = narrator;
  let [without, withProxy] = [0, 0];
  for (const [index, scene] of SCENES.entries()) {
    signal.throwIfAborted();
    narrator.say(paint("bold", `\n${index + 1}. ${scene.title}`));
    narrator.side("without");
    if (await runScene(scene, stage.direct, stage, narrator)) without++;
    narrator.side("with");
    if (await runScene(scene, stage.guarded, stage, narrator)) withProxy++;
  }
  const of = (count: number): string => `${count} of ${SCENES.length}`;
  narrator.say(
    paint("bold", `\nThe records came out right in ${of(without)} without Readback, and in ${of(withProxy)} with it.`),
  );
  narrator.say(`The server, adapters and policy are in ${shownPath(HELPDESK)}.`);
  return withProxy === SCENES.length;
}

async function runScene(
  scene: Scene,
  { agent, backend }: Side,
  { url, approver }: DemoEnvironment,
  narrator: Printer,
): Promise<boolean> {
  let allGood = true;
  await scene.play({
    backend,
    async call(tool, args, timeoutMs) {
      const answer = await agent.call(tool, args, timeoutMs);
      narrator.call(tool, args, answer);
      return answer;
    },
    async approve(id) {
      const { summary } = await new ReadbackClient({ url, key: approver.key }).decide(id, "approve");
      narrator.line(`${approver.id} approves "${summary}"`);
    },
    observe(text, good) {
      narrator.observe(text, good);
      allGood &&= good;
    },
  });
  return allGood;
}
