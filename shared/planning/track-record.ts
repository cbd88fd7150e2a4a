import { fingerprint } from "../json.ts";
import { endpointFor } from "../model/endpoint.ts";
import type { Services } from "../services.ts";
import { getItem, type Key, putItem } from "../store/table.ts";
import type { Shift } from "../task/shift.ts";
import { failureOfRound, type Round, type TaskState, threadOf } from "../task/state.ts";

/** Whether each recent task ran with no stumble, oldest first, by the way in which it began. */
type TrackRecord = Record<"plans" | "steps", boolean[]>;

const KEPT = 12;
const FEWEST_TO_JUDGE = 6;
/** While plans do poorly, one task in this many goes the other way, so that a verdict can be overturned. */
const TRIAL_EVERY = 8;
/** A guessed id shows only as a tool's refusal. A tool that is broken counts against both ways alike. */
const STUMBLE =
  /^(plan_\w+|unknown_tool|bad_arguments|bad_call|missing_field|empty_reply|model_truncated|tool_failed|check_failed)$/;

function recordKey(services: Services, { task }: TaskState): Key | undefined {
  const model = task.request.agent === undefined ? undefined : services.manifest.agents[task.request.agent]?.model;
  const planner = endpointFor(services, { role: "planner", model });
  // Kept for each user, so that nobody's goals can slow another's tasks.
  return planner && (task.request.mode ?? "auto") === "auto"
    ? { pk: `PLANNER#${task.user}`, sk: planner.model }
    : undefined;
}

async function readRecord(services: Services, key: Key | undefined): Promise<TrackRecord> {
  return (key && (await getItem<TrackRecord>(services.table, key))) ?? { plans: [], steps: [] };
}

/** Undefined while there are too few marks to tell. */
function cleanShare(marks: boolean[]): number | undefined {
  return marks.length < FEWEST_TO_JUDGE ? undefined : marks.filter(Boolean).length / marks.length;
}

function isStumble(round: Round): boolean {
  return round.by === "model" && STUMBLE.test(failureOfRound(round)?.code ?? "");
}

/** Whether `auto` should go step by step from the start: most plans need repair, and steps may do better. */
export async function plansPoorly({ services, journal }: Shift): Promise<boolean> {
  const { plans, steps } = await readRecord(services, recordKey(services, journal.state));
  const byPlans = cleanShare(plans) ?? 1;
  if (byPlans >= 0.5) return false;
  const isTrial = Number.parseInt(fingerprint(journal.taskId).slice(0, 6), 16) % TRIAL_EVERY === 0;
  const stepsLead = (cleanShare(steps) ?? 1) > byPlans;
  return isTrial ? !stepsLead : stepsLead;
}

/** Call as the model is asked again. A task that stumbles may never reach an answer, so it is marked at once. */
export async function noteStumble(services: Services, state: TaskState, thread: Round[]): Promise<void> {
  const first = thread.find(isStumble);
  if (first && first === thread.at(-1) && first.parent === undefined) await mark(services, state, false);
}

/**
 * Call as a task is answered. One that used no tool says nothing of plans. It does count against steps: some servers
 * drop `tools` without a word, and a model that never sees them never stumbles.
 */
export async function noteAnswer(services: Services, state: TaskState): Promise<void> {
  const thread = threadOf(state);
  const usedTools = thread.some((round) => round.by === "model" && round.statements.length > 0);
  if ((usedTools || state.stepwise) && !thread.some(isStumble)) await mark(services, state, usedTools);
}

/** Two tasks that are marked together may overwrite each other's mark, which a running tally can bear. */
async function mark(services: Services, state: TaskState, isClean: boolean): Promise<void> {
  const key = recordKey(services, state);
  if (!key || state.run > 1) return;
  const record = await readRecord(services, key);
  const way = state.stepwise ? "steps" : "plans";
  if (record[way].length === KEPT && record[way].every((earlier) => earlier === isClean)) return;
  await putItem(services.table, { ...key, data: { ...record, [way]: [...record[way], isClean].slice(-KEPT) } });
}
