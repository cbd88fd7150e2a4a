import { addressOf, type Trigger } from "../../../shared/config/triggers.ts";
import { jsonOrText } from "../../../shared/util/exact-json.ts";
import { fingerprint, isObject, type Json, type JsonObject } from "../../../shared/util/json.ts";

export type Sample = {
  id: string;
  /** In ISO form. */
  time: string;
  /** A message's body, or an event's detail. */
  body?: string;
  upload?: { key: string; size: number };
};

/** What AWS would give the events function for this trigger. */
export function sampleEvent(trigger: Trigger, { id, time, body = "{}", upload }: Sample): JsonObject {
  const { name, schedule, s3, sqs, sns, event } = trigger;
  if (schedule) return { trigger: name, time };
  if (sns) return { Records: [{ Sns: { MessageId: id, TopicArn: sns, Timestamp: time, Message: body } }] };
  if (sqs) {
    const attributes = { SentTimestamp: String(Date.parse(time)), ApproximateReceiveCount: "1" };
    return { Records: [{ eventSource: "aws:sqs", eventSourceARN: sqs, messageId: id, body, attributes }] };
  }
  const onBus = (source: string, type: string, detail: Json): JsonObject => ({
    trigger: name,
    event: { version: "0", id, time, source, "detail-type": type, resources: [], detail },
  });
  if (!s3) return onBus(firstValue(event?.source), firstValue(event?.["detail-type"]), jsonOrText(body.trim()));
  const object = { ...upload, sequencer: fingerprint(id) };
  return onBus("aws.s3", "Object Created", { bucket: { name: addressOf(s3).bucket }, object });
}

/** An event as copied from AWS. One from a bus lacks the trigger's name, which its rule would have added. */
export function addressed({ name }: Trigger, event: Json): Json {
  return isObject(event) && "detail-type" in event ? { trigger: name, event } : event;
}

function firstValue(values?: Json): string {
  return (Array.isArray(values) && values.find((value) => typeof value === "string")) || "sample";
}
