import type { Failure } from "../errors.ts";
import { canonical, isObject } from "../json.ts";
import { planGraph } from "../plan/graph.ts";
import type { Journal } from "../store/journal.ts";
import { clip } from "../text.ts";
import { planDenial } from "./policy.ts";
import type { TaskRecord } from "./records.ts";
import {
  failureOfRound,
  finalStep,
  lineageOf,
  planText,
  roundOf,
  type StepState,
  type TaskState,
  threadOf,
} from "./state.ts";

const MOST_NAMED = 5;
const CAUSE_LENGTH = 500;

/** What an answer is recorded with when writes have failed: why the task fails all the same, or what was assumed. */
export async function judgeFailedWrites(journal: Journal): Promise<TaskRecord[]> {
  const { state } = journal;
  const denial = planDenial(threadOf(state));
  if (denial) return [{ type: "fell_short", error: denial }];

  const writes = [...state.steps.values()].filter((step) => step.writes);
  const failed = writes.filter((step) => step.status === "failed" && !isMadeGood(state, step));
  const unhandled = failed.filter((step) => !wasMade(step) && !isHandledByAuthor(state, step));
  const corrections = await findCorrections(journal, writes, unhandled);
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

/** It is known to have had its effect, even if its result could not be used. */
function wasMade(step: StepState): boolean {
  return step.status === "completed" || (step.uncertain && step.fatal === true);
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

/**
 * Pairs failed calls with later calls of the same tool that stand in for them. Among several calls of a tool, a later
 * one may well be for another item, so it counts only if it keeps a value that no other call that was made has.
 */
async function findCorrections(
  journal: Journal,
  writes: StepState[],
  failed: StepState[],
): Promise<Map<StepState, StepState>> {
  const corrections = new Map<StepState, StepState>();
  const valuesOf = async (step: StepState): Promise<string[]> => {
    const args = await journal.load(step.args);
    return [...new Set((isObject(args) ? Object.values(args) : [args]).map(canonical))];
  };
  for (const tool of new Set(failed.map((step) => step.tool))) {
    const made = writes.filter((step) => step.tool === tool && wasMade(step));
    const holders = new Map<string, StepState[]>();
    for (const step of made)
      for (const value of await valuesOf(step)) holders.set(value, [...(holders.get(value) ?? []).slice(0, 1), step]);
    for (const step of failed.filter((each) => each.tool === tool)) {
      const candidates = isOnlyCall(journal.state, step)
        ? [made, ...(await valuesOf(step)).map((value) => holders.get(value) ?? [])]
        : made.length > 1
          ? (await valuesOf(step)).map((value) => holders.get(value) ?? [])
          : [];
      const [later] =
        candidates.find(([one, other]) => one && !other && writes.indexOf(one) > writes.indexOf(step)) ?? [];
      if (later) corrections.set(step, later);
    }
  }
  return corrections;
}

/** Whether its plan meant to call the tool just once. */
function isOnlyCall(state: TaskState, step: StepState): boolean {
  const sites = planGraph(planText(roundOf(state, step.round))).filter(({ tool }) => tool === step.tool);
  return sites.length <= 1 && !step.site.includes("[");
}

function describe({ id, tool, error }: StepState): string {
  return `${tool} (step ${id}) failed: ${clip(error?.message ?? "", CAUSE_LENGTH).replace(/(?<![.!?…])$/, ".")}`;
}

function shortfallOf(undone: StepState[]): Failure {
  const more = undone.length > MOST_NAMED ? [`So did ${undone.length - MOST_NAMED} more.`] : [];
  return {
    code: undone.every(({ error }) => error?.code === "denied") ? "denied" : "incomplete",
    message: ["Not all was done.", ...undone.slice(0, MOST_NAMED).map(describe), ...more].join(" "),
  };
}
