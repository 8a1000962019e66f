import type { Command } from "commander";
import { paintFor } from "../base/paint.js";
import { createDemoHold, watchUntilInterrupted } from "../demo/hand-over.js";
import { Printer } from "../demo/narrator.js";
import { withDemoEnvironment } from "../demo/stage.js";
import { runScenes } from "../demo/story.js";
import { abortOnSignal } from "./interrupt.js";

export function define(command: Command): void {
  command
    .option("--stay", "keep the console running afterwards, with a hold to decide (the default on a terminal)")
    .option("--no-stay", "exit after the last scene");
  command.action(async ({ stay = process.stdout.isTTY }: { stay?: boolean }) => {
    const { stdout } = process;
    const signal = abortOnSignal();
    const narrator = new Printer((text) => stdout.write(text), paintFor(stdout));
    narrator.say("A scripted agent works a real help desk, without Readback and then with it.");
    narrator.say(narrator.paint("dim", "Every result below comes from an MCP call or from the help desk's database."));
    try {
      await withDemoEnvironment(async (stage) => {
        if (!(await runScenes(stage, narrator, signal))) process.exitCode = 1;
        const held = await createDemoHold(stage, narrator);
        if (stay) await watchUntilInterrupted(stage, held, narrator, signal);
        else narrator.say("The demo ends here, and the link with it. To use one, run it in a terminal or with --stay.");
      });
    } catch (error) {
      // Ctrl-C reaches the servers too, so any call in progress fails.
      if (!signal.aborted) throw error;
    }
  });
}
