import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import { dayIn, withDates } from "../../../functions/events/triggers/dates.ts";
import type { Fired } from "../../../functions/events/triggers/fire.ts";
import { timeSchema } from "../../../functions/events/triggers/firing.ts";
import { loadConfig } from "../../../infra/project/load-config.ts";
import { addressOf, type Trigger, UPLOADED_OBJECT, urlOf } from "../../../shared/config/triggers.ts";
import { ErrandError, messageOf } from "../../../shared/util/errors.ts";
import { type Json, parseExactJson, stringifyExactJson } from "../../../shared/util/json.ts";
import { isoTime } from "../../../shared/util/text.ts";
import { ErrandClient } from "../../client.ts";
import { readInput } from "../input/files.ts";
import { examples, type FollowOptions, repeated, withFollowOptions } from "../input/options.ts";
import { say } from "../output/terminal.ts";
import { type Connection, resume, withErrand } from "../stack/connection.ts";
import { followTask } from "../tasks/follow.ts";
import { addressed, type Sample, sampleEvent } from "../templates/sample-event.ts";

type Options = FollowOptions & Partial<Pick<Sample, "id" | "time" | "body">> & { event?: string; file?: string[] };

export function define(command: Command): void {
  command
    .argument("[trigger]", "its name or its workflow's; not needed if there is only one")
    .option(
      "--file <[name=]path>",
      "stands for the upload, a name under files, or an s3:// URL; may be repeated",
      repeated,
    )
    .option("--time <time>", "when it happened, such as 2030-01-31T05:00:00Z (default: now)", isoTimeOf)
    .option("--body <text>", "the message, or the event's detail (default: {})")
    .option("--id <id>", "the event's id; the same id makes no second task")
    .addOption(new Option("--event <file>", "a whole event as AWS sends it").conflicts(["time", "body", "id"]));
  withFollowOptions(command)
    .addHelpText(
      "after",
      examples(
        "fire nightly --file sales=today.csv.gz",
        "fire invoices --file may.pdf",
        `fire orders --body '{"id":7}'`,
      ),
    )
    .action(fire);
}

function isoTimeOf(text: string): string {
  const time = timeSchema.safeParse(text).data;
  if (time === undefined) throw new InvalidArgumentError("Write it as 2030-01-31T05:00:00Z, or with an offset.");
  return isoTime(time);
}

async function fire(name: string | undefined, options: Options): Promise<void> {
  if (process.env.ERRAND_URL)
    throw new ErrandError("bad_request", "errand fire works on the local stack only. Unset ERRAND_URL.");
  const trigger = choose((await loadConfig(options.config)).triggers, name);
  const form = await formOf(trigger, options);
  await withErrand(
    options,
    async (connection) => {
      const fired = await send(connection, form);
      if (fired.length === 0) throw new ErrandError("not_fired", `${trigger.name} made no task of this event.`);
      for (const each of fired) await followAsOwner(connection, each, options);
    },
    { runsTasks: true },
  );
}

function choose(triggers: Trigger[], wanted?: string): Trigger {
  const byWorkflow = triggers.filter(({ workflow }) => wanted === undefined || workflow === wanted);
  const found = triggers.find(({ name }) => name === wanted) ?? (byWorkflow.length === 1 && byWorkflow[0]);
  if (found) return found;
  const names = triggers.map(({ name }) => name).join(", ");
  throw new ErrandError(
    "unknown_trigger",
    names ? `Name one of the triggers: ${names}.` : "The config has no triggers.",
  );
}

async function formOf(trigger: Trigger, options: Options): Promise<FormData> {
  const sample: Sample = {
    id: options.id ?? randomUUID(),
    time: options.time ?? isoTime(Date.now()),
    body: options.body,
  };
  const form = new FormData();
  for (const given of options.file ?? []) {
    const { url, path, isUpload } = objectFor(trigger, given, sample.time);
    const content = await readInput(path);
    form.append("url", url);
    form.append("content", new Blob([content as BlobPart]));
    if (isUpload) sample.upload ??= { key: addressOf(url).key, size: content.length };
  }
  if (trigger.s3 && !sample.upload && !options.event)
    throw new ErrandError("bad_request", `${trigger.name} fires on an upload, so give one with --file PATH.`);
  const event = options.event ? addressed(trigger, await readEvent(options.event)) : sampleEvent(trigger, sample);
  form.append("event", stringifyExactJson(event) as string);
  return form;
}

function objectFor(trigger: Trigger, given: string, time: string): { url: string; path: string; isUpload: boolean } {
  const { s3, files, timezone } = trigger;
  // A key may hold "=", as in dt=2030-01-31.
  const [, name = "", path = given] = /^(s3:\/\/.*|[^=]+)=(.+)$/.exec(given) ?? [];
  if (name.startsWith("s3://")) return { url: name, path, isUpload: true };
  const template = Object.hasOwn(files, name) ? files[name] : undefined;
  if (template && template !== UPLOADED_OBJECT)
    return { url: withDates(template, dayIn(timezone, Date.parse(time))), path, isUpload: false };
  if (!s3) {
    const names = Object.keys(files).join(", ") || "none";
    throw new ErrandError("bad_request", `Write --file NAME=PATH, with a name under the trigger's files: ${names}.`);
  }
  const { bucket, key } = addressOf(s3);
  const upload = template ? path : given;
  return { url: urlOf({ bucket, key: key.split("*")[0] + basename(upload) }), path: upload, isUpload: true };
}

async function readEvent(path: string): Promise<Json> {
  const text = new TextDecoder().decode(await readInput(path));
  try {
    return parseExactJson(text);
  } catch (error) {
    throw new ErrandError("bad_file", `${path} is not valid JSON: ${messageOf(error)}`);
  }
}

async function send({ url, key }: Connection, body: FormData): Promise<Fired[]> {
  const response = await fetch(`${url}/local/events`, {
    method: "POST",
    body,
    headers: { authorization: `Bearer ${key}` },
  });
  const { fired, error } = await response.json();
  if (error) throw new ErrandError(error.code, error.message);
  return fired;
}

/** Only its owner can read a task, so a key is made for them, and revoked afterwards. */
async function followAsOwner(
  connection: Connection,
  { taskId, user, repeated }: Fired,
  options: Options,
): Promise<void> {
  const { client, url } = connection;
  if (repeated) {
    say(`This event has come before, and its task is ${taskId}.`);
    await resume(connection, taskId);
  }
  const { id, key } = await client.createKey({ user });
  try {
    const asOwner = { ...connection, client: new ErrandClient({ url, key }) };
    await followTask(asOwner, taskId, options, { cancels: true, showsPlans: false });
  } finally {
    await client.revokeKey(id);
  }
}
