import pLimit from "p-limit";
import { Journal } from "../../shared/store/journal.ts";
import { type Item, listItems } from "../../shared/store/table.ts";
import { ENDED_TASKS, type Listing, userTasks } from "../../shared/store/task-index.ts";
import { exportQuerySchema, exportSchema } from "../../shared/views/api-schemas.ts";
import { errorLevelsOf } from "../../shared/views/metrics.ts";
import { type ChatTrace, chatTraceOf } from "./chat-trace.ts";
import { requireAdmin } from "./keys.ts";
import type { Api } from "./route-spec.ts";

/** How many tasks one request looks at, whether or not they pass the filter. */
const PAGE = 20;
const JOURNALS_AT_ONCE = 5;

export function exportRoutes({ route, services }: Api): void {
  route(
    {
      method: "get",
      path: "/v1/export",
      summary: "Read the tasks that have ended as chats, newest first",
      query: exportQuerySchema,
      reply: exportSchema,
    },
    async ({ principal, query: { status, level, users, cursor } }) => {
      if (users === "all") requireAdmin(principal, "export other users' tasks");
      const partition = users === "all" ? ENDED_TASKS : userTasks(principal.user);
      const range = { newestFirst: true, before: cursor && Buffer.from(cursor, "base64url").toString() };
      const items = await listItems<Listing>(services.table, partition, range, PAGE);
      const traceOf = async ({ data }: Item<Listing>): Promise<ChatTrace[]> => {
        if (status && data.status && data.status !== status) return [];
        const journal = await Journal.open(services, data.taskId);
        const ending = journal?.state.finished?.status;
        if (!journal || !ending || ending !== (status ?? ending)) return [];
        const levels = errorLevelsOf(journal.entries);
        const isWanted = level === undefined || (level === 0 ? levels.length === 0 : levels.includes(level));
        return isWanted ? [await chatTraceOf(journal, levels)] : [];
      };
      const traces = (await pLimit(JOURNALS_AT_ONCE).map(items, traceOf)).flat();
      const last = items[PAGE - 1];
      return { traces, cursor: last && Buffer.from(last.sk).toString("base64url") };
    },
  );
}
