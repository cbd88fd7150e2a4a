import { type Command, Option } from "commander";
import { ErrandError } from "../../../shared/util/errors.ts";
import { jsonOrText } from "../../../shared/util/exact-json.ts";
import { examples } from "../input/options.ts";
import { type DecideOptions, decide, withDecideOptions, withItemArguments } from "../tasks/decide.ts";

type Options = DecideOptions & { done?: boolean; retry?: boolean; result?: string };

export function define(command: Command): void {
  withItemArguments(command)
    .option("--done", "it had its effect, so go on")
    .option("--result <json>", "with --done: what it returned, for the steps that need it")
    .addOption(new Option("--retry", "it had no effect, so run it again").conflicts(["done", "result"]));
  withDecideOptions(command)
    .addHelpText("after", examples(`resolve TASK p2 --done --result '{"reference":"A17"}'`, "resolve TASK p2 --retry"))
    .action(async (taskId: string, itemId: string | undefined, options: Options) => {
      if (!options.done && !options.retry)
        throw new ErrandError("bad_request", "Give --done if the call had its effect, or --retry to run it again.");
      const output = options.result === undefined ? undefined : jsonOrText(options.result);
      const decision = { decision: options.done ? "done" : "retry", output } as const;
      await decide({ taskId, itemId, decision, kinds: ["unknown_outcome"] }, options);
    });
}
