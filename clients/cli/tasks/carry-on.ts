import type { Command } from "commander";
import type { Task } from "../../client.ts";
import { type FollowOptions, withFollowOptions } from "../input/options.ts";
import { printResult } from "../output/listing.ts";
import { interruption } from "../output/signals.ts";
import { type Connection, resume } from "../stack/connection.ts";
import { followTask } from "./follow.ts";

export type CarryOnOptions = FollowOptions & { follow?: boolean };

export function withCarryOnOptions(command: Command): Command {
  return withFollowOptions(
    command.option("--follow", "follow the task to its end, as is always done when no stack is running"),
  );
}

/** Does something that sets a task going again. A stack that ends with this command has to see the task through. */
export async function carryOn(
  connection: Connection,
  id: string,
  options: CarryOnOptions,
  { isOwn, act }: { isOwn: boolean; act(): Promise<Pick<Task, "id" | "status" | "error">> },
): Promise<void> {
  const { client, ownStack, command } = connection;
  if (isOwn && (ownStack || options.follow)) {
    const past = await client.trace(id);
    const interrupted = interruption();
    await act();
    await resume(connection, id);
    return followTask(connection, id, options, { past, interrupted, cancels: ownStack !== undefined });
  }
  const task = await act();
  const status = (await resume(connection, id, { untilSettled: true })) ?? task.status;
  const next = isOwn ? ` To follow it: ${command("follow", id)}` : "";
  printResult(
    options,
    { ...task, status },
    `Task ${id}: ${status}.${task.error ? ` ${task.error.message}` : ""}${next}`,
  );
}
