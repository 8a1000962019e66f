import type { Command } from "commander";
import { paintFor } from "../base/paint.js";
import { Narrator } from "../demo/narrator.js";
import { withStage } from "../demo/stage.js";
import { tellStory } from "../demo/story.js";
import { interruption } from "./interrupt.js";

export function define(command: Command): void {
  command.action(async () => {
    const { stdout } = process;
    const signal = interruption();
    const narrator = new Narrator((text) => stdout.write(text), paintFor(stdout));
    narrator.say("A scripted agent works a real help desk, without Readback and then with it.");
    narrator.say(narrator.paint("dim", "Every result below comes from an MCP call or from the help desk's database."));
    try {
      await withStage(async (stage) => {
        if (!(await tellStory(stage, narrator, signal))) process.exitCode = 1;
      });
    } catch (error) {
      // Ctrl-C reaches the servers too, so whatever was under way fails.
      if (!signal.aborted) throw error;
    }
  });
}
