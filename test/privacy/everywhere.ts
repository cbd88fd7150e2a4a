import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { Journal } from "../../shared/store/journal.ts";
import { digestOf } from "../../shared/views/digest.ts";
import { newsOf } from "../../shared/views/notices.ts";

/** All that models, logs, people, webhooks and the state machine were told of the tasks. */
export async function told(errand, ...tasks): Promise<string> {
  const { client } = errand;
  const exported = [];
  for await (const trace of client.export()) exported.push(trace);
  const views = await Promise.all(tasks.flatMap(({ id }) => [client.task(id), client.trace(id)]));
  const journals = await Promise.all(tasks.map(({ id }) => Journal.open(errand.stack.services, id)));
  const sentOut = journals.map(({ entries, state }) => [newsOf(entries), digestOf(state, { now: Date.now() }, 1)]);
  return JSON.stringify([views, exported, sentOut, errand.requests.map(({ messages }) => messages), errand.logs]);
}

/** Every byte of the data folder. It closes the stack. */
export async function stored(errand): Promise<string> {
  await errand.stack.close();
  const entries = await readdir(errand.dataDir, { recursive: true, withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile());
  return (await Promise.all(files.map((entry) => readFile(join(entry.parentPath, entry.name), "latin1")))).join();
}
