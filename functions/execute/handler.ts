import pLimit from "p-limit";
import type { Config } from "../../shared/config/config.ts";
import { revealFrom } from "../../shared/config/secrets.ts";
import { catalogueOf } from "../../shared/prompt/catalogue.ts";
import { mainObjective } from "../../shared/prompt/objective.ts";
import { conclude, momentOf } from "../../shared/runtime/conclude.ts";
import { type HandlerContext, stateHandler } from "../../shared/runtime/context.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { StateHandler } from "../../shared/runtime/state-input.ts";
import { isLeased, nextWork } from "../../shared/task/next.ts";
import { threadOf } from "../../shared/task/state.ts";
import { planIsComing, publishPlainAnswer, watchIntervalMs } from "./plan-handoff.ts";
import { prepare } from "./prepare.ts";
import { runRound } from "./run-round.ts";
import type { Runner } from "./runner/types.ts";
import { runSubTask } from "./sub-task.ts";
import { type Toolbox, toolboxOf } from "./toolbox.ts";

const MARGIN_MS = 10_000;

type Tooling = { config: Config; toolbox: Toolbox };
type RunnerBase = Pick<Runner, "ctx" | "signal" | "parking" | "marginMs">;

export function createHandler(services: Services, config: Config): StateHandler & { close(): Promise<void> } {
  const tooling = { config, toolbox: toolboxOf(config, revealFrom(services.secrets)) };
  return Object.assign(
    stateHandler(services, (ctx) => execute(ctx, tooling)),
    { close: tooling.toolbox.close },
  );
}

/** One Execute works on a task at a time. Its lease lasts to its hard deadline, so that it cannot outlive it. */
async function execute(ctx: HandlerContext, tooling: Tooling): Promise<void> {
  const { services, journal, holder, deadline, position } = ctx;
  const claimed = await journal.append((state) => {
    const moment = momentOf(services);
    const hasWork = position.next === "plan" || nextWork(state, moment.now).kind === "execute";
    const isFree =
      !ctx.isOver(state) &&
      !isLeased(state, moment) &&
      !state.rounds.some(({ parent, status }) => parent && status === "open");
    return hasWork && isFree ? [{ type: "claimed", holder, until: deadline, boot: services.leaseEpoch }] : [];
  });
  if (claimed.length === 0) return;

  const marginMs = Math.min(MARGIN_MS, (deadline - services.clock.now()) / 10);
  const signal = ctx.watch(() => watchIntervalMs(ctx), marginMs / 2);
  const parking: Runner["parking"] = {};
  let parked = false;
  try {
    await work({ ctx, signal, parking, marginMs }, tooling);
    if (parking.limit) await ctx.halt(parking.limit);
    parked = !parking.handBack && (journal.state.pending.size > 0 || parking.wakeAt !== undefined);
  } finally {
    const released = { type: "released", parked, wakeAt: parked ? parking.wakeAt : undefined } as const;
    await Promise.all([
      journal.append((state) => (state.lease?.holder === holder ? [released] : [])),
      conclude(services, journal),
    ]);
  }
  await publishPlainAnswer(ctx, signal);
}

async function work(base: RunnerBase, { config, toolbox }: Tooling): Promise<void> {
  const { ctx, signal, parking } = base;
  const { services, journal } = ctx;
  const { state } = journal;
  if (state.task.needsPreparing && !state.prepared) await prepare(ctx, toolbox, signal);
  await journal.until(() => !planIsComing(ctx), signal);
  const round = threadOf(state).at(-1);
  if (!round || round.status === "abandoned" || round.outcome || signal.aborted) return;

  const runner: Runner = {
    ...{ ...base, config, progressed: false },
    catalogue: await catalogueOf(services, state.prepared?.catalogue),
    slots: pLimit(config.concurrency),
    runSubTask: (call, step, args) => runSubTask(runner, call, step, args),
    entryOf: toolbox.lookUp(),
  };
  await runRound(runner, round, { ...mainObjective(ctx), depth: 0 });
  parking.handBack ||= signal.aborted;
}
