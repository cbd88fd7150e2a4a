import { basename } from "node:path";
import type { Usage } from "../../../shared/task/schema.ts";
import { matchesGlob } from "../../../shared/util/glob.ts";
import type { ErrandClient, Pending, Task, TaskRequest } from "../../client.ts";
import { readInput } from "../input/files.ts";
import { fired } from "../output/signals.ts";
import type { Case } from "./case.ts";
import { type FirstPlan, firstPlanOf } from "./first-plan.ts";
import { faultsOf, holds } from "./judge.ts";

export type CaseResult = Usage &
  Pick<Task, "answer" | "result" | "error"> & {
    id: string;
    mode: string;
    passed: boolean;
    faults: string[];
    ms: number;
    taskId?: string;
    firstPlan?: FirstPlan;
  };

export type Trial = Pick<TaskRequest, "limits"> & { mode: NonNullable<TaskRequest["mode"]>; signal?: AbortSignal };

/** Gives nothing if `signal` fires first. No task is left running or waiting. */
export async function runCase(client: ErrandClient, given: Case, trial: Trial): Promise<CaseResult | undefined> {
  const { id, goal, tags: _tags, files, decisions, expect, ...request } = given;
  const { mode, limits, signal = new AbortController().signal } = trial;
  const uploads = await Promise.all(
    files.map(async (file) =>
      typeof file === "string"
        ? client.upload(basename(file), await readInput(file))
        : client.upload(file.name, file.text),
    ),
  );
  const began = performance.now();
  const started = await client.createTask({
    ...request,
    input: goal,
    mode,
    limits,
    files: uploads.map(({ id }) => id),
  });
  const task = await Promise.race([carryThrough(client, started.id, decisions), fired(signal)]);
  const ms = Math.round(performance.now() - began);
  if (!task?.endedAt) await client.cancel(started.id, { wait: 25 });
  if (!task) return undefined;

  const { answer, result, error, usage } = task;
  const faults = task.status === "succeeded" ? faultsOf(expect, task) : [whyUnfinished(task)];
  const firstPlan = firstPlanOf(await client.trace(task.id));
  return {
    id,
    mode,
    passed: faults.length === 0,
    faults,
    answer,
    result,
    error,
    ...usage,
    ms,
    taskId: task.id,
    firstPlan,
  };
}

/** Until the task ends, or waits for something that the case does not script. Each decision is used once. */
async function carryThrough(client: ErrandClient, taskId: string, decisions: Case["decisions"]): Promise<Task> {
  const unused = new Set(decisions);
  for (;;) {
    const task = await client.settled(taskId);
    if (task.endedAt) return task;
    for (const pending of task.pending) {
      const scripted = [...unused].find((each) => isFor(pending, each));
      if (!scripted) return { ...task, pending: [pending] };
      unused.delete(scripted);
      const { tool: _tool, args: _args, ...decision } = scripted;
      await client.decide(taskId, pending.id, decision);
    }
  }
}

function isFor(pending: Pending, { tool, args, decision }: Case["decisions"][number]): boolean {
  const kinds = { approve: ["approval"], done: ["unknown_outcome"], retry: ["unknown_outcome"], deny: [pending.kind] };
  return (
    (decision ? kinds[decision] : ["question"]).includes(pending.kind) &&
    (tool === undefined || (pending.tool !== undefined && matchesGlob(tool, pending.tool))) &&
    (args === undefined || holds(pending.args, args))
  );
}

function whyUnfinished({ status, error, pending: [pending] }: Task): string {
  if (!pending) return error?.message ?? `The task was ${status}.`;
  const subject = pending.question ?? (pending.tool ? `${pending.tool}(${JSON.stringify(pending.args)})` : "its plan");
  return `It waited for a person, and the case scripts no decision on: ${subject}`;
}
