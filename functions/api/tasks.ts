import { refuseIfPinned, requireWithinBounds } from "../../shared/service/bounds.ts";
import { cancelTask, deleteTask, retryTask } from "../../shared/service/control.ts";
import { submitTask } from "../../shared/service/submit.ts";
import type { Journal } from "../../shared/store/journal.ts";
import { stepSchema, type Task, taskRequestSchema, taskSchema } from "../../shared/task/schema.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import {
  deletedSchema,
  retryRequestSchema,
  taskListQuerySchema,
  taskListSchema,
  waitQuerySchema,
} from "../../shared/views/api-schemas.ts";
import { taskView, wholeStepView } from "../../shared/views/task.ts";
import { ownTask } from "./access.ts";
import { listTasks } from "./list-tasks.ts";
import type { Api, Request } from "./route-spec.ts";
import { holdUntilSettled } from "./watch.ts";

export function taskRoutes({ route, services }: Api): void {
  const waits = { query: waitQuerySchema, reply: taskSchema };
  const taskOf = ({ principal, param }: Request<unknown, unknown>): Promise<Journal> =>
    ownTask(services, principal, param("id"));
  const viewAfterWait = async (journal: Journal, { c, query }: Request<{ wait?: number }, unknown>): Promise<Task> => {
    await holdUntilSettled(services, journal, query.wait, c.req.raw.signal);
    return taskView(journal);
  };

  route(
    {
      method: "post",
      path: "/v1/tasks",
      summary: "Start a task",
      body: taskRequestSchema,
      headers: ["Idempotency-Key"],
      ...waits,
    },
    async (request) => {
      const key = request.c.req.header("idempotency-key") || undefined;
      return viewAfterWait(await submitTask(services, request.principal, request.body, key), request);
    },
  );

  route(
    {
      method: "get",
      path: "/v1/tasks",
      summary: "List your tasks, newest first",
      query: taskListQuerySchema,
      reply: taskListSchema,
    },
    ({ principal, query }) => listTasks(services, principal.user, query),
  );

  route({ method: "get", path: "/v1/tasks/:id", summary: "Read a task", ...waits }, async (request) =>
    viewAfterWait(await taskOf(request), request),
  );

  route(
    {
      method: "get",
      path: "/v1/tasks/:id/steps/:stepId",
      summary: "Read a step, with its whole arguments and result",
      reply: stepSchema,
    },
    async (request) => {
      const journal = await taskOf(request);
      const step = journal.state.steps.get(request.param("stepId"));
      if (!step) throw new ErrandError("not_found", `The task has no step ${request.param("stepId")}.`);
      return wholeStepView(journal, step);
    },
  );

  route({ method: "post", path: "/v1/tasks/:id/cancel", summary: "Cancel a task", ...waits }, async (request) => {
    const journal = await taskOf(request);
    await cancelTask(services, journal, request.principal.user);
    return viewAfterWait(journal, request);
  });

  route(
    {
      method: "post",
      path: "/v1/tasks/:id/retry",
      summary: "Carry on a failed or cancelled task, keeping its finished steps",
      body: retryRequestSchema,
      ...waits,
    },
    async (request) => {
      const { principal, body } = request;
      if (body.limits) refuseIfPinned(principal, "set limits");
      const journal = await taskOf(request);
      requireWithinBounds(principal, journal.state, "retry a task");
      await retryTask(services, journal, principal.user, body.limits);
      return viewAfterWait(journal, request);
    },
  );

  route(
    {
      method: "delete",
      path: "/v1/tasks/:id",
      summary: "Delete a task that has ended, with its records and files",
      reply: deletedSchema,
    },
    async (request) => {
      await deleteTask(services, await taskOf(request));
      return { deleted: true as const };
    },
  );
}
