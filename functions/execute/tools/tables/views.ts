import { messageOf } from "../../../../shared/util/errors.ts";
import { isObject, type Json } from "../../../../shared/util/json.ts";
import type { NamedTable } from "./catalog.ts";
import { type Database, identifier, literal } from "./duckdb.ts";
import type { SqlResult } from "./index.ts";
import { decimalType } from "./precision.ts";
import { readResult } from "./result.ts";
import { nodesOf, type Statement } from "./statement.ts";

// A query sees its tables through views, whose DECIMALs are given the digits that this query needs.

/** A cast that drops decimals, by its two scales. */
type Rounding = { from: number; to: number };

/** DuckDB cuts the median of DECIMALs to their scale, so that 1.01 and 1.02 would give 1.01. */
const QUANTILE_DIGITS = 6;
const OVERFLOW =
  /^(Out of Range|Conversion|Binder) Error: .*(Overflow.*DECIMAL|Needed scale|value "?[-\d.]+"? to (type )?DECIMAL\(38)/i;
/** Each pass of such a query is cast to the type of the first, so no number of spare decimals is enough. */
const RECURSIVE = /\brecursive\b/i;
const INEXACT =
  "The query's figures do not fit exact decimals, so it was worked out in floating point, to about 15 digits.";

/** `spare` is how many more decimals each DECIMAL gets. With none, it becomes a DOUBLE. */
async function createViews(db: Database, tables: NamedTable[], paths: string[], spare?: number): Promise<void> {
  const widened = (_: string, width: string, scale: string): string =>
    spare === undefined || Number(scale) + spare > 38
      ? "DOUBLE"
      : decimalType(Number(width) - Number(scale), Number(scale) + spare);
  const statements = tables.flatMap(({ names, path, stored, columns }) => {
    const casts = columns.flatMap(({ name, type }) => {
      const wanted = type.replace(/DECIMAL\((\d+),(\d+)\)/g, widened);
      return wanted === type ? [] : [`${identifier(name)}::${wanted} AS ${identifier(name)}`];
    });
    const select = `SELECT * ${casts.length ? `REPLACE (${casts})` : ""} FROM "file/${paths.indexOf(path)}".${stored}`;
    return names.map((name) => `CREATE OR REPLACE VIEW ${identifier(name)} AS ${select}`);
  });
  if (statements.length) await db.rows(statements.join(";"));
}

function decimalOf(node?: Json): { width: number; scale: number } | undefined {
  const type = isObject(node) && (node.return_type ?? (isObject(node.value) && node.value.type));
  return isObject(type) && type.id === "DECIMAL" ? (type.type_info as { width: number; scale: number }) : undefined;
}

/** Where CASE, UNION or the like joins a sum or product to one with more decimals, DuckDB rounds the finer of them. */
async function roundingsIn(db: Database, query: string): Promise<Rounding[]> {
  // Such a cast is the query's own.
  if (/(decimal|numeric)\s*\(\s*38/i.test(query)) return [];
  const [[plan] = ["{}"]] = await db.rows<[string]>(`SELECT json_serialize_plan(${literal(query)}, optimize := false)`);
  return [...nodesOf(JSON.parse(plan))].flatMap((node) => {
    const to = node.type === "OPERATOR_CAST" && decimalOf(node);
    const from = Array.isArray(node.children) && decimalOf(node.children[0]);
    return to && from && (to.width === 38 || RECURSIVE.test(query)) && to.scale < from.scale
      ? [{ from: from.scale, to: to.scale }]
      : [];
  });
}

/** False if spare decimals do not stop the query from rounding. */
async function makeExact(db: Database, query: string, create: (spare: number) => Promise<void>): Promise<boolean> {
  const roundings = await roundingsIn(db, query);
  if (roundings.length === 0) return true;
  if (RECURSIVE.test(query)) return false;
  // One may feed another.
  const lost = new Map(roundings.map(({ from, to }) => [`${from} ${to}`, from - to]));
  const spare = [...lost.values()].reduce((sum, digits) => sum + digits);
  await create(spare);
  const least = Math.min(...roundings.map(({ to }) => to)) + spare;
  return (await roundingsIn(db, query)).every(({ to }) => to >= least);
}

/** Each query has a database of its own, which holds only the caller's tables and can open nothing else. */
export async function runOnViews(
  db: Database,
  tables: NamedTable[],
  query: string,
  { interpolates }: Statement,
): Promise<SqlResult> {
  const paths = [...new Set(tables.map(({ path }) => path))];
  const statements = [
    ...paths.map((path, index) => `ATTACH ${literal(path)} AS "file/${index}" (READ_ONLY)`),
    "SET enable_external_access = false",
    "SET lock_configuration = true",
  ];
  await db.rows(statements.join(";"));
  const create = (spare: number) => createViews(db, tables, paths, spare + (interpolates ? QUANTILE_DIGITS : 0));
  const types = tables.flatMap(({ columns }) => columns.map(({ type }) => type)).join();
  const scales = new Set([...types.matchAll(/DECIMAL\(\d+,(\d+)\)/g)].map(([, scale]) => Number(scale)));
  const scale = scales.size ? Math.max(...scales) : undefined;
  const run = async (...notes: string[]) => ({ ...(await readResult(db, query, scale)), notes });
  await create(0);
  if (scale === undefined) return run();
  try {
    if (await makeExact(db, query, create)) return await run();
  } catch (error) {
    if (!OVERFLOW.test(messageOf(error))) throw error;
  }
  await createViews(db, tables, paths);
  return run(INEXACT);
}
