import pg from "pg";
import type { PostgresSettings } from "../../../../shared/config/executors.ts";
import type { Reveal } from "../../../../shared/config/secret-text.ts";
import { codeOf, ErrandError, messageOf } from "../../../../shared/util/errors.ts";
import type { Mode } from "./judge.ts";
import { jsonTypes } from "./values.ts";

export type Connecting = { reveal: Reveal; signal?: AbortSignal };

/** SQLSTATE classes of a connection that broke, or a server that is full or going down. */
const DISCONNECTED = /^(08|57P|53300)/;
const LOST_A_RACE = new Set(["40001", "40P01"]);
const CANCELLED = "57014";

function databaseError(cause: unknown, settings: PostgresSettings, committing: boolean): ErrandError {
  if (cause instanceof ErrandError) return cause;
  const [code = "internal", message] = [codeOf(cause), messageOf(cause)];
  const answered = cause instanceof pg.DatabaseError && !DISCONNECTED.test(code);
  if (!answered && committing) {
    const text = `The connection to the database was lost during COMMIT, so the changes may have been saved: ${message}`;
    return new ErrandError("connection_lost", text, { cause });
  }
  if (!answered || LOST_A_RACE.has(code)) {
    const text = `The database in the postgres.url setting could not be used, and nothing was changed: ${message || code}`;
    return new ErrandError("not_sent", text, { retryable: true, cause });
  }
  if (code === CANCELLED) {
    const limit = `The postgres.statementTimeoutMs setting allows ${settings.statementTimeoutMs} ms.`;
    return new ErrandError("too_slow", `The statement was stopped (${message}), and nothing was changed. ${limit}`);
  }
  const advice = /^(28|3D)/.test(code) ? "Check the postgres.url setting." : cause.hint;
  const text = [`${message}.`, cause.detail, advice, "Nothing was changed."].filter(Boolean).join(" ");
  return new ErrandError("sql_error", text, { cause });
}

/** One connection and one transaction. Whatever stops it before COMMIT, the server rolls it back. */
export async function inTransaction<T>(
  settings: PostgresSettings,
  mode: Mode,
  { reveal, signal }: Connecting,
  work: (client: pg.Client) => Promise<T>,
): Promise<T> {
  const connectionString = await reveal(settings.url);
  if (!/^postgres(ql)?:\/\//.test(connectionString)) {
    throw new ErrandError(
      "bad_config",
      "The postgres.url setting must look like postgres://user:password@host/database.",
    );
  }
  const client = new pg.Client({
    connectionString,
    application_name: "errand",
    connectionTimeoutMillis: 10_000,
    types: jsonTypes,
  });
  // The query in progress gets the same error.
  client.on("error", () => {});
  const abort = (): void => void client.connection.stream.destroy();
  signal?.addEventListener("abort", abort);
  let committing = false;
  try {
    signal?.throwIfAborted();
    await client.connect();
    // The first two settings make the server read names and strings as the judge did.
    await client.query(`BEGIN ${mode === "read" ? "READ ONLY" : ""};
      SET LOCAL search_path = ${pg.escapeIdentifier(settings.schema)}, pg_temp;
      SET LOCAL standard_conforming_strings = on;
      SET LOCAL DateStyle = ISO;
      SET LOCAL statement_timeout = ${settings.statementTimeoutMs};
      SET LOCAL idle_in_transaction_session_timeout = 60000`);
    const result = await work(client);
    signal?.throwIfAborted();
    committing = mode === "write";
    if (committing) await client.query("COMMIT");
    return result;
  } catch (error) {
    throw databaseError(error, settings, committing);
  } finally {
    signal?.removeEventListener("abort", abort);
    await client.end();
  }
}
