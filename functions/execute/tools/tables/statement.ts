import { ErrandError } from "../../../../shared/util/errors.ts";
import { isObject, type Json, type JsonObject } from "../../../../shared/util/json.ts";
import { type Database, literal } from "./duckdb.ts";

/** `tables` are in lower case. SHOW TABLES and information_schema need every file loaded. */
export type Statement = { tables: string[]; listsTables: boolean; interpolates: boolean };

type Parsed = { statements?: Json[]; error_type?: string; error_message?: string };

/** Other table functions read files, run SQL from a string, or change settings. */
const TABLE_FUNCTIONS = new Set(["range", "generate_series", "unnest", "json_each", "json_tree"]);

export function* nodesOf(value: Json): Generator<JsonObject> {
  if (isObject(value)) yield value;
  if (typeof value === "object" && value !== null) for (const item of Object.values(value)) yield* nodesOf(item);
}

/** Judges the query with DuckDB's own parser, before any file is loaded. */
export async function parseStatement(db: Database, query: string): Promise<Statement> {
  const [[tree] = ["{}"]] = await db.rows<[string]>(`SELECT json_serialize_sql(${literal(query)})`);
  const { statements = [], error_type, error_message } = JSON.parse(tree) as Parsed;
  if (error_type === "parser")
    throw new Error(`Syntax error: ${error_message}. Put names with spaces or dashes in "double quotes".`);
  const nodes = [...nodesOf(statements)];
  if (
    statements.length !== 1 ||
    nodes.some(({ type }) => /^(INSERT|UPDATE|DELETE|MERGE|COPY)\w*_NODE$/.test(String(type)))
  ) {
    const hint = /\bpivot\b/i.test(query) ? " PIVOT needs its values listed: ON year IN (2023, 2024)." : "";
    throw new ErrandError("bad_query", `sql runs exactly one SELECT, and changes nothing.${hint}`);
  }
  for (const node of nodes.filter(({ type }) => type === "TABLE_FUNCTION")) {
    const name = String(isObject(node.function) && node.function.function_name).toLowerCase();
    if (!TABLE_FUNCTIONS.has(name)) throw new Error(`${name}() is not available. Select from a table by its name.`);
  }
  const tables = nodes.filter(({ type }) => type === "BASE_TABLE");
  return {
    tables: [...new Set(tables.map((node) => String(node.table_name).toLowerCase()))],
    interpolates: nodes.some((node) => /^(median|mad|(quantile|percentile)_cont)$/i.test(String(node.function_name))),
    listsTables:
      nodes.some(({ type, query: subject }) => type === "SHOW_REF" && !subject) ||
      tables.some((node) => /information_schema|sqlite_master/i.test(JSON.stringify(node.qualified_name))),
  };
}
