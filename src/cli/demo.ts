import type { Command } from "commander";
import { paintFor } from "../base/paint.js";
import { handOver, stayUp } from "../demo/hand-over.js";
import { Narrator } from "../demo/narrator.js";
import { withStage } from "../demo/stage.js";
import { tellStory } from "../demo/story.js";
import { interruption } from "./interrupt.js";

export function define(command: Command): void {
  command
    .option("--stay", "keep the console up afterwards, with a hold to decide (the default on a terminal)")
    .option("--no-stay", "end with the story");
  command.action(async ({ stay = process.stdout.isTTY }: { stay?: boolean }) => {
    const { stdout } = process;
    const signal = interruption();
    const narrator = new Narrator((text) => stdout.write(text), paintFor(stdout));
    narrator.say("A scripted agent works a real help desk, without Readback and then with it.");
    narrator.say(narrator.paint("dim", "Every result below comes from an MCP call or from the help desk's database."));
    try {
      await withStage(async (stage) => {
        if (!(await tellStory(stage, narrator, signal))) process.exitCode = 1;
        const held = await handOver(stage, narrator);
        if (stay) await stayUp(stage, held, narrator, signal);
        else narrator.say("The demo ends here, and the link with it. To use one, run it in a terminal or with --stay.");
      });
    } catch (error) {
      // Ctrl-C reaches the servers too, so whatever was under way fails.
      if (!signal.aborted) throw error;
    }
  });
}
