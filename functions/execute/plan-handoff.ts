import { answeredRound, publishAnswer } from "../../shared/answer/publish.ts";
import type { HandlerContext } from "../../shared/runtime/context.ts";
import { CANCEL_CHECK_MS, pollIntervalMs } from "../../shared/runtime/polling.ts";
import { nextWork } from "../../shared/task/next.ts";
import { threadOf } from "../../shared/task/state.ts";

/** Plan may have died with its model call open, so it is waited for no longer than this. */
const CALL_END_MS = 500;

/** Whether Plan, which runs beside this Execute, has yet to open its round. */
export function planIsComing({ services, journal: { state }, position }: HandlerContext): boolean {
  const isAsked = position.next === "plan" && state.rounds.length < position.round;
  return isAsked && nextWork(state, services.clock.now()).kind === "plan";
}

/** The journal is read often while Plan may write to it, and otherwise only to notice a cancel. */
export function watchIntervalMs(ctx: HandlerContext): number {
  const { state } = ctx.journal;
  const planIsAtWork = planIsComing(ctx) || threadOf(state).at(-1)?.modelCallOpen;
  return planIsAtWork ? pollIntervalMs(state, ctx.services.clock.now()) : CANCEL_CHECK_MS;
}

/** An answer that needs no model is published from here, which saves the task a state. Summarize takes any other. */
export async function publishPlainAnswer(ctx: HandlerContext, signal: AbortSignal): Promise<void> {
  const { services, journal } = ctx;
  const round = answeredRound(ctx);
  if (!round || journal.state.task.request.resultSchema) return;
  // A task must not finish while its model call has more to record.
  await Promise.race([journal.until(() => !round.modelCallOpen, signal), services.clock.sleep(CALL_END_MS, signal)]);
  if (!round.modelCallOpen && !signal.aborted) await publishAnswer(ctx, signal);
}
