import * as z from "zod";
import { runOfExecution } from "../../shared/runtime/executions.ts";
import type { Services } from "../../shared/runtime/services.ts";
import { Journal } from "../../shared/store/journal.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import { deliverNews } from "./out/deliver.ts";
import { sweep, tendTask } from "./sweep.ts";
import { deliverySchema, type OnFired, receive } from "./triggers/receive.ts";

const streamRecordSchema = z
  .object({ dynamodb: z.object({ Keys: z.object({ sk: z.object({ S: z.string() }) }) }) })
  .transform(({ dynamodb }) => dynamodb.Keys.sk.S);

const eventSchema = z.union([
  z.object({ action: z.literal("sweep"), everything: z.boolean().default(false) }),
  z.object({ source: z.literal("aws.states"), detail: z.object({ name: z.string() }) }),
  z.object({ Records: z.array(streamRecordSchema) }).transform(({ Records }) => ({ reminders: Records })),
  deliverySchema,
]);

export function createHandler(services: Services, onFired?: OnFired): (event: unknown) => Promise<unknown> {
  return async (raw) => {
    const event = eventSchema.safeParse(raw).data;
    if (!event) throw new ErrandError("bad_event", "This is not an event that Errand takes. See docs/triggers.md.");
    if ("reminders" in event) return deliverNews(services, event.reminders);
    if ("action" in event) {
      // Side by side, so that a slow webhook cannot hold up the tending of tasks.
      await Promise.all([sweep(services, event.everything), services.outbox && deliverNews(services)]);
      return;
    }
    if (!("source" in event)) return receive(services, event, onFired);
    const { taskId, run } = runOfExecution(event.detail.name);
    const journal = await Journal.open(services, taskId);
    if (journal?.state.run === run && !journal.state.finished) await tendTask(services, journal);
  };
}
