import pLimit from "p-limit";
import { answeredRound, publishAnswer } from "../../shared/answer/publish.ts";
import type { Config } from "../../shared/config/config.ts";
import { revealFrom } from "../../shared/config/secrets.ts";
import type { ToolSpec } from "../../shared/config/tool.ts";
import { catalogueOf } from "../../shared/prompt/catalogue.ts";
import { mainAssignment } from "../../shared/prompt/objective.ts";
import { conclude, momentOf } from "../../shared/runtime/conclude.ts";
import { type Shift, stateHandler } from "../../shared/runtime/context.ts";
import { CANCEL_CHECK_MS, pollPaceMs } from "../../shared/runtime/polling.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { StateHandler } from "../../shared/runtime/state-input.ts";
import { isClaimed, nextWork } from "../../shared/task/next.ts";
import { WORKFLOW_PREFIX } from "../../shared/task/rounds.ts";
import { type Round, threadOf } from "../../shared/task/state.ts";
import { prepare } from "./prepare.ts";
import { runRound } from "./run-round.ts";
import type { Execution } from "./runner/types.ts";
import { createMcpServers, type McpServers } from "./sources/mcp/servers.ts";
import { type Entry, entryFor, type Toolbox, toolboxOf } from "./sources/toolbox.ts";
import { runSubTask } from "./sub-task.ts";

const MARGIN_MS = 10_000;
const TOKEN_COUNT_MS = 500;

type Equipment = { config: Config; toolbox: Toolbox; mcp: McpServers };
type Spell = Pick<Execution, "shift" | "signal" | "parking" | "marginMs">;

export function createHandler(services: Services, config: Config): StateHandler & { close(): Promise<void> } {
  const mcp = createMcpServers(config.mcpServers, revealFrom(services.secrets));
  const equipment = { config, toolbox: toolboxOf(config), mcp };
  return Object.assign(
    stateHandler(services, (shift) => execute(shift, equipment)),
    { close: mcp.close },
  );
}

/** One Execute works on a task at a time. Its claim lasts to its hard deadline, so that it cannot outlive it. */
async function execute(shift: Shift, equipment: Equipment): Promise<void> {
  const { services, journal, holder, deadline, position } = shift;
  const claimed = await journal.append((state) => {
    const moment = momentOf(services);
    const hasWork = position.next === "plan" || nextWork(state, moment.now).kind === "execute";
    const isFree =
      !shift.isOver(state) &&
      !isClaimed(state, moment) &&
      !state.rounds.some(({ parent, status }) => parent && status === "open");
    return hasWork && isFree ? [{ type: "claimed", holder, until: deadline, boot: services.boot }] : [];
  });
  if (claimed.length === 0) return;

  const marginMs = Math.min(MARGIN_MS, (deadline - services.clock.now()) / 10);
  const pace = (): number => (awaitsPlan(shift) ? pollPaceMs(journal.state, services.clock.now()) : CANCEL_CHECK_MS);
  const signal = shift.watch(pace, marginMs / 2);
  const parking: Execution["parking"] = {};
  let parked = false;
  try {
    await work({ shift, signal, parking, marginMs }, equipment);
    if (parking.limit) await shift.halt(parking.limit);
    parked = !parking.handBack && (journal.state.pending.size > 0 || parking.wakeAt !== undefined);
  } finally {
    const released = { type: "released", parked, wakeAt: parked ? parking.wakeAt : undefined } as const;
    await Promise.all([
      journal.append((state) => (state.claim?.holder === holder ? [released] : [])),
      conclude(services, journal),
    ]);
  }
  if (await hasPlainAnswer(shift, signal)) await publishAnswer(shift, signal);
}

function planIsComing({ services, journal: { state }, position }: Shift): boolean {
  const isAsked = position.next === "plan" && state.rounds.length < position.round;
  return isAsked && nextWork(state, services.clock.now()).kind === "plan";
}

/** Plan ends its work on a round by recording the reply's tokens. */
function isCounted({ by, tokens }: Round): boolean {
  return by !== "model" || tokens !== undefined;
}

function awaitsPlan(shift: Shift): boolean {
  const last = threadOf(shift.journal.state).at(-1);
  return planIsComing(shift) || (last !== undefined && !isCounted(last));
}

/** An answer that needs no model is published from here, which saves the task a state. Summarize takes any other. */
async function hasPlainAnswer(shift: Shift, signal: AbortSignal): Promise<boolean> {
  const { services, journal } = shift;
  const round = answeredRound(shift);
  if (!round || journal.state.task.request.resultSchema) return false;
  // A finished task must show all its tokens.
  await Promise.race([journal.until(() => isCounted(round), signal), services.clock.sleep(TOKEN_COUNT_MS, signal)]);
  return isCounted(round) && !signal.aborted;
}

async function work(spell: Spell, { config, toolbox, mcp }: Equipment): Promise<void> {
  const { shift, signal, parking } = spell;
  const { services, journal } = shift;
  const { state } = journal;
  if (state.task.needsPreparing && !state.prepared) await prepare(shift, toolbox, mcp, signal);
  await journal.until(() => !planIsComing(shift), signal);
  const round = threadOf(state).at(-1);
  if (!round || round.status === "abandoned" || round.outcome || signal.aborted) return;

  const others = new Map<string, Entry>();
  const execution: Execution = {
    ...{ ...spell, config, progressed: false },
    catalogue: await catalogueOf(services, state.prepared?.catalogue),
    slots: pLimit(config.concurrency),
    runSubTask: (call, step, args) => runSubTask(execution, call, step, args),
    entryOf(spec: ToolSpec): Entry {
      const isWorkflow = spec.name.startsWith(WORKFLOW_PREFIX);
      const entry =
        toolbox.get(spec.name) ??
        others.get(spec.name) ??
        entryFor(isWorkflow ? { ...spec, engine: true } : mcp.toolFor(spec));
      others.set(spec.name, entry);
      return entry;
    },
  };
  await runRound(execution, round, { ...mainAssignment(shift), depth: 0 });
  parking.handBack ||= signal.aborted;
}
