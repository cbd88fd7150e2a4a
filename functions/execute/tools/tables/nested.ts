import { isObject, type Json } from "../../../../shared/util/json.ts";
import { literal } from "./duckdb.ts";
import { digitsOf, numberType } from "./precision.ts";
import type { Body } from "./survey.ts";
import { PLAIN_NUMBER } from "./value-formats.ts";

/** Each costs a pass over the column, and more than this are keys that hold data, not fields. */
const MOST_DECIMAL_FIELDS = 50;

/** SQL for a column of lists and objects: LIST and STRUCT where their shapes agree, and JSON where they do not. */
export async function nestedValue({ db, rows }: Body, cell: string): Promise<string> {
  let fields = 0;
  const fractionType = async (path: string): Promise<string> => {
    if (++fields > MOST_DECIMAL_FIELDS) return "DOUBLE";
    const value = `json_extract_string(${cell}, ${literal(path)})`;
    const shapes = await db.rows<[string]>(`
      SELECT max(x) FROM (SELECT ${path.includes("[*]") ? `unnest(${value})` : value} AS x FROM ${rows})
      WHERE x NOTNULL GROUP BY strlen(x), instr(x, '.'), contains(x, 'e')`);
    const digits = digitsOf(shapes.flat(), PLAIN_NUMBER);
    // DuckDB reads these by way of a DOUBLE.
    return (digits.scale > 0 && digits.whole + digits.scale <= 15 && numberType(digits)) || "DOUBLE";
  };
  const refined = async (shape: Json, path: string): Promise<Json> => {
    if (Array.isArray(shape)) return [await refined(shape[0] ?? "NULL", `${path}[*]`)];
    if (shape === "DOUBLE") return fractionType(path).catch(() => shape);
    if (!isObject(shape)) return shape === "NULL" ? "VARCHAR" : shape === "UBIGINT" ? "BIGINT" : shape;
    const entries: [string, Json][] = [];
    for (const [key, item] of Object.entries(shape))
      entries.push([key, await refined(item, `${path}.${JSON.stringify(key)}`)]);
    return Object.fromEntries(entries);
  };
  const [[shape] = ["null"]] = await db.rows<[string]>(
    `SELECT json_group_structure(${cell}::JSON)::VARCHAR FROM ${rows}`,
  );
  const typed = `from_json_strict(${cell}, ${literal(JSON.stringify(await refined(JSON.parse(shape), "$")))})`;
  return db.rows(`SELECT count(${typed}) FROM ${rows}`).then(
    () => typed,
    () => `${cell}::JSON`,
  );
}
