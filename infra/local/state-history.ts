import { appendFile, mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { StateMachine } from "aws-local-stepfunctions";
import { runOfExecution } from "../../shared/runtime/executions.ts";
import { taskBlobs } from "../../shared/store/values.ts";
import { codeOf } from "../../shared/util/errors.ts";
import type { Json } from "../../shared/util/json.ts";
import { BLOBS_FOLDER } from "./data-folder.ts";
import type { WritePolicy } from "./disk-space.ts";

/** One state of one execution, as the AWS console would list it. A failed attempt has `error` and no `output`. */
export type StateRecord = {
  execution: string;
  name: string;
  /** When the state was entered, in ISO form. */
  time: string;
  ms: number;
  output?: Json;
  error?: { name: string; cause: string };
};

type Events = ReturnType<StateMachine["run"]>["eventLogs"];

/** It lies among the task's blobs, so that deleting the task deletes it too. */
function historyPath(dataDir: string, taskId: string): string {
  return join(dataDir, BLOBS_FOLDER, taskBlobs(encodeURIComponent(taskId)), "states.jsonl");
}

function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
}

/** The states that a task has passed through, over all its runs, in the order they ended. Needs no running stack. */
export async function readStates(dataDir: string, taskId: string): Promise<StateRecord[]> {
  const text = (await readFile(historyPath(dataDir, taskId), "utf8").catch(ignoreMissing)) ?? "";
  return text.split("\n").flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      // Blank, or cut short by a crash or a full disk.
      return [];
    }
  });
}

/** Writes an execution's states to disk as they end. */
export async function recordStates(
  dataDir: string,
  execution: string,
  events: Events,
  write: WritePolicy,
): Promise<void> {
  const entered = new Map<string, number>();
  const path = historyPath(dataDir, runOfExecution(execution).taskId);
  await write(() => mkdir(dirname(path), { recursive: true }));
  for await (const event of events) {
    if (event.type === "StateEntered") entered.set(event.state.name, event.timestamp);
    if (event.type !== "StateExited" && event.type !== "StateFailed") continue;

    const { name } = event.state;
    const start = entered.get(name) ?? event.timestamp;
    const record: StateRecord = { execution, name, time: new Date(start).toISOString(), ms: event.timestamp - start };
    if (event.type === "StateFailed") record.error = { name: event.Error, cause: String(event.Cause) };
    else record.output = event.state.output as Json;
    await write(() => appendFile(path, `\n${JSON.stringify(record)}`)).catch(ignoreMissing);
  }
}
