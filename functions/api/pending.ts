import pLimit from "p-limit";
import { decidedSchema, inboxQuerySchema, inboxSchema, waitQuerySchema } from "../../shared/api-schemas.ts";
import { Journal } from "../../shared/store/journal.ts";
import { listItems } from "../../shared/store/table.ts";
import { type Listing, userInbox } from "../../shared/store/task-index.ts";
import { decide } from "../../shared/task/decisions.ts";
import { decisionSchema } from "../../shared/task/schema.ts";
import { statusOf } from "../../shared/task/state.ts";
import { inboxItems, taskView } from "../../shared/task/view.ts";
import { checkTaskId, noSuchTask } from "./access.ts";
import type { Api } from "./router.ts";
import { holdUntilSettled } from "./watch.ts";

const JOURNALS_AT_ONCE = 20;

export function pendingRoutes({ route, services }: Api): void {
  route(
    {
      method: "get",
      path: "/v1/pending",
      summary: "List all that waits for you",
      query: inboxQuerySchema,
      reply: inboxSchema,
    },
    async ({ principal: { user }, query }) => {
      const listed = await listItems<Listing>(services.table, userInbox(user));
      const taskIds = new Set(listed.map(({ data }) => data.taskId).filter((id) => id === (query.taskId ?? id)));
      const items = await pLimit(JOURNALS_AT_ONCE).map(taskIds, async (taskId) => {
        const journal = await Journal.open(services, taskId);
        return journal ? inboxItems(journal, user) : [];
      });
      return { pending: items.flat().sort((a, b) => a.createdAt.localeCompare(b.createdAt)) };
    },
  );

  route(
    {
      method: "post",
      path: "/v1/tasks/:id/pending/:pendingId",
      summary: "Decide, or answer",
      query: waitQuerySchema,
      body: decisionSchema,
      reply: decidedSchema,
    },
    async ({ c, principal: { user }, param, query, body }) => {
      const journal = await Journal.open(services, checkTaskId(param("id")));
      const isOwner = journal?.state.task.user === user;
      if (!journal || !(isOwner || journal.state.deciders.has(user))) throw noSuchTask(param("id"));
      await decide(services, journal, user, param("pendingId"), body);
      await holdUntilSettled(services, journal, query.wait, c.req.raw.signal);
      return isOwner ? taskView(journal) : { id: journal.taskId, status: statusOf(journal.state) };
    },
  );
}
