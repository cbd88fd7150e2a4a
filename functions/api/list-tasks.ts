import type * as z from "zod";
import type { Services } from "../../shared/runtime/services.ts";
import { Journal } from "../../shared/store/journal.ts";
import { type Item, queryItems } from "../../shared/store/table.ts";
import { conversationTasks, type Listing, userTasks } from "../../shared/store/task-index.ts";
import type { Task } from "../../shared/task/schema.ts";
import { statusOf } from "../../shared/task/state.ts";
import type { taskListQuerySchema, taskListSchema } from "../../shared/views/api-schemas.ts";
import { taskOutline } from "../../shared/views/task.ts";

type Query = z.infer<typeof taskListQuerySchema>;

/** The index says which tasks ended how. For the rest, and to be sure, the journal is read. */
export async function listTasks(
  services: Services,
  user: string,
  query: Query,
): Promise<z.infer<typeof taskListSchema>> {
  const { status, conversationId, limit, cursor } = query;
  const partition = conversationId === undefined ? userTasks(user) : conversationTasks(user, conversationId);
  const range = {
    newestFirst: true,
    before: cursor && Buffer.from(cursor, "base64url").toString(),
    pageSize: status ? 1000 : limit + 1,
  };
  const tasks: Task[] = [];
  const batch: Item<Listing>[] = [];
  const readBatch = async (): Promise<void> => {
    const journals = await Promise.all(batch.splice(0).map(({ data }) => Journal.open(services, data.taskId)));
    const wanted = journals.filter(
      (journal): journal is Journal => journal !== undefined && (!status || statusOf(journal.state) === status),
    );
    tasks.push(...(await Promise.all(wanted.map(taskOutline))));
  };

  let lastKey = "";
  for await (const item of queryItems<Listing>(services.table, partition, range)) {
    if (status && item.data.status && item.data.status !== status) continue;
    if (tasks.length === limit) return { tasks, cursor: Buffer.from(lastKey).toString("base64url") };
    lastKey = item.sk;
    if (batch.push(item) === limit - tasks.length) await readBatch();
  }
  await readBatch();
  return { tasks };
}
