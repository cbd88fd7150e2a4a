import type { Failure } from "../util/errors.ts";
import { planDenial } from "./policy.ts";
import type { Ending } from "./records.ts";
import { type TaskState, threadOf } from "./state.ts";

/** The error that a task ends with. Whoever reads only that must learn of a write that may have happened. */
export function finalError(state: TaskState, { status, error }: Ending): Failure | undefined {
  if (!error) return undefined;
  // After a denial, only the model's reply was left to go wrong.
  const { code, message } = (status === "failed" && planDenial(threadOf(state))) || error;
  const warnings = [...state.steps.values()]
    .filter((step) => step.uncertain && !step.fatal)
    .map(
      ({ id, tool }) =>
        `The write ${tool} (step ${id}) may have happened: its outcome is unknown, so check before you repeat it.`,
    );
  return { code, message: [message, ...warnings].join(" ") };
}
