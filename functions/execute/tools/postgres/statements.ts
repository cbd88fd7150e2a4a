import pg from "pg";
import type { PostgresSettings } from "../../../../shared/config/executors.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import type { Json, JsonObject } from "../../../../shared/util/json.ts";
import { LIMITS } from "../../../../shared/util/limits.ts";
import { judge, type Mode } from "./judge.ts";
import { type Connecting, inTransaction } from "./session.ts";
import { cellOf } from "./values.ts";

export type Statement = { query: string; params?: Json[] };
export type Outcome = { columns: string[]; rows: JsonObject[]; rowCount: number };

/** Functions that `x.name` could call, less casts and those that the server's own code computes from `x` alone. */
const CALLABLE_AS_FIELD = `
  SELECT proname FROM pg_proc p JOIN pg_language l ON l.oid = prolang
  WHERE proname = ANY($1) AND pronargs >= 1 AND pronargs - pronargdefaults <= 1 AND pg_function_is_visible(p.oid)
    AND proargtypes[0] <> 'internal'::regtype
    AND NOT (provolatile = 'i' AND (lanname = 'c' OR pronamespace = 'pg_catalog'::regnamespace))
    AND NOT EXISTS (SELECT FROM pg_cast WHERE castfunc = p.oid)
  LIMIT 1`;

async function refuseCallsAsFields(client: pg.Client, fields: string[]): Promise<void> {
  if (fields.length === 0) return;
  const [found] = (await client.query<{ proname: string }>(CALLABLE_AS_FIELD, [fields])).rows;
  if (!found) return;
  throw new ErrandError(
    "statement_refused",
    `".${found.proname}" could call the function of that name, which is not listed in the postgres.functions setting. If it is a column, write it without its table.`,
  );
}

/** Rows are objects, so a second column called `id` becomes `id_2` rather than replacing the first. */
function distinctNames(names: string[]): string[] {
  const taken = new Set(names);
  return names.map((name, at) => {
    if (names.indexOf(name) === at) return name;
    let suffix = 2;
    while (taken.has(`${name}_${suffix}`)) suffix++;
    taken.add(`${name}_${suffix}`);
    return `${name}_${suffix}`;
  });
}

function tooLarge(limit: string): ErrandError {
  const advice = "Aggregate, filter, or add a LIMIT. Nothing was changed.";
  return new ErrandError("too_large", `The result is over the limit of ${limit}. ${advice}`);
}

/** Hangs up on a result that is too long. Its first rows would pass for the whole, and give wrong totals. */
function execute(client: pg.Client, { query: text, params }: Statement, maxRows: number): Promise<Outcome> {
  // The extended protocol makes the server, too, insist on a single statement.
  const config = { text, values: params, rowMode: "array", queryMode: "extended" };
  const query = new pg.Query(config);
  const rows: Json[][] = [];
  return new Promise((resolve, reject) => {
    query.on("row", (row: Json[]) => {
      if (rows.push(row) !== maxRows + 1) return;
      reject(tooLarge(`${maxRows} rows (the postgres.maxRows setting)`));
      client.connection.stream.destroy();
    });
    query.on("error", reject);
    query.on("end", ({ fields, rowCount }) => {
      const columns = distinctNames(fields.map(({ name }) => name));
      const objects = rows.map((row) =>
        Object.fromEntries(fields.map((field, at) => [columns[at], cellOf(row[at] ?? null, field)])),
      );
      resolve({ columns, rows: objects, rowCount: rowCount ?? 0 });
    });
    client.query(query);
  });
}

function limitBytes({ connection: { stream } }: pg.Client): void {
  let received = 0;
  stream.on("data", (chunk: Buffer) => {
    received += chunk.length;
    if (received > LIMITS.resultBytes) stream.destroy(tooLarge(`${LIMITS.resultBytes / 2 ** 20} MB`));
  });
}

export async function judgeAll(settings: PostgresSettings, statements: Statement[], mode: Mode): Promise<string[]> {
  const texts = new Set(statements.map(({ query }) => query));
  return (await Promise.all([...texts].map((text) => judge(settings, text, mode)))).flat();
}

export async function runStatements(
  settings: PostgresSettings,
  statements: Statement[],
  mode: Mode,
  context: Connecting,
): Promise<Outcome[]> {
  const fields = await judgeAll(settings, statements, mode);
  return inTransaction(settings, mode, context, async (client) => {
    limitBytes(client);
    await refuseCallsAsFields(client, fields);
    const outcomes: Outcome[] = [];
    for (const statement of statements) outcomes.push(await execute(client, statement, settings.maxRows));
    return outcomes;
  });
}
