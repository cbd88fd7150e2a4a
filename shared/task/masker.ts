import { Masker } from "../privacy/mask.ts";
import type { TaskState } from "./state.ts";

const maskers = new WeakMap<TaskState, { masker: Masker; added: number }>();

/** Masks by all that the task is known to hold. */
export function maskerOf(state: TaskState): Masker {
  const cached = maskers.get(state) ?? { masker: new Masker(state.task.id), added: 0 };
  maskers.set(state, cached);
  for (const credential of state.credentials.slice(cached.added)) cached.masker.add(credential);
  cached.added = state.credentials.length;
  return cached.masker;
}
