import type { Command } from "commander";
import { type FollowOptions, withFollowOptions } from "../input/options.ts";
import { type Connection, resume, withErrand } from "../stack/connection.ts";
import { followTask } from "../tasks/follow.ts";

const HELP = `
Prompts, output and exit codes are those of \`errand run\`. Ctrl-C stops following.
If no stack was running, this command runs the task itself, and Ctrl-C cancels it.`;

export function define(command: Command): void {
  withFollowOptions(command.argument("<task>", "the task's id"))
    .addHelpText("after", HELP)
    .action((id: string, options: FollowOptions) =>
      withErrand(options, (connection) => follow(connection, id, options), { runsTasks: true }),
    );
}

async function follow(connection: Connection, id: string, options: FollowOptions): Promise<void> {
  // Only a task that is the caller's own is set going.
  await connection.client.task(id);
  await resume(connection, id);
  await followTask(connection, id, options, { cancels: connection.ownStack !== undefined });
}
