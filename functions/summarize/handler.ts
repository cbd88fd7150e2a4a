import { isAnswerDue, publish, publishAnswer } from "../../shared/answer/publish.ts";
import { modelsOf } from "../../shared/model/models.ts";
import { modelRound } from "../../shared/prompt/model-round.ts";
import { mainAssignment } from "../../shared/prompt/objective.ts";
import { type Shift, stateHandler } from "../../shared/runtime/context.ts";
import { CANCEL_CHECK_MS } from "../../shared/runtime/polling.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { StateHandler } from "../../shared/runtime/state-input.ts";
import { type Round, stepsOf, threadOf } from "../../shared/task/state.ts";

export function createHandler(services: Services): StateHandler {
  return stateHandler(services, summarize);
}

async function summarize(shift: Shift): Promise<void> {
  const { services, journal } = shift;
  const { state } = journal;
  if (!isAnswerDue(shift)) return;
  const signal = shift.watch(() => CANCEL_CHECK_MS);
  const assignment = mainAssignment(shift);

  const last = threadOf(state).at(-1) as Round;
  const { outcome } = last;
  if (outcome?.kind !== "answer") {
    const hasModel = modelsOf(services).describe({ role: "summary", model: assignment.agent?.model }) !== undefined;
    if (!hasModel && outcome?.kind === "summarize" && !outcome.explicit) {
      const lastStep = stepsOf(state, last).findLast((step) => step.output);
      return publish(shift, { result: lastStep?.output ? await journal.load(lastStep.output) : null }, signal);
    }
    await modelRound(shift, assignment, { role: "summary", signal });
  }
  await publishAnswer(shift, signal);
}
