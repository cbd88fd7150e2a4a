import type { Command } from "commander";
import { clip } from "../../../shared/util/text.ts";
import type { InboxItem } from "../../client.ts";
import { type CommonOptions, withCommonOptions } from "../input/options.ts";
import { localTime, printResult } from "../output/listing.ts";
import { indent, oneLine, say } from "../output/terminal.ts";
import { type Connection, withErrand } from "../stack/connection.ts";
import { commandsFor, describePending } from "../tasks/pending.ts";

export function define(command: Command): void {
  withCommonOptions(command)
    .addHelpText("after", "\nEach item is shown in full, with the commands that decide it.")
    .action((options: CommonOptions) =>
      withErrand(options, async (connection) => {
        const items = await connection.client.pending();
        if (items.length === 0 && !options.json) return say("Nothing waits for you.");
        printResult(options, items, items.map((item) => describeItem(connection, item)).join("\n\n"));
      }),
    );
}

function describeItem(connection: Connection, item: InboxItem): string {
  return [
    oneLine(`Task ${item.taskId} of ${item.requester}: ${clip(item.goal, 200)}`),
    describePending(item),
    `To decide, by ${localTime(item.expiresAt)}:`,
    indent(commandsFor(connection, item.taskId, item).join("\n")),
  ].join("\n");
}
