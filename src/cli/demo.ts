import type { Command } from "commander";
import { paintFor } from "../base/paint.js";
import { createDemoHold, watchUntilInterrupted } from "../demo/demo-hold.js";
import { withDemoEnvironment } from "../demo/environment.js";
import { Printer } from "../demo/printer.js";
import { runScenes } from "../demo/run-scenes.js";
import { abortOnSignal } from "./interrupt.js";

export function define(command: Command): void {
  command
    .option("--stay", "keep the console running afterwards, with a hold to decide (the default on a terminal)")
    .option("--no-stay", "exit after the last scene");
  command.action(async ({ stay = process.stdout.isTTY }: { stay?: boolean }) => {
    const { stdout } = process;
    const signal = abortOnSignal();
    const printer = new Printer((text) => stdout.write(text), paintFor(stdout));
    printer.say("A scripted agent works a real help desk, without Readback and then with it.");
    printer.say(printer.paint("dim", "Every result below comes from an MCP call or from the help desk's database."));
    try {
      await withDemoEnvironment(async (environment) => {
        if (!(await runScenes(environment, printer, signal))) process.exitCode = 1;
        const held = await createDemoHold(environment, printer);
        if (stay) await watchUntilInterrupted(environment, held, printer, signal);
        else printer.say("The demo ends here, and the link with it. To use one, run it in a terminal or with --stay.");
      });
    } catch (error) {
      // Ctrl-C reaches the servers too, so any call in progress fails.
      if (!signal.aborted) throw error;
    }
  });
}
