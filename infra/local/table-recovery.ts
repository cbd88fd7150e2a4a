import { randomBytes } from "node:crypto";
import { readdir, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import type { Level } from "level";
import pLimit from "p-limit";
import { messageOf } from "../../shared/util/errors.ts";

type Writers = Record<"_put" | "_del", (...args: unknown[]) => Promise<void>>;

const WRITE_FAILED = "WriteFailedException";
const WRITE_COMMAND = /^(Put|Delete|BatchWrite)Item/;
const SPARE_BYTES = 128 * 1024;

/** Opening copies LevelDB's logs into a new file. If that failed, reads would stop too, so the room is tried first. */
async function requireRoomToOpen(folder: string): Promise<void> {
  const logs = (await readdir(folder)).filter((name) => name.endsWith(".log"));
  const files = await Promise.all(logs.map((name) => stat(join(folder, name))));
  const trial = `${folder}.trial`;
  try {
    // Random, as some file systems compress.
    await writeFile(trial, randomBytes(files.reduce((bytes, { size }) => bytes + size, SPARE_BYTES)));
  } finally {
    await rm(trial, { force: true });
  }
}

/**
 * A failed write can leave half a record in LevelDB's log, and records added after it are lost at the next start.
 * So no write follows a failed one until the database has been opened again. Reads go on meanwhile.
 */
export function recoverFromFailedWrites(db: Level, client: DynamoDBClient): void {
  const underWay = new Set<Promise<unknown>>();
  const inTurn = pLimit(1);
  let failure: string | undefined;
  let recovering: Promise<void> | undefined;
  let reopening: Promise<void> | undefined;

  for (const method of ["_put", "_del"] as const) {
    const writers = db as unknown as Writers;
    const write = writers[method].bind(db);
    writers[method] = (...args) =>
      inTurn(async () => {
        if (failure === undefined) await write(...args).catch((error: unknown) => (failure = messageOf(error)));
        if (failure === undefined) return;
        // dynalite answers with an error of this shape, and ends the process on any other.
        throw Object.assign(new Error(failure), { statusCode: 400, body: { __type: WRITE_FAILED, message: failure } });
      });
  }

  async function reopen(): Promise<void> {
    await Promise.allSettled(underWay);
    // The `close` that dynalite puts on its database is for good.
    await Object.getPrototypeOf(db).close.call(db);
    await db.open();
    failure = undefined;
  }

  async function recover(): Promise<void> {
    try {
      await requireRoomToOpen(db.location);
      reopening = reopen();
      await reopening;
    } finally {
      recovering = reopening = undefined;
    }
  }

  async function send<T>(isWrite: boolean, request: () => Promise<T>): Promise<T> {
    while (reopening || (failure !== undefined && (isWrite || db.status !== "open"))) {
      recovering ??= recover();
      await recovering;
    }
    const reply = request();
    underWay.add(reply);
    return reply.finally(() => underWay.delete(reply));
  }

  client.middlewareStack.add(
    (next, { commandName = "" }) =>
      (request) => {
        const attempt = (): ReturnType<typeof next> => send(WRITE_COMMAND.test(commandName), () => next(request));
        // LevelDB also refuses a write for a compaction that failed earlier, when there may be room by now.
        return attempt().catch((error: Error) => (error.name === WRITE_FAILED ? attempt() : Promise.reject(error)));
      },
    { step: "initialize" },
  );
}
