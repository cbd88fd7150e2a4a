import type { Services } from "../../shared/runtime/services.ts";
import { reassignItems } from "../../shared/service/approvers.ts";
import type { Principal } from "../../shared/service/submit.ts";
import { Journal } from "../../shared/store/journal.ts";
import { ErrandError } from "../../shared/util/errors.ts";

export function noSuchTask(id: string): ErrandError {
  return new ErrandError("not_found", `There is no task with the id ${id}.`);
}

export function checkTaskId(id: string): string {
  if (!/^t_[0-9a-f]{24}$/.test(id)) throw noSuchTask(id.slice(0, 100));
  return id;
}

/** Another user's task is reported as missing, just as one that does not exist. */
export async function ownTask(services: Services, { user }: Principal, id: string): Promise<Journal> {
  const journal = await Journal.open(services, checkTaskId(id));
  if (journal?.state.task.user !== user) throw noSuchTask(id);
  await reassignItems(services, journal);
  return journal;
}
