import { pollIntervalMs } from "../runtime/polling.ts";
import type { Journal } from "../store/journal.ts";
import type { TaskEvent } from "../task/schema.ts";
import { statusOf } from "../task/state.ts";
import type { Clock } from "../util/clock.ts";
import { type EventLog, openEventLog } from "../views/events.ts";
import { type Caller, checkTaskId, noSuchTask, owns } from "./caller.ts";

type Watcher = Pick<Caller, "clock" | "signal">;

const LONGEST_WAIT_SECONDS = 25;
/** A streaming Lambda runs on after its client has gone, so nobody may follow a task for long. */
const LONGEST_FOLLOW_MS = 5 * 60_000;
const WAITING_INTERVAL_MS = 2000;
/** A supplied plan of quick tools is over within this, so a caller looks more often at first. */
const YOUNG_TASK = { ageMs: 250, intervalMs: 10 };

function intervalOf(clock: Clock, { state }: Journal): number {
  if (statusOf(state) === "waiting")
    return Math.min(WAITING_INTERVAL_MS, Math.max(100, (clock.now() - state.lastAt) / 10));
  return clock.now() - state.createdAt < YOUNG_TASK.ageMs ? YOUNG_TASK.intervalMs : pollIntervalMs(state, clock.now());
}

/** Keeps the journal fresh until what it gives is aborted: by its holder, after `forMs`, or when the caller goes away. */
function keepFresh({ clock, signal }: Watcher, journal: Journal, forMs: number): AbortController {
  const done = new AbortController();
  void clock.sleep(forMs, AbortSignal.any([signal, done.signal])).then(() => done.abort());
  void journal.follow(() => intervalOf(clock, journal), done.signal);
  return done;
}

export function isSettled({ state }: Journal): boolean {
  return !["queued", "running"].includes(statusOf(state));
}

export async function holdUntilSettled(watcher: Watcher, journal: Journal, seconds?: number): Promise<void> {
  if (!seconds) return;
  const watch = keepFresh(watcher, journal, Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000);
  await journal.until(() => isSettled(journal), watch.signal).finally(() => watch.abort());
}

async function ownEvents(caller: Caller, id: string, afterId?: string): Promise<EventLog> {
  const log = await openEventLog(caller, checkTaskId(id), afterId);
  if (!log || !owns(caller, log.journal)) throw noSuchTask(id);
  return log;
}

export async function readEvents(caller: Caller, id: string): Promise<TaskEvent[]> {
  return (await ownEvents(caller, id)).take();
}

/** Refuses before it yields anything. If the batches end with no `result`, follow again after the last event's id. */
export async function followEvents(caller: Caller, id: string, afterId?: string): Promise<AsyncIterable<TaskEvent[]>> {
  return batchesOf(caller, await ownEvents(caller, id, afterId));
}

async function* batchesOf(watcher: Watcher, { journal, take, hasMore }: EventLog): AsyncIterable<TaskEvent[]> {
  const watch = keepFresh(watcher, journal, LONGEST_FOLLOW_MS);
  try {
    do {
      yield await take();
      await journal.until((state) => hasMore() || state.finished !== undefined, watch.signal);
    } while (hasMore() && !watch.signal.aborted);
  } finally {
    watch.abort();
  }
}
