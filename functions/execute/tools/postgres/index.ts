import * as z from "zod";
import type { PostgresSettings } from "../../../../shared/config/executors.ts";
import { jsonObjectSchema, jsonSchema } from "../../../../shared/util/validation.ts";
import type { BuiltinGroup, Tool } from "../builtin.ts";
import type { Statement } from "./statements.ts";

const statement = z.strictObject({
  query: z.string().trim().min(1).max(100_000),
  params: z.array(jsonSchema).optional(),
});
const outcome = z.object({ columns: z.array(z.string()), rows: z.array(jsonObjectSchema), rowCount: z.number() });

const load = (): Promise<typeof import("./statements.ts")> => import("./statements.ts");

export const DB_QUERY: Pick<Tool, "name" | "traits"> = { name: "db_query", traits: { reads: "database" } };

function dbQuery(settings: PostgresSettings): Tool<Statement> {
  return {
    ...DB_QUERY,
    description: "Runs one SELECT on the PostgreSQL database, with $1, $2… taken from params.",
    effect: "read",
    parameters: statement,
    returns: outcome,
    timeoutMs: settings.statementTimeoutMs + 15_000,
    concurrency: 4,
    briefing: async (context) => (await import("./catalogue.ts")).describeTables(settings, context),
    check: async (args) => void (await (await load()).judgeAll(settings, [args], "read")),
    async run(args, context) {
      const [result] = await (await load()).runStatements(settings, [args], "read", context);
      return result;
    },
  };
}

function dbWrite(settings: PostgresSettings): Tool<{ statements: Statement[] }> {
  return {
    name: "db_write",
    description:
      "Runs INSERT, UPDATE and DELETE on the PostgreSQL database in one transaction, with $1, $2… from params.",
    effect: "write",
    parameters: z.strictObject({ statements: z.array(statement).min(1).max(1000) }),
    returns: z.object({ results: z.array(outcome) }),
    timeoutMs: settings.statementTimeoutMs + 100_000,
    check: async ({ statements }) => void (await (await load()).judgeAll(settings, statements, "write")),
    async run({ statements }, context) {
      return { results: await (await load()).runStatements(settings, statements, "write", context) };
    },
  };
}

export const postgresTools: BuiltinGroup = ({ postgres }) => {
  if (!postgres) return [];
  return postgres.write.length > 0 ? [dbQuery(postgres), dbWrite(postgres)] : [dbQuery(postgres)];
};
