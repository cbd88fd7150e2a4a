import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sampleEvent } from "../../../clients/cli/templates/sample-event.ts";
import type { Task, TaskRequest } from "../../../clients/client.ts";
import { median, timedWhole } from "../figures.ts";
import type { Rig } from "./rig.ts";
import { GOAL, QUEUE, type Work } from "./work.ts";

type Way = (rig: Rig, work: Work, size: number, text?: string) => Promise<void>;

const SMALL_RUNS = 3;

function check({ status, error }: Task): void {
  if (status !== "succeeded") throw new Error(`A task is ${status}: ${error?.message}`);
}

async function requestFor({ client }: Rig, work: Work, size: number, text?: string): Promise<TaskRequest> {
  const files = work.file ? [(await client.upload(work.file.name, text)).id] : [];
  return work.plan ? { workflow: work.name, params: { size }, files } : { input: GOAL };
}

function eventFor(trigger: object, size: number): object {
  return sampleEvent(trigger, { id: randomUUID(), time: new Date().toISOString(), body: JSON.stringify({ size }) });
}

const WAYS: Record<string, Way> = {
  HTTP: async (rig, ...given) => check(await rig.client.run(await requestFor(rig, ...given))),
  async "Command line"({ command, folder }, { name, plan, file }, size, text) {
    if (file) writeFileSync(join(folder, file.name), text);
    const what = plan ? ["--workflow", name, "--param", `size=${size}`] : [GOAL];
    await command("run", ...what, ...(file ? ["--file", file.name] : []));
  },
  async Console(rig, ...given) {
    const { id } = await rig.client.createTask(await requestFor(rig, ...given));
    await rig.visit(`tasks/${id}`, ".turn:not(:has(.tone-bad)) .turn-foot");
  },
  async Trigger({ deliver, client }, { name, file }, size, text) {
    const [id] = await deliver(eventFor({ name }, size), file && { [`s3://bench/${file.name}`]: text });
    check(await client.settled(id));
  },
};

/** Each piece of work through each interface, from the upload to the result. */
export async function timeRunning(rig: Rig, all: Work[]): Promise<(string | number)[][]> {
  const rows: (string | number)[][] = [["Work", "Size", ...Object.keys(WAYS)]];
  for (const work of all) {
    await WAYS.HTTP(rig, work, work.sizes[0], work.file?.text(work.sizes[0]));
    for (const size of work.sizes) {
      const text = work.file?.text(size);
      const row = [work.title, size];
      for (const way of Object.values(WAYS)) {
        const runs: number[] = [];
        while (runs.length < (size === work.sizes[0] ? SMALL_RUNS : 1))
          runs.push((await timedWhole(() => way(rig, work, size, text))).wall);
        row.push(median(runs));
      }
      rows.push(row);
    }
  }
  return rows;
}

/** Rows to go under those of `timeRunning`. Only a trigger takes a batch. */
export async function timeBatches(rig: Rig): Promise<(string | number)[][]> {
  const rows: (string | number)[][] = [];
  for (const size of [1, 10]) {
    const Records = Array.from({ length: size }, () => eventFor({ sqs: QUEUE }, 4).Records[0]);
    const { wall } = await timedWhole(async () => {
      for (const id of await rig.deliver({ Records })) check(await rig.client.settled(id));
    });
    rows.push(["Messages in an SQS batch", size, "–", "–", "–", wall]);
  }
  return rows;
}
