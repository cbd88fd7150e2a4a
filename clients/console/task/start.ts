import type { Task, TaskRequest } from "../../client.ts";
import { go } from "../state/route.ts";
import { api, refresh } from "../state/session.ts";

let unconfirmed: { body: string; idempotencyKey: string } | undefined;

/** Sending the same request again after a failure makes no second task, even if only the reply was lost. */
export async function startTask(request: TaskRequest): Promise<Task> {
  const body = JSON.stringify(request);
  if (unconfirmed?.body !== body) unconfirmed = { body, idempotencyKey: crypto.randomUUID() };
  const task = await api().createTask(request, { idempotencyKey: unconfirmed.idempotencyKey });
  unconfirmed = undefined;
  go("tasks", task.id);
  void refresh();
  return task;
}
