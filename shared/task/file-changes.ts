import type { Manifest } from "../config/manifest.ts";
import { traitsOf } from "../tools/traits.ts";
import { isObject, type JsonObject } from "../util/json.ts";
import type { Stored } from "./records.ts";
import type { StepState, TaskState } from "./state.ts";

function inline(stored?: Stored): JsonObject | undefined {
  return stored && "json" in stored && isObject(stored.json) ? stored.json : undefined;
}

/** The later steps that may change what a step that works on the task's files would give, or undo what it did. */
export function changesSince(manifest: Manifest, state: TaskState, step: StepState): StepState[] {
  const { reads, makes } = traitsOf(manifest, step);
  const usesTables = reads === "tables" || makes === "table";
  if (step.writes || !(usesTables || reads === "documents" || makes === "file")) return [];
  const steps = [...state.steps.values()];
  return steps.slice(steps.indexOf(step) + 1).filter((later) => {
    if (later.writes || later.status !== "completed") return false;
    const made = traitsOf(manifest, later).makes;
    if (made === "table") return usesTables;
    const name = made === "file" && inline(later.output)?.name;
    return !!name && (makes !== "file" || name === inline(step.output)?.name);
  });
}

/** Whether a later plan has made this very call again, with the same data read another way. */
export function isSuperseded(manifest: Manifest, state: TaskState, step: StepState): boolean {
  const last = state.stepsByHash.get(step.hash)?.at(-1);
  if (traitsOf(manifest, step).reads !== "tables" || last?.status !== "completed") return false;
  if (last.parent !== step.parent || last.round <= Math.max(...step.rounds)) return false;
  const after = changesSince(manifest, state, last);
  const between = changesSince(manifest, state, step).filter((change) => !after.includes(change));
  // Another file or sheet under the same name is other data, and both results may be wanted.
  const isReload = (change: StepState): boolean =>
    traitsOf(manifest, change).makes === "table" && !inline(change.args)?.sheet;
  return between.length > 0 && between.every(isReload);
}
