import { type ColumnRef, type Node, parse, type RangeVar, type UpdateStmt, type WithClause } from "libpg-query";
import type { PostgresSettings } from "../../../../shared/config/executors.ts";
import { ErrandError, messageOf } from "../../../../shared/util/errors.ts";
import { suggestNames } from "../../../../shared/util/near-names.ts";
import { HARMLESS_FUNCTIONS } from "./harmless-functions.ts";
import { accessTo } from "./tables.ts";

export type Mode = "read" | "write";
type Review = { settings: PostgresSettings; mode: Mode; fields: Set<string> };
type Tree = Record<string, unknown>;

const CHANGES = new Set(["InsertStmt", "UpdateStmt", "DeleteStmt"]);

function refuse(message: string): never {
  throw new ErrandError("statement_refused", message);
}

const isTree = (value: unknown): value is Tree => typeof value === "object" && value !== null;
const namesIn = (nodes: Node[] = []): string[] => nodes.flatMap((node) => ("String" in node && node.String.sval) || []);

function mentionsColumn(tree: unknown): boolean {
  return isTree(tree) && ("ColumnRef" in tree || Object.values(tree).some(mentionsColumn));
}

function reviewTable({ settings }: Review, { schemaname, relname = "" }: RangeVar, needs: Mode): void {
  // The system catalogue is searched before any schema, and all its names start this way.
  const schema = schemaname ?? (relname.startsWith("pg_") ? "pg_catalog" : settings.schema);
  const access = accessTo(settings, schema, relname);
  if (access === "write" || access === needs) return;
  const listed = needs === "write" ? settings.write : [...settings.read, ...settings.write];
  const name = schemaname ? `${schemaname}.${relname}` : relname;
  refuse(`The table ${name} is not listed in the postgres.${needs} setting.${suggestNames(name, listed)}`);
}

function mayCall({ functions }: PostgresSettings, name: string): boolean {
  return HARMLESS_FUNCTIONS.has(name.replace(/^pg_catalog\./, "")) || functions.includes(name);
}

function reviewStatement(review: Review, kind: string, statement: UpdateStmt): void {
  if (kind === "SelectStmt") return;
  if (review.mode === "read") refuse("db_query runs one SELECT and changes nothing. Changes go through db_write.");
  if (!CHANGES.has(kind)) refuse("db_write runs only INSERT, UPDATE, DELETE and SELECT, in a transaction of its own.");
  reviewTable(review, statement.relation ?? {}, "write");
  if (kind !== "InsertStmt" && !mentionsColumn(statement.whereClause)) {
    refuse("An UPDATE or DELETE needs a WHERE clause that tests a column.");
  }
}

/** Gives the names in scope after the clause. Without RECURSIVE a query sees only those before it. */
function reviewWith(review: Review, { ctes = [], recursive }: WithClause, outer: string[]): string[] {
  const names = ctes.map((cte) => ("CommonTableExpr" in cte && cte.CommonTableExpr.ctename) || "");
  for (const [at, cte] of ctes.entries()) walk(review, cte, [...outer, ...(recursive ? names : names.slice(0, at))]);
  return [...outer, ...names];
}

function walk(review: Review, tree: unknown, outer: string[]): void {
  if (!isTree(tree)) return;
  const ctes = tree.withClause ? reviewWith(review, tree.withClause, outer) : outer;
  for (const [key, child] of Object.entries(tree)) {
    // FOR UPDATE OF names aliases, not tables.
    if (key === "withClause" || key === "lockedRels") continue;
    // Node types have a capital. A field such as selectStmt only holds a node.
    if (/^[A-Z].*Stmt$/.test(key)) reviewStatement(review, key, child as UpdateStmt);
    if (key === "intoClause") refuse("SELECT INTO creates a table, which is not allowed.");
    if (key === "RangeVar") {
      const table = child as RangeVar;
      if (table.schemaname || !ctes.includes(table.relname ?? "")) reviewTable(review, table, "read");
    }
    if (key === "funcname") {
      const name = namesIn(child as Node[]).join(".");
      if (!mayCall(review.settings, name))
        refuse(`The function ${name} is not listed in the postgres.functions setting.`);
    }
    if (key === "ColumnRef" || key === "indirection") {
      const fields = key === "ColumnRef" ? (child as ColumnRef).fields?.slice(1) : (child as Node[]);
      for (const field of namesIn(fields)) review.fields.add(field);
    }
    walk(review, child, ctes);
  }
}

/**
 * Refuses a statement that breaks the rules, going by PostgreSQL's own grammar. Gives the names written after a dot:
 * `x.f` can also mean `f(x)`, and only the database knows which functions exist.
 */
export async function judge(settings: PostgresSettings, sql: string, mode: Mode): Promise<string[]> {
  if (sql.includes("\0")) refuse("A statement cannot hold a NUL character.");
  const { stmts = [] } = await parse(sql).catch((cause: unknown) => {
    throw new ErrandError("sql_error", `The statement is not valid PostgreSQL: ${messageOf(cause)}`, { cause });
  });
  if (stmts.length !== 1) refuse("Give exactly one statement in each SQL text.");
  const review: Review = { settings, mode, fields: new Set() };
  walk(review, stmts[0]?.stmt, []);
  return [...review.fields].filter((name) => !mayCall(settings, name));
}
