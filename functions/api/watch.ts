import { pollIntervalMs } from "../../shared/runtime/polling.ts";
import type { Services } from "../../shared/runtime/services.ts";
import type { Journal } from "../../shared/store/journal.ts";
import { statusOf } from "../../shared/task/state.ts";

const LONGEST_WAIT_SECONDS = 25;
const WAITING_INTERVAL_MS = 2000;
/** A supplied plan of quick tools is over within this, so a caller looks more often at first. */
const YOUNG_TASK = { ageMs: 250, intervalMs: 10 };

function intervalOf({ clock }: Services, { state }: Journal): number {
  if (statusOf(state) === "waiting")
    return Math.min(WAITING_INTERVAL_MS, Math.max(100, (clock.now() - state.lastAt) / 10));
  return clock.now() - state.createdAt < YOUNG_TASK.ageMs ? YOUNG_TASK.intervalMs : pollIntervalMs(state, clock.now());
}

/** Keeps the journal fresh while `use` runs. Its signal aborts after `forMs`, or when the caller goes away. */
export async function watching<T>(
  services: Services,
  journal: Journal,
  forMs: number,
  gone: AbortSignal,
  use: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const done = new AbortController();
  void services.clock.sleep(forMs, AbortSignal.any([gone, done.signal])).then(() => done.abort());
  void journal.follow(() => intervalOf(services, journal), done.signal);
  try {
    return await use(done.signal);
  } finally {
    done.abort();
  }
}

export async function holdUntilSettled(
  services: Services,
  journal: Journal,
  seconds: number | undefined,
  gone: AbortSignal,
): Promise<void> {
  if (!seconds) return;
  await watching(services, journal, Math.min(seconds, LONGEST_WAIT_SECONDS) * 1000, gone, (signal) =>
    journal.until((state) => !["queued", "running"].includes(statusOf(state)), signal),
  );
}
