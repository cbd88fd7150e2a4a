import type { Journal } from "../store/journal.ts";
import { planDenial } from "../task/policy.ts";
import type { TaskRecord } from "../task/records.ts";
import {
  failureOfRound,
  finalStep,
  lineageOf,
  roundOf,
  type StepState,
  type TaskState,
  threadOf,
  wasMade,
} from "../task/state.ts";
import type { Failure } from "../util/errors.ts";
import { clip } from "../util/text.ts";
import { findCorrections } from "./corrections.ts";

const MOST_NAMED = 5;
const CAUSE_LENGTH = 500;

/** What an answer is recorded with when writes have failed: why the task fails all the same, or what was assumed. */
export async function judgeFailedWrites(journal: Journal): Promise<TaskRecord[]> {
  const { state } = journal;
  const denial = planDenial(threadOf(state));
  if (denial) return [{ type: "fell_short", error: denial }];

  const writes = [...state.steps.values()].filter((step) => step.writes);
  // A fallback stands or falls with the call that it was tried for.
  const fallbacks = new Set(writes.map((step) => step.fallback));
  const failed = writes.filter((step) => step.status === "failed" && !fallbacks.has(step) && !isMadeGood(state, step));
  const unhandled = failed.filter((step) => !wasMade(step) && !isHandledByAuthor(state, step));
  const corrections = await findCorrections(journal, unhandled);
  const undone = unhandled.filter((step) => !corrections.has(step));
  if (undone.length > 0) return [{ type: "fell_short", error: shortfallOf(undone) }];

  const notes = failed.slice(0, MOST_NAMED).map((step) => {
    const correction = corrections.get(step);
    return correction
      ? `Step ${correction.id} is taken to replace step ${step.id}, which called ${step.tool} with other arguments and failed.`
      : `The task went on after this: ${describe(step)}`;
  });
  if (failed.length > MOST_NAMED) notes.push(`${failed.length - MOST_NAMED} more writes failed too.`);
  return notes.map((text) => ({ type: "note", text }));
}

/** By the very same call, or by a fallback. */
function isMadeGood(state: TaskState, step: StepState): boolean {
  const alike = state.stepsByHash.get(step.hash) ?? [];
  return alike.slice(step.occurrence - 1).some((each) => finalStep(each) !== step && wasMade(finalStep(each)));
}

/** A plan that a person wrote, and that caught the failure, has said what it means. */
function isHandledByAuthor(state: TaskState, step: StepState): boolean {
  const rounds = lineageOf(state, step).map(({ round }) => roundOf(state, round));
  return rounds.find((round) => round.by === "model" || !failureOfRound(round))?.by === "caller";
}

function describe(step: StepState): string {
  const { id, tool, error } = step;
  const own = `${tool} (step ${id}) failed: ${clip(error?.message ?? "", CAUSE_LENGTH).replace(/(?<![.!?…])$/, ".")}`;
  return step.fallback?.error ? `${own} ${describe(step.fallback)}` : own;
}

function shortfallOf(undone: StepState[]): Failure {
  const more = undone.length > MOST_NAMED ? [`So did ${undone.length - MOST_NAMED} more.`] : [];
  return {
    code: undone.every((step) => finalStep(step).error?.code === "denied") ? "denied" : "incomplete",
    message: ["Not all was done.", ...undone.slice(0, MOST_NAMED).map(describe), ...more].join(" "),
  };
}
