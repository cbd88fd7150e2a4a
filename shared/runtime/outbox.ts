import { randomUUID } from "node:crypto";
import type { Journal } from "../store/journal.ts";
import { type Item, writeItems } from "../store/table.ts";
import { messageOf } from "../util/errors.ts";
import { type News, newsOf } from "../views/notices.ts";
import type { OutboxServices } from "./services.ts";

export const OUTBOX = "OUTBOX";

/** Has the events function look at a task's journal, and deliver whatever in it has not been delivered. */
export type Reminder = {
  taskId: string;
  /** When the news came about. */
  at: number;
  dueAt: number;
  /** Stands in for the journal of a task that has been deleted. */
  lastNews?: News[];
};

/** Longer than any append or deletion goes on trying. */
const SETTLING_MS = 120_000;
const MOST_LAST_NEWS = 5;

function reminders({ outbox }: OutboxServices, data: Reminder): Item<Reminder>[] {
  return outbox ? [{ pk: OUTBOX, sk: `${data.taskId}#${randomUUID()}`, data }] : [];
}

/** To be written once the record is in the journal. */
export function reminderAfter(services: OutboxServices, taskId: string, at: number): Item<Reminder>[] {
  return reminders(services, { taskId, at, dueAt: 0 });
}

/** To be written before the record, in case the function does not live to write the other. */
export function reminderBefore(services: OutboxServices, taskId: string, lastNews?: News[]): Item<Reminder>[] {
  const at = services.clock.now();
  return reminders(services, { taskId, at, dueAt: at + SETTLING_MS, lastNews });
}

/** Deleting a task must not swallow the news of its end. */
export function reminderOfDeletion(services: OutboxServices, journal: Journal): Item<Reminder>[] {
  if (!services.outbox) return [];
  const endings = newsOf(journal.entries, services.consoleUrl).filter(({ notice }) => !notice.pending);
  return reminderBefore(services, journal.taskId, endings.slice(-MOST_LAST_NEWS));
}

/** Hurries on what `reminderBefore` has already made sure of, so it never throws and need not be waited for. */
export async function announceNow(services: OutboxServices, taskId: string): Promise<void> {
  const items = reminderAfter(services, taskId, services.clock.now());
  await writeItems(services.table, items).then(
    () => services.outbox?.onWritten?.(items),
    (error: unknown) => services.log("warn", "The news is left to the sweep", { taskId, error: messageOf(error) }),
  );
}
