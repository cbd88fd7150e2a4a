import { apply, fold } from "../task/fold.ts";
import type { Entry } from "../task/records.ts";
import { wasInterrupted } from "../task/reflection.ts";
import { failureOfRound, type Round, roundOf, stepOf, stepsOf, type TaskState } from "../task/state.ts";
import { isOfClass } from "../util/error-codes.ts";
import { isObject } from "../util/json.ts";

export const METRIC_NAMESPACE = "Errand";

/** Errors of level 1 to 4. */
export const ERROR_LEVELS = ["TransientErrors", "RepairableErrors", "StrategicErrors", "FatalErrors"] as const;

export type MetricName =
  | (typeof ERROR_LEVELS)[number]
  | "Decisions"
  | "ValidDecisions"
  | "ToolCalls"
  | "SuccessfulToolCalls"
  | "TasksEnded"
  | "TasksSucceeded"
  | "TasksFailed"
  | "TasksCancelled"
  | "TasksWithStrategicErrors"
  | "WorkTime"
  | "ModelCalls"
  | "InputTokens"
  | "OutputTokens"
  | "MaskedCredentials";
export type Metrics = Partial<Record<MetricName, number>>;

/** A point at which a task asks a person or ends, with what has happened since the point before. */
export type Milestone = {
  entry: Extract<Entry, { type: "pending_opened" | "finished" }>;
  metrics: Metrics;
  /** As it stood then. It moves on when the next milestone is asked for. */
  state: TaskState;
};

const ENDINGS = { succeeded: "TasksSucceeded", failed: "TasksFailed", cancelled: "TasksCancelled" } as const;

/** Every metric, from the journal alone. Each record counts towards one milestone, so a retry repeats nothing. */
export function* milestonesOf(entries: readonly Entry[]): Generator<Milestone> {
  const state = fold(entries.slice(0, 1));
  const judged = new Set<number>();
  const doubted = new Set<string | undefined>();
  let metrics: Metrics = {};
  let run = { workMsBefore: 0, reflected: false, halted: false };
  const add = (name: MetricName, amount: number | boolean = 1): void => {
    if (amount) metrics[name] = (metrics[name] ?? 0) + Number(amount);
  };

  for (const entry of entries.slice(1)) {
    apply(state, entry);
    switch (entry.type) {
      case "usage":
        add("ModelCalls", entry.modelCalls ?? 0);
        add("InputTokens", entry.inputTokens ?? 0);
        add("OutputTokens", entry.outputTokens ?? 0);
        break;
      case "step_completed":
      case "step_failed": {
        const ran = stepOf(state, entry.id).starts > 0;
        add("ToolCalls", ran);
        add("SuccessfulToolCalls", ran && entry.type === "step_completed");
        add("RepairableErrors", entry.type === "step_failed" && entry.error.code !== "denied");
        break;
      }
      case "step_deferred":
        add("TransientErrors", entry.wakeAt !== undefined);
        break;
      case "interrupted":
        add("TransientErrors");
        break;
      case "round_abandoned":
      case "round_ended": {
        const round = roundOf(state, entry.round);
        const cutShort = entry.type === "round_abandoned" && (state.stopping ?? round.error?.code === "edited");
        if (cutShort || judged.has(round.round)) break;
        judged.add(round.round);
        if (wasInterrupted(round)) {
          add(round.error?.code === "context_overflow" ? "RepairableErrors" : "TransientErrors");
          break;
        }
        const isFaulty = hasOwnFault(state, round);
        add("RepairableErrors", isFaulty);
        if (round.by !== "model") break;
        add("Decisions");
        const hasInvalidCall = stepsOf(state, round).some((step) => isOfClass(step.error?.code, "invalid_call"));
        add("ValidDecisions", !isFaulty && !hasInvalidCall);
        break;
      }
      case "reflection":
        add("StrategicErrors");
        run.reflected = true;
        break;
      case "alert":
        if (entry.error.code === "credential_masked") add("MaskedCredentials");
        else if (entry.error.code !== "unknown_outcome") {
          add("FatalErrors");
          run.halted = true;
        }
        break;
      case "pending_opened":
        // Counted here rather than at the task's end, which may be a week away.
        if (entry.kind === "unknown_outcome") {
          add("FatalErrors");
          doubted.add(entry.stepId);
        }
        yield { entry, metrics, state };
        metrics = {};
        break;
      case "finished": {
        const wasUnfit = state.task.unfit !== undefined;
        add("FatalErrors", !run.halted && (wasUnfit || isOfClass(entry.error?.code, "halted")));
        for (const { id, error } of state.steps.values()) {
          if (error?.code !== "unknown_outcome" || doubted.has(id)) continue;
          add("FatalErrors");
          doubted.add(id);
        }
        add("TasksEnded");
        add(ENDINGS[entry.status]);
        add("TasksWithStrategicErrors", run.reflected);
        add("WorkTime", state.workMs - run.workMsBefore);
        yield { entry, metrics, state };
        metrics = {};
        run = { workMsBefore: state.workMs, reflected: false, halted: false };
        break;
      }
    }
  }
}

/** Whether the reply or the plan was wrong in itself, rather than let down by a step. */
function hasOwnFault(state: TaskState, round: Round): boolean {
  const reply = round.reply && "json" in round.reply ? round.reply.json : undefined;
  const calls = isObject(reply) && Array.isArray(reply.calls) ? reply.calls : [];
  if (calls.some((call) => isObject(call) && call.malformed)) return true;
  const code = failureOfRound(round)?.code;
  // A summary may rightly ask for more work.
  if (code === undefined || code === "more_work") return false;
  return !stepsOf(state, round).some((step) => step.error?.code === code);
}

/** The levels, from 1 to 4, at which a task has had errors. */
export function errorLevelsOf(entries: readonly Entry[]): number[] {
  const all = Array.from(milestonesOf(entries), ({ metrics }) => metrics);
  return ERROR_LEVELS.flatMap((name, index) => (all.some((metrics) => metrics[name]) ? [index + 1] : []));
}
