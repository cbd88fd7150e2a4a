import { streamSSE } from "hono/streaming";
import { ErrandError } from "../../shared/util/errors.ts";
import { traceSchema } from "../../shared/views/api-schemas.ts";
import { type EventLog, openEventLog } from "../../shared/views/events.ts";
import { checkTaskId, noSuchTask } from "./access.ts";
import type { Api, Request } from "./route-spec.ts";
import { watching } from "./watch.ts";

/** A streaming Lambda runs on after its client has gone, so no stream may last long. */
const STREAM_MS = 5 * 60_000;
const HEARTBEAT_MS = 10_000;

export function eventRoutes({ route, services }: Api): void {
  const logOf = async ({ principal, param }: Request<unknown, unknown>, afterId?: string): Promise<EventLog> => {
    const log = await openEventLog(services, checkTaskId(param("id")), afterId);
    if (log?.journal.state.task.user !== principal.user) throw noSuchTask(param("id"));
    return log;
  };

  route(
    { method: "get", path: "/v1/tasks/:id/trace", summary: "Read all of a task's events so far", reply: traceSchema },
    async (request) => request.c.json({ events: await (await logOf(request)).take() }),
  );

  route(
    {
      method: "get",
      path: "/v1/tasks/:id/events",
      summary: "Follow a task's events until its result",
      headers: ["Last-Event-ID"],
      reply: "text/event-stream",
    },
    async (request) => {
      const afterId = request.c.req.header("last-event-id") || undefined;
      if (afterId && !/^\d+\.\d+$/.test(afterId))
        throw new ErrandError("bad_request", "Last-Event-ID must be the id of an event, such as 12.0.");
      const log = await logOf(request, afterId);
      const { journal } = log;
      return streamSSE(request.c, (stream) => {
        const gone = new AbortController();
        stream.onAbort(() => gone.abort());
        return watching(services, journal, STREAM_MS, gone.signal, async (signal) => {
          const beat = async (): Promise<void> => {
            for (; !signal.aborted; await services.clock.sleep(HEARTBEAT_MS, signal))
              await stream.write(": heartbeat\n\n");
          };
          void beat();
          do {
            const events = await log.take();
            await stream.write(
              events
                .map(({ id, event, data }) => `id: ${id}\nevent: ${event}\ndata: ${JSON.stringify(data)}\n\n`)
                .join(""),
            );
            await journal.until((state) => log.hasMore() || state.finished !== undefined, signal);
          } while (log.hasMore() && !signal.aborted);
        });
      });
    },
  );
}
