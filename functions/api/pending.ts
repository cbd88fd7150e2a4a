import pLimit from "p-limit";
import type { Services } from "../../shared/runtime/services.ts";
import { applyApprovers, namedApprovers, reassignItems } from "../../shared/service/approvers.ts";
import { refuseIfPinned, requireWithinBounds } from "../../shared/service/bounds.ts";
import { decide } from "../../shared/service/decisions.ts";
import { Journal } from "../../shared/store/journal.ts";
import { listItems } from "../../shared/store/table.ts";
import { type Listing, userInbox } from "../../shared/store/task-index.ts";
import { decisionSchema } from "../../shared/task/schema.ts";
import { type PendingState, statusOf, stepOf } from "../../shared/task/state.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import { decidedSchema, inboxQuerySchema, inboxSchema, waitQuerySchema } from "../../shared/views/api-schemas.ts";
import { inboxItems, taskView } from "../../shared/views/task.ts";
import { checkTaskId, noSuchTask } from "./access.ts";
import type { Api } from "./route-spec.ts";
import { holdUntilSettled } from "./watch.ts";

const JOURNALS_AT_ONCE = 20;
const OUTPUT_CHECK_SECONDS = 5;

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
      await applyApprovers(services);
      const listed = await listItems<Listing>(services.table, userInbox(user));
      const taskIds = new Set(listed.map(({ data }) => data.taskId).filter((id) => id === (query.taskId ?? id)));
      const items = await pLimit(JOURNALS_AT_ONCE).map(taskIds, async (taskId) => {
        const journal = await Journal.open(services, taskId);
        if (!journal) return [];
        await reassignItems(services, journal);
        return inboxItems(journal, user);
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
    async ({ c, principal, param, query, body }) => {
      const { user } = principal;
      const journal = await Journal.open(services, checkTaskId(param("id")));
      if (journal) await reassignItems(services, journal);
      const isOwner = journal?.state.task.user === user;
      if (!journal || !(isOwner || journal.state.deciders.has(user))) throw noSuchTask(param("id"));
      const pending = journal.state.pending.get(param("pendingId"));
      if (pending && body.decision !== "deny") {
        if (body.plan !== undefined) refuseIfPinned(principal, "edit a plan");
        // An approver's right comes from the config, and does not reach past the one call.
        if (isOwner && !namedApprovers(services.manifest, journal.state, pending))
          requireWithinBounds(principal, journal.state, "decide for a task");
      }
      await decide(services, journal, user, param("pendingId"), body);
      if (pending && body.decision === "done") await confirmOutput(services, journal, pending, c.req.raw.signal);
      await holdUntilSettled(services, journal, query.wait, c.req.raw.signal);
      return isOwner ? taskView(journal) : { id: journal.taskId, status: statusOf(journal.state) };
    },
  );
}

/** Only Execute can try an output on the tool's schema and the plan. If it takes longer, the item just opens again. */
async function confirmOutput(
  services: Services,
  journal: Journal,
  { id, stepId }: PendingState,
  gone: AbortSignal,
): Promise<void> {
  await holdUntilSettled(services, journal, OUTPUT_CHECK_SECONDS, gone);
  if (!journal.state.pending.has(id)) return;
  throw new ErrandError(
    "bad_output",
    `${stepOf(journal.state, stepId as string).error?.message} The item is still open.`,
  );
}
