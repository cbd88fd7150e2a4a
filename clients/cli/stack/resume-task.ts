import { holdUntilSettled } from "../../../functions/api/watch.ts";
import { tendTask } from "../../../functions/events/sweep.ts";
import type { Services } from "../../../shared/runtime/services.ts";
import { Journal } from "../../../shared/store/journal.ts";
import { statusOf } from "../../../shared/task/state.ts";
import type { Status } from "../../client.ts";

/** The sweep, for one task. It reads the journal, because an approver cannot follow another's task through the API. */
export async function resumeTask(services: Services, id: string, untilSettled: boolean): Promise<Status | undefined> {
  const journal = await Journal.open(services, id);
  if (!journal) return undefined;
  await tendTask(services, journal);
  while (untilSettled && ["queued", "running"].includes(statusOf(journal.state)))
    await holdUntilSettled(services, journal, 25, new AbortController().signal);
  return statusOf(journal.state);
}
