import { type Command, Option } from "commander";
import { FINAL_STATUSES } from "../../../shared/config/choices.ts";
import type { FinalStatus } from "../../../shared/task/schema.ts";
import { examples, type StackOptions, wholeNumber, withStackOptions } from "../input/options.ts";
import { say, spellOut } from "../output/terminal.ts";
import { withErrand } from "../stack/connection.ts";

type Options = StackOptions & { status?: FinalStatus; level?: number; limit?: number; allUsers?: boolean };

export function define(command: Command): void {
  command
    .addOption(new Option("--status <status>", "only tasks that ended so").choices(FINAL_STATUSES))
    .option(
      "--level <number>",
      "only tasks with an error at this level: 1 transient, 2 repairable, 3 strategic, 4 fatal, or 0 for none",
      wholeNumber(0, 4),
    )
    .option("--limit <number>", "stop after this many, newest first", wholeNumber(1))
    .option("--all-users", "everyone's tasks, which only admin may export");
  withStackOptions(command)
    .addHelpText(
      "after",
      examples("export --status succeeded --level 0 > good.jsonl", "export --level 3 --all-users > hard.jsonl"),
    )
    .action(exportTraces);
}

async function exportTraces(options: Options): Promise<void> {
  const { status, level, limit, allUsers } = options;
  const written = new Set<string>();
  await withErrand(options, async ({ client }) => {
    for await (const trace of client.export({ status, level, users: allUsers ? "all" : "own" })) {
      // This starts over if the stack that it borrowed leaves.
      if (written.has(trace.metadata.id)) continue;
      const closed = await new Promise((done) => process.stdout.write(`${lineOf(trace)}\n`, done));
      if (closed || written.add(trace.metadata.id).size === limit) return;
    }
  });
  say(`Exported ${written.size} ${written.size === 1 ? "task" : "tasks"}.`);
}

/** JSON leaves some characters bare that a terminal obeys, or that a reader takes for the end of a line. */
function lineOf(value: unknown): string {
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, spellOut);
}
