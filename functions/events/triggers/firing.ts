import * as z from "zod";
import type { ObjectVersion } from "../../../shared/store/objects.ts";
import { type Json, type JsonObject, parseExactJson } from "../../../shared/util/json.ts";
import { isoTime } from "../../../shared/util/text.ts";
import { jsonSchema } from "../../../shared/util/validation.ts";

/** One thing that happened, whichever way it came. */
export type Firing = {
  /** The same in every delivery. */
  id: string;
  /** When it happened or was scheduled, and never when it was delivered. */
  time: number;
  event: Json;
  envelope: JsonObject;
  /** The payload as it came, when it came as text. */
  text?: string;
  upload?: ObjectVersion;
};

export const timeSchema = z.iso.datetime({ offset: true }).transform((text) => Date.parse(text));

export const busEventSchema = z.object({
  id: z.string(),
  time: timeSchema,
  source: z.string(),
  "detail-type": z.string(),
  resources: z.array(z.string()).default([]),
  detail: jsonSchema,
});

export const snsMessageSchema = z.object({
  MessageId: z.string(),
  TopicArn: z.string(),
  Timestamp: timeSchema,
  Message: z.string(),
  Subject: z.string().nullish(),
  MessageAttributes: z.record(z.string(), z.object({ Value: z.string() })).default({}),
});

export const sqsRecordSchema = z.object({
  eventSource: z.literal("aws:sqs"),
  eventSourceARN: z.string(),
  messageId: z.string(),
  body: z.string(),
  attributes: z.object({ SentTimestamp: z.coerce.number(), ApproximateReceiveCount: z.coerce.number() }),
  messageAttributes: z
    .record(z.string(), z.object({ stringValue: z.string().nullish(), binaryValue: z.string().nullish() }))
    .default({}),
});
export type SqsRecord = z.infer<typeof sqsRecordSchema>;

export const uploadDetailSchema = z.looseObject({
  bucket: z.looseObject({ name: z.string() }),
  object: z.looseObject({
    key: z.string(),
    etag: z.string().optional(),
    "version-id": z.string().optional(),
    sequencer: z.string().optional(),
  }),
});

export function fromSchedule(time: number): Firing {
  return { id: isoTime(time), time, event: { time: isoTime(time) }, envelope: {} };
}

export function fromBus(event: z.infer<typeof busEventSchema>): Firing {
  const { id, time, source, resources, detail } = event;
  return { id, time, event: detail ?? null, envelope: { source, type: event["detail-type"], resources } };
}

/** S3 may report one write twice, under two event ids. Its sequencer tells one write from the next. */
export function fromUpload(event: z.infer<typeof busEventSchema>): Firing {
  const { bucket, object } = uploadDetailSchema.parse(event.detail);
  const { key, etag, sequencer = event.id, "version-id": versionId } = object;
  const upload = { bucket: bucket.name, key, etag, versionId };
  return { ...fromBus(event), id: JSON.stringify([bucket.name, key, sequencer]), upload };
}

export function fromSns(message: z.infer<typeof snsMessageSchema>): Firing {
  const attributes = Object.entries(message.MessageAttributes).map(([name, { Value }]) => [name, Value]);
  return fromText(message.MessageId, message.Timestamp, message.Message, {
    source: message.TopicArn,
    subject: message.Subject ?? null,
    attributes: Object.fromEntries(attributes),
  });
}

export function fromSqs(record: SqsRecord): Firing {
  const attributes = Object.entries(record.messageAttributes).map(([name, { stringValue, binaryValue }]) => [
    name,
    stringValue ?? binaryValue ?? null,
  ]);
  return fromText(record.messageId, record.attributes.SentTimestamp, record.body, {
    source: record.eventSourceARN,
    attributes: Object.fromEntries(attributes),
  });
}

/** A topic or a rule that feeds a queue may repeat itself, so the innermost id is the one that counts. */
function fromText(id: string, time: number, text: string, envelope: JsonObject): Firing {
  const event = parsedIfJson(text);
  const message = snsMessageSchema.safeParse(event);
  if (message.success) return fromSns(message.data);
  const busEvent = busEventSchema.safeParse(event);
  return { ...(busEvent.success ? fromBus(busEvent.data) : { id, time, event, envelope }), text };
}

/** Only an object or a list is parsed, so that a message such as 1.10 or a long id stays as it was written. */
function parsedIfJson(text: string): Json {
  try {
    return /^\s*[[{]/.test(text) ? parseExactJson(text) : text;
  } catch {
    return text;
  }
}
