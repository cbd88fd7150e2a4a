import * as z from "zod";
import type { Trigger } from "../../../shared/config/triggers.ts";
import type { TriggerServices } from "../../../shared/runtime/services.ts";
import { ErrandError, messageOf } from "../../../shared/util/errors.ts";
import { type Fired, fire } from "./fire.ts";
import {
  busEventSchema,
  type Firing,
  fromBus,
  fromSchedule,
  fromSns,
  fromSqs,
  fromUpload,
  type SqsRecord,
  snsMessageSchema,
  sqsRecordSchema,
  timeSchema,
} from "./firing.ts";

/** A schedule or a rule names its trigger. A queue or a topic is known by its ARN. */
export const deliverySchema = z.union([
  z.object({ trigger: z.string(), event: busEventSchema }),
  z.object({ trigger: z.string(), time: timeSchema }),
  z.object({ Records: z.array(sqsRecordSchema) }).transform(({ Records }) => ({ queued: Records })),
  z.object({ Records: z.array(z.object({ Sns: snsMessageSchema })) }),
]);

export type OnFired = (fired: Fired) => void;
type BatchReply = { batchItemFailures: { itemIdentifier: string }[] };
type FireAll = (source: string, firingFor: (trigger: Trigger) => Firing) => Promise<void>;

const MOST_RECEIVES = 5;

/** Throws what Lambda should try again, and then put in the dead-letter queue. */
export async function receive(
  services: TriggerServices,
  delivery: z.infer<typeof deliverySchema>,
  onFired?: OnFired,
): Promise<BatchReply | undefined> {
  const fireAll: FireAll = async (source, firingFor) => {
    const triggers = services.manifest.triggers.filter(({ name, sqs, sns }) => (sqs ?? sns ?? name) === source);
    if (triggers.length === 0) throw new ErrandError("unknown_trigger", `The config has no trigger for ${source}.`);
    for (const trigger of triggers) {
      const fired = await fire(services, trigger, firingFor(trigger));
      if (fired) onFired?.(fired);
    }
  };
  if ("queued" in delivery) return receiveBatch(services, delivery.queued, fireAll);
  if ("Records" in delivery) {
    for (const { Sns } of delivery.Records) await fireAll(Sns.TopicArn, () => fromSns(Sns));
  } else {
    await fireAll(delivery.trigger, ({ name, schedule, s3 }) => {
      if ("time" in delivery === (schedule === undefined))
        throw new ErrandError("bad_event", `The trigger ${name} does not take this kind of event.`);
      return "time" in delivery ? fromSchedule(delivery.time) : (s3 ? fromUpload : fromBus)(delivery.event);
    });
  }
}

async function receiveBatch(services: TriggerServices, records: SqsRecord[], fireAll: FireAll): Promise<BatchReply> {
  const failed: string[] = [];
  for (const record of records) {
    const { messageId, eventSourceARN: queue } = record;
    // On a FIFO queue, nothing may overtake a message that will come again.
    const isHeldUp = failed.length > 0 && queue.endsWith(".fifo");
    const isSettled =
      !isHeldUp &&
      (await fireAll(queue, () => fromSqs(record)).then(
        () => true,
        (error: unknown) => giveUpIfSpent(services, record, messageOf(error)),
      ));
    if (!isSettled) failed.push(messageId);
  }
  return { batchItemFailures: failed.map((itemIdentifier) => ({ itemIdentifier })) };
}

/** The queue is the user's, and may have no dead-letter queue of its own. */
async function giveUpIfSpent({ log, aws }: TriggerServices, record: SqsRecord, error: string): Promise<boolean> {
  const { messageId, eventSourceARN: queue, attributes, body } = record;
  log("error", "A message could not start its task", { queue, messageId, error });
  if (!aws || attributes.ApproximateReceiveCount < MOST_RECEIVES) return false;
  return aws.deadLetter(body, `Message ${messageId} of ${queue} could not start its task: ${error}`).then(
    () => true,
    () => false,
  );
}
