import type { Command } from "commander";
import { readPlan } from "../input/files.ts";
import { examples } from "../input/options.ts";
import { type DecideOptions, decide, withDecideOptions, withItemArguments } from "../tasks/decide.ts";

export function define(command: Command): void {
  withItemArguments(command).option("--plan <file>", "for a plan review: run this plan in its place");
  withDecideOptions(command)
    .addHelpText("after", examples("approve TASK p1 --follow", "approve TASK p1 --plan edited.js"))
    .action(async (taskId: string, itemId: string | undefined, options: DecideOptions & { plan?: string }) => {
      const plan = options.plan === undefined ? undefined : await readPlan(options.plan);
      const decision = { decision: "approve", plan } as const;
      await decide({ taskId, itemId, decision, kinds: plan ? ["plan"] : ["approval", "plan"] }, options);
    });
}
