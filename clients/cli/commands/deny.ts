import type { Command } from "commander";
import { examples } from "../input/options.ts";
import { type DecideOptions, decide, withDecideOptions, withItemArguments } from "../tasks/decide.ts";

export function define(command: Command): void {
  withDecideOptions(withItemArguments(command))
    .addHelpText("after", examples('deny TASK p1 --reason "Wrong customer"'))
    .action(async (taskId: string, itemId: string | undefined, options: DecideOptions) => {
      await decide({ taskId, itemId, decision: { decision: "deny" } }, options);
      // That the task then fails is what was asked for.
      if (!options.follow) process.exitCode = 0;
    });
}
