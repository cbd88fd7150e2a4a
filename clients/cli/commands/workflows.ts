import { type Command, Option } from "commander";
import { ErrandError } from "../../../shared/util/errors.ts";
import type { JsonObject } from "../../../shared/util/json.ts";
import { clip } from "../../../shared/util/text.ts";
import { readPlan } from "../input/files.ts";
import { type CommonOptions, examples, param, withCommonOptions } from "../input/options.ts";
import { printList, printResult } from "../output/listing.ts";
import { withErrand } from "../stack/connection.ts";

type SaveOptions = CommonOptions & { plan?: string; task?: string; param?: JsonObject; description?: string };

export function define(command: Command): void {
  withCommonOptions(command.command("list"))
    .description("List the config's workflows and your own (the default)")
    .action(list);
  const saving = command
    .command("save <name>")
    .description("Save a plan as your own workflow, replacing any of yours with that name")
    .addOption(new Option("--plan <file>", "the plan").conflicts(["task", "param"]))
    .option("--task <id>", "a task that succeeded, whose plan is saved")
    .option("--param <name=value>", "with --task: a value in its plan to make a parameter; may be repeated", param)
    .option("--description <text>", "when to use it, for the planner and for people");
  withCommonOptions(saving)
    .addHelpText(
      "after",
      examples("workflows save nightly --plan nightly.js", "workflows save fares --task TASK --param to=PEK"),
    )
    .action(save);
  withCommonOptions(command.command("delete <name>")).description("Delete one of your own").action(remove);
}

async function list(options: CommonOptions): Promise<void> {
  printList(options, await withErrand(options, ({ client }) => client.workflows()), {
    columns: {
      WORKFLOW: ({ name }) => name,
      FROM: ({ saved }) => (saved ? "you" : "config"),
      PARAMS: ({ params }) => params.join(", ") || "-",
      DESCRIPTION: ({ description }) => clip(description, 80),
    },
    whenEmpty: "No workflows.",
  });
}

async function save(name: string, options: SaveOptions): Promise<void> {
  const { task: taskId, param: params, description } = options;
  if (options.plan === undefined && taskId === undefined)
    throw new ErrandError("bad_request", "Give --plan FILE or --task ID.");
  const plan = options.plan === undefined ? undefined : await readPlan(options.plan);
  await withErrand(options, async ({ client, command }) => {
    const workflow = await client.saveWorkflow(name, { plan, taskId, params, description });
    const flags = workflow.params.flatMap((each) => ["--param", `${each}=VALUE`]);
    printResult(options, workflow, `Saved. To run it: ${command("run", "--workflow", name, ...flags)}`);
  });
}

async function remove(name: string, options: CommonOptions): Promise<void> {
  await withErrand(options, ({ client }) => client.deleteWorkflow(name));
  printResult(options, { deleted: true }, `Deleted the workflow ${name}.`);
}
