import { maskFor } from "../privacy/placeholders.ts";
import type { Journal } from "../store/journal.ts";
import type { Turn } from "../store/task-index.ts";
import { maskerOf } from "../task/masker.ts";
import type { TaskState } from "../task/state.ts";
import type { Json } from "../util/json.ts";

/** What later turns need, to go on masking a task's credentials and to restore its placeholders. */
export function masksOf({ task, credentials }: TaskState): Turn["masks"] {
  if (credentials.length === 0) return undefined;
  return Object.fromEntries(credentials.map((credential) => [maskFor(credential, task.id), credential]));
}

/** Masks the earlier turns' credentials in this task too. It records only those that it meets. */
export function inheritCredentials(journal: Journal, turns: Turn[]): Turn[] {
  const credentials = turns.flatMap(({ masks = {} }) => Object.values(masks));
  for (const credential of credentials) maskerOf(journal.state).add(credential);
  if (credentials.length > 0) journal.learn(journal.state.task.request as Json);
  return turns;
}
