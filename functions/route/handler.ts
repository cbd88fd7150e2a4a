import * as z from "zod";
import { shortlistFor } from "../../shared/prompt/shortlist.ts";
import { momentOf } from "../../shared/runtime/conclude.ts";
import { MOST_HOPS, type Shift, stateHandler } from "../../shared/runtime/context.ts";
import { executionUrl, runOfExecution, wake } from "../../shared/runtime/executions.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { Hop, StateHandler } from "../../shared/runtime/state-input.ts";
import { openNextRun } from "../../shared/service/control.ts";
import { expireOverdue } from "../../shared/service/decisions.ts";
import { admitTask } from "../../shared/service/submit.ts";
import type { Journal } from "../../shared/store/journal.ts";
import { isClaimed, next } from "../../shared/task/next.ts";
import type { TaskRecord } from "../../shared/task/records.ts";
import { parseTaskRequest } from "../../shared/task/request.ts";
import { abandonOpenRounds, nextRoundNumber } from "../../shared/task/rounds.ts";
import { ErrandError, type Failure, messageOf } from "../../shared/util/errors.ts";
import { clip } from "../../shared/util/text.ts";

const caughtSchema = z.object({ failure: z.object({ Error: z.string().optional(), Cause: z.string().optional() }) });
const CUT_OFF: Failure = { code: "interrupted", message: "The reply was cut off before it was whole." };

export function createHandler(services: Services): StateHandler {
  const actions = { route: resume, recover: resume, abandon: abandonPlan, wait: keepToken };
  return stateHandler(
    services,
    (shift) => actions[shift.hop.action ?? "route"](shift),
    (hop, taskId) => admitDirect(services, hop, taskId),
  );
}

/** An execution that was started straight on the state machine brings its task with it. */
async function admitDirect(services: Services, { execution, state }: Hop, id: string): Promise<Journal | undefined> {
  if (!runOfExecution(execution).direct) return undefined;
  try {
    return await admitTask(services, { user: "admin" }, parseTaskRequest(state), { id, execution });
  } catch (error) {
    throw error instanceof ErrandError && !error.retryable ? new ErrandError("refused", messageOf(error)) : error;
  }
}

async function resume(shift: Shift): Promise<void> {
  const { services, journal } = shift;
  if (shift.position.hops >= MOST_HOPS) return openNextRun(services, journal);
  const needsShortlist = journal.state.rounds.length === 0 && !journal.state.shortlist;
  const shortlist = needsShortlist ? await shortlistFor(shift) : undefined;
  const crash = caughtFailure(shift.hop);
  await journal.append((state) => {
    if (shift.isOver(state)) return [];
    const moment = momentOf(services);
    // An Execute that still holds the task may be writing an agent's round, and its time is still being counted.
    if (isClaimed(state, moment) && state.routed) return crash ? [{ type: "interrupted", error: crash }] : [];
    const records: TaskRecord[] = [{ type: "routed", executionUrl: executionUrl(services, state), shortlist }];
    const lostClaim = state.claim && !isClaimed(state, moment);
    if (lostClaim) records.push({ type: "released" });
    const error =
      crash ?? (lostClaim ? { code: "interrupted", message: "Execute stopped without handing back." } : undefined);
    if (error) records.push({ type: "interrupted", error });
    return [...records, ...abandonOpenRounds(state, CUT_OFF), ...expireOverdue(state, moment.now)];
  });
}

/** Tells the Execute in the other branch that no more of the plan will come, even if none of it came. */
async function abandonPlan({ journal, hop, position: { round }, isOver }: Shift): Promise<void> {
  const error = { code: "interrupted", message: `Plan failed: ${caughtFailure(hop)?.message}` };
  await journal.append((state) => {
    if (isOver(state)) return [];
    if (nextRoundNumber(state) !== round) return abandonOpenRounds(state, error, (open) => open.round === round);
    return [
      { type: "round_opened", round, by: "model" },
      { type: "round_abandoned", round, error },
    ];
  });
}

/** A decision and the token race. Each is journalled, and whichever lands second sends the wake-up. */
async function keepToken({ services, journal, hop }: Shift): Promise<void> {
  const token = z.string().parse(hop.token);
  await journal.append(() => [{ type: "token", token }]);
  if (next(journal.state, momentOf(services)).kind !== "ask") await wake(services, { tokens: [token] });
}

function caughtFailure({ state, action }: Hop): Failure | undefined {
  const failure = action === "route" ? undefined : caughtSchema.safeParse(state).data?.failure;
  if (!failure) return undefined;
  const detail = /"errorMessage":"((?:[^"\\]|\\.)*)"/.exec(failure.Cause ?? "")?.[1] ?? failure.Cause;
  return { code: "interrupted", message: clip(`${failure.Error}: ${detail}`, 1000) };
}
