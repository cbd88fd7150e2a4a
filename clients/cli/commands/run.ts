import { type Command, Option } from "commander";
import { MODES, REPORT_FORMATS } from "../../../shared/config/choices.ts";
import { ErrandError } from "../../../shared/util/errors.ts";
import type { JsonObject } from "../../../shared/util/json.ts";
import type { TaskRequest } from "../../client.ts";
import { readInput, readPlan } from "../input/files.ts";
import { examples, type FollowOptions, param, repeated, withFollowOptions } from "../input/options.ts";
import { withErrand } from "../stack/connection.ts";
import { runTask } from "../tasks/start-task.ts";

type Options = FollowOptions &
  Pick<TaskRequest, "workflow" | "output" | "mode" | "agent"> & {
    file?: string[];
    plan?: string;
    param?: JsonObject;
    conversation?: string;
    review?: boolean;
  };

export function define(command: Command): void {
  command
    .argument("[goal]", "what you want done, in quotes")
    .option("--file <path>", "a file for the task; may be repeated", repeated)
    .addOption(new Option("--plan <file>", "run this plan, with no planning").conflicts("workflow"))
    .option("--workflow <name>", "run a saved workflow")
    .option("--param <name=value>", "a parameter of the plan or workflow; may be repeated", param)
    .addOption(new Option("--output <format>", "also make a report").choices(REPORT_FORMATS))
    .option("--conversation <id>", "any name; tasks that share one share a history and files")
    .addOption(new Option("--mode <mode>", "how to go about it (default: auto)").choices(MODES))
    .option("--agent <name>", "one of the config's agents")
    .option("--review", "show each plan for approval before any of it runs");
  withFollowOptions(command)
    .addHelpText(
      "after",
      `
The answer goes to stdout, and progress to stderr. Ctrl-C cancels the task.
Exits 0 on success, 2 if the task is left waiting for a person, and otherwise 1.
${examples(
  'run "Which region sold most?" --file sales.csv --output html',
  "run --plan refund.js --param order=00123 --param amount=5",
)}`,
    )
    .action(run);
}

async function run(goal: string | undefined, options: Options): Promise<void> {
  const { workflow, output, mode, agent } = options;
  if (!goal?.trim() && options.plan === undefined && workflow === undefined)
    throw new ErrandError("bad_request", "Give a goal in quotes, or --plan FILE, or --workflow NAME.");
  const request: TaskRequest = {
    ...{ workflow, output, mode, agent },
    input: goal,
    plan: options.plan === undefined ? undefined : await readPlan(options.plan),
    params: options.param,
    conversationId: options.conversation,
    reviewPlan: options.review,
  };
  const paths = [...new Set(options.file)];
  const attachments = await Promise.all(paths.map(async (path) => ({ path, content: await readInput(path) })));
  await withErrand(options, (connection) => runTask(connection, request, attachments, options), { runsTasks: true });
}
