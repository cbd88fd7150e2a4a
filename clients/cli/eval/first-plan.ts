import { checkPlan } from "../../../shared/language/check.ts";
import { type ErrorCode, isOfClass } from "../../../shared/util/error-codes.ts";
import type { TaskEvent } from "../../client.ts";

export type FirstPlan = { parsed: boolean; ranClean: boolean; usesAnswer: boolean };

/** How native tool calls are written down as a plan. */
const NATIVE_CALLS = /^(?:(?:tools\[".*"\]\(\{.*\}\);|\/\/ .*)\n)+$/;
const CUT_OFF: ErrorCode = "model_truncated";

/** What became of the model's first reply, if that was a plan. */
export function firstPlanOf(trace: TaskEvent[]): FirstPlan | undefined {
  const plans = trace.flatMap(({ event, data }) => (event === "plan" && data.status !== "streaming" ? [data] : []));
  const first = plans.find(
    ({ error, text }) =>
      !error || isOfClass(error.code, "bad_plan", "invalid_call") || (error.code === CUT_OFF && text),
  );
  if (!first || NATIVE_CALLS.test(first.text) || first.text === "report(params)") return undefined;
  if (first.error) return { parsed: false, ranClean: false, usesAnswer: false };
  return {
    parsed: true,
    ranClean: trace.some(({ event, data }) => event === "task_summary" && data.round === first.round && !data.error),
    usesAnswer: checkPlan(first.text, { isTool: () => true, toolNames: [] }).answers,
  };
}
