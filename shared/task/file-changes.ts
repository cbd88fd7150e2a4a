import { isObject, type JsonObject } from "../util/json.ts";
import type { Stored } from "./records.ts";
import type { StepState, TaskState } from "./state.ts";

const LOAD_TABLE = "load_table";

function inline(stored?: Stored): JsonObject | undefined {
  return stored && "json" in stored && isObject(stored.json) ? stored.json : undefined;
}

function fileWritten({ tool, output }: StepState): unknown {
  return tool === "write_file" && inline(output)?.name;
}

/** Whether `later` may change what `step` would give, or undo what it did. */
function bearsOn(later: StepState, step: StepState): boolean {
  if (later.writes || later.status !== "completed") return false;
  if (later.tool === LOAD_TABLE) return step.tool === "sql" || step.tool === LOAD_TABLE;
  const name = fileWritten(later);
  return !!name && (step.tool !== "write_file" || name === fileWritten(step));
}

/** The later calls of `write_file` and `load_table` that bear on a step that works on the task's files. */
export function changesSince(state: TaskState, step: StepState): StepState[] {
  if (step.writes || !["sql", "read_file", "write_file", LOAD_TABLE].includes(step.tool)) return [];
  const steps = [...state.steps.values()];
  return steps.slice(steps.indexOf(step) + 1).filter((later) => bearsOn(later, step));
}

/** Whether a later plan has made this very call again, with the same data read another way. */
export function isSuperseded(state: TaskState, step: StepState): boolean {
  const last = state.stepsByHash.get(step.hash)?.at(-1);
  if (step.tool !== "sql" || last?.status !== "completed" || last.parent !== step.parent) return false;
  if (last.round <= Math.max(...step.rounds)) return false;
  const after = changesSince(state, last);
  const between = changesSince(state, step).filter((change) => !after.includes(change));
  // Another file or sheet under the same name is other data, and both results may be wanted.
  return between.length > 0 && between.every(({ tool, args }) => tool === LOAD_TABLE && !inline(args)?.sheet);
}
