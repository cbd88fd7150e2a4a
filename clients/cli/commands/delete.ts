import type { Command } from "commander";
import { type CommonOptions, withCommonOptions } from "../input/options.ts";
import { printResult } from "../output/listing.ts";
import { withErrand } from "../stack/connection.ts";

export function define(command: Command): void {
  withCommonOptions(command.argument("<task>", "the task's id"))
    .addHelpText("after", "\nThis cannot be undone. Copies of its files that you have saved are left alone.")
    .action((id: string, options: CommonOptions) =>
      withErrand(options, async ({ client }) => {
        await client.deleteTask(id);
        printResult(options, { deleted: true }, `Deleted task ${id}.`);
      }),
    );
}
