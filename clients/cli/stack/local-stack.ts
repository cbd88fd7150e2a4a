import { readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { lockDataFolder } from "../../../infra/local/data-folder.ts";
import { diskFullError, isDiskFull } from "../../../infra/local/disk-space.ts";
import type { LocalStack, LocalStackOptions } from "../../../infra/local/stack.ts";
import { failureOf } from "../../../shared/util/errors.ts";
import type { StackOptions } from "../input/options.ts";
import { oneLine, say } from "../output/terminal.ts";
import { commandLog, devLog } from "./stack-log.ts";

/** The process that has a data folder. One that is not `dev` leaves when its command ends. */
export type Holder = { url: string; pid: number; dev: boolean; config?: string };
type Settings = Pick<LocalStackOptions, "port" | "hopMs"> & { dev: boolean };

const HOLDER_FILE = "running.json";

/** Starts a stack on the data folder, or gives its holder if `willShare` takes it, or else waits for it to leave. */
export async function startOrShare(
  options: StackOptions,
  settings: Settings,
  willShare: (holder: Holder) => boolean,
): Promise<{ stack: LocalStack } | { holder: Holder }> {
  let start: (() => Promise<LocalStack>) | undefined;
  let told = false;
  for (; ; await delay(200)) {
    const holder = await holderOf(options.data);
    if (holder && willShare(holder)) return { holder };
    if (holder) {
      if (!told) say(oneLine(`Waiting for another errand command (process ${holder.pid}) to leave ${options.data}…`));
      told = true;
      continue;
    }
    start ??= await prepare(options, settings);
    try {
      return { stack: await start() };
    } catch (error) {
      // Another command may have the lock, and be about to say where it listens.
      if (failureOf(error).code !== "data_locked" || !(await gainsHolder(options.data))) throw error;
    }
  }
}

async function prepare(options: StackOptions, { dev, ...settings }: Settings): Promise<() => Promise<LocalStack>> {
  // A command that shares a running stack needs neither this nor the stack's code, and starts sooner without.
  const { findConfig, loadConfig } = await import("../../../infra/project/load-config.ts");
  const configPath = findConfig(options.config);
  const [config, { startLocalStack }] = await Promise.all([
    loadConfig(configPath),
    import("../../../infra/local/stack.ts"),
  ]);
  return async () => {
    const stack = await startLocalStack({
      ...settings,
      config,
      dataDir: options.data,
      sweep: dev,
      log: dev ? devLog : commandLog(),
    });
    const path = join(options.data, HOLDER_FILE);
    const holder: Holder = { url: stack.url, pid: process.pid, dev, config: configPath };
    await writeFile(path, JSON.stringify(holder)).catch(async (error: unknown) => {
      await stack.close();
      throw isDiskFull(error) ? diskFullError(options.data, error) : error;
    });
    const { close } = stack;
    return Object.assign(stack, { close: () => rm(path, { force: true }).then(close) });
  };
}

/** A crash leaves the file behind, and its port may since be another program's. So the lock has the last word. */
async function holderOf(dataDir: string): Promise<Holder | undefined> {
  const path = join(dataDir, HOLDER_FILE);
  const holder: Holder | undefined = await readFile(path, "utf8")
    .then(JSON.parse)
    .catch(() => undefined);
  if (!holder) return undefined;
  if (await isLocked(dataDir, () => rm(path, { force: true }))) return holder;
}

async function isLocked(dataDir: string, whileFree?: () => Promise<void>): Promise<boolean> {
  try {
    const folder = await lockDataFolder(dataDir);
    await whileFree?.();
    await folder.release();
    return false;
  } catch (error) {
    if (failureOf(error).code === "data_locked") return true;
    throw error;
  }
}

/** False when the lock stays with something that is no errand command. */
async function gainsHolder(dataDir: string): Promise<boolean> {
  for (let tries = 0; tries < 25; tries++, await delay(200)) {
    if ((await holderOf(dataDir)) || !(await isLocked(dataDir))) return true;
  }
  return false;
}
