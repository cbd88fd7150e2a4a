import { modelRound } from "../../shared/prompt/model-round.ts";
import { mainObjective } from "../../shared/prompt/objective.ts";
import { type HandlerContext, stateHandler } from "../../shared/runtime/context.ts";
import { CANCEL_CHECK_MS } from "../../shared/runtime/polling.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { StateHandler } from "../../shared/runtime/state-input.ts";
import { nextWork } from "../../shared/task/next.ts";
import { abandonOpenRounds, nextRoundNumber } from "../../shared/task/rounds.ts";
import type { Failure } from "../../shared/util/errors.ts";

export function createHandler(services: Services): StateHandler {
  return stateHandler(services, plan);
}

async function plan(ctx: HandlerContext): Promise<void> {
  const { services, journal, position } = ctx;
  if (
    nextRoundNumber(journal.state) === position.round &&
    nextWork(journal.state, services.clock.now()).kind === "plan"
  ) {
    return modelRound(ctx, mainObjective(ctx), { role: "planner", signal: ctx.watch(() => CANCEL_CHECK_MS) });
  }
  // This is a second invocation. The first may be dead, and Execute must not wait on it.
  const error: Failure = { code: "interrupted", message: "Plan was invoked again before its reply was whole." };
  await journal.append((state) => abandonOpenRounds(state, error, ({ round }) => round === position.round));
}
