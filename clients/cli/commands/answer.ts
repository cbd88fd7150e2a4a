import type { Command } from "commander";
import { ErrandError } from "../../../shared/util/errors.ts";
import { examples } from "../input/options.ts";
import { type DecideOptions, decide, withDecideOptions } from "../tasks/decide.ts";

export function define(command: Command): void {
  command
    .argument("<task>", "the task's id")
    .argument("<text>", "your answer, in quotes")
    .option("--item <id>", "which question, when several wait");
  withDecideOptions(command)
    .addHelpText("after", examples('answer TASK "The March figures"'))
    .action(async (taskId: string, answer: string, options: DecideOptions & { item?: string }) => {
      if (!answer.trim()) throw new ErrandError("bad_request", "The answer is empty.");
      await decide({ taskId, itemId: options.item, decision: { answer }, kinds: ["question"] }, options);
    });
}
