import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { counted } from "../../../../shared/util/text.ts";
import { type Cell, csvLine, MAX_COLUMNS, tidyText } from "../../formats/file/cells.ts";
import { type Database, literal } from "./duckdb.ts";
import type { Row } from "./header.ts";

/**
 * Describes the table `grid`: every cell of a file as trimmed text or NULL, in columns c0, c1 and so on. A last column,
 * `length`, says how many cells the row had.
 */
export type Grid = {
  width: number;
  notes: string[];
  /** All of its rows, where they are few and already at hand. */
  rows?: GridRow[];
  /** For delimited text. */
  separator?: string;
  /** For formats that type their cells: the columns with numbers, and whether any has a fraction. */
  numberColumns?: Map<number, "whole" | "fraction">;
  /** For JSON objects, which need no search for a header: the keys, and the columns that hold lists or objects. */
  keys?: string[];
  nestedColumns?: Set<number>;
};

/** `id` is the row's place in the file, from 0. */
export type GridRow = { id: number; length: number; cells: Row };

/** A table of up to this many rows is looked at whole, which spares most queries. */
export const SAMPLE_ROWS = 500;

/** `clauses` follow FROM. */
export async function gridRows(db: Database, clauses: string): Promise<GridRow[]> {
  const rows = await db.rows<[number, number, ...Row]>(
    `SELECT rowid::DOUBLE, length, * EXCLUDE (length) FROM grid ${clauses}`,
  );
  return rows.map(([id, length, ...cells]) => ({ id, length, cells }));
}

/** Asked apart, as a subquery would call for ORDER BY, and sorting the widest rows takes more memory than there is. */
export async function lastRowId(db: Database, { rows }: Grid): Promise<number> {
  if (rows) return rows.at(-1)?.id ?? -1;
  return (await db.rows<[number | null]>("SELECT max(rowid)::DOUBLE FROM grid"))[0]?.[0] ?? -1;
}

const BLANKS = " \t\n\u3000";
const PADDING = new RegExp(`^[\r${BLANKS}]+|(?<![\r${BLANKS}])[\r${BLANKS}]+$`, "g");

/** `trim` costs more than reading the file does, so it is kept for the cells that need it. */
function trimmed(cell: string): string {
  const ends = [...BLANKS].map((blank) => `ends_with(${cell}, '${blank}')`).join(" OR ");
  const isPadded = `${cell} < '!' OR starts_with(${cell}, '\u3000') OR ${ends}`;
  return `CASE WHEN ${cell} = '' THEN NULL WHEN ${isPadded} THEN nullif(trim(${cell}, '\r${BLANKS}'), '') ELSE ${cell} END`;
}

export function columnNames(width: number): string[] {
  if (width > MAX_COLUMNS) {
    throw new ErrandError("file_too_large", `A table has ${counted(width, "column")}; the limit is ${MAX_COLUMNS}.`);
  }
  return Array.from({ length: width }, (_, index) => `c${index}`);
}

export async function stageFile(db: Database, path: string, width: number, options: string): Promise<void> {
  const columns = columnNames(width);
  const lengths = columns.map((column, index) => `WHEN ${column} IS NOT NULL THEN ${index + 1}`).reverse();
  // No unquoted cell can be a carriage return, so only the cells that a short row lacks are read as NULL.
  await db.rows(`
    CREATE OR REPLACE TABLE grid AS
    SELECT ${columns.map((column) => `${trimmed(column)} AS ${column}`)}, CASE ${lengths.join(" ")} END AS length
    FROM read_csv(${literal(path)}, auto_detect = false, header = false, quote = '"', escape = '"', new_line = '\\n',
      strict_mode = true, null_padding = true, nullstr = '\r', allow_quoted_nulls = false,
      columns = {${columns.map((column) => `${column}: 'VARCHAR'`)}}, ${options})`);
}

/** Stages rows of any lengths, and gives the greatest. */
export async function stageRows(db: Database, rows: Iterable<Cell[]> | AsyncIterable<Cell[]>): Promise<number> {
  const path = join(db.folder, "rows.csv");
  let width = 1;
  let longestLine = 0;
  async function* chunks(): AsyncGenerator<string> {
    let chunk = "";
    for await (const row of rows) {
      const line = csvLine(row);
      width = Math.max(width, row.length);
      longestLine = Math.max(longestLine, line.length);
      chunk += line;
      if (chunk.length < 2 ** 18) continue;
      yield tidyText(chunk);
      chunk = "";
    }
    yield tidyText(chunk);
  }
  await pipeline(chunks, createWriteStream(path), { signal: db.signal });
  const lineBytes = Math.max(2 ** 21, longestLine * 4);
  await stageFile(db, path, width, `delim = ',', parallel = false, max_line_size = ${lineBytes}`);
  return width;
}

/** Setting up DuckDB's CSV reader costs more than all else that a small sheet needs. */
async function stageFew(db: Database, source: Cell[][]): Promise<Pick<Grid, "width" | "rows">> {
  const width = Math.max(1, ...source.map((row) => row.length));
  const columns = columnNames(width);
  await db.rows(`CREATE OR REPLACE TABLE grid (${columns.map((column) => `${column} VARCHAR`)}, length INTEGER)`);
  const text = (cell: Cell = null): string | null =>
    (typeof cell === "string" ? tidyText(cell).replace(PADDING, "") : String(cell ?? "")) || null;
  const rows = source.map((row, id) => ({ id, length: row.length, cells: columns.map((_, at) => text(row[at])) }));
  const appender = await db.connection.createAppender("grid");
  for (const { length, cells } of rows) {
    for (const cell of cells) {
      if (cell === null) appender.appendNull();
      else appender.appendVarchar(cell);
    }
    appender.appendInteger(length);
    appender.endRow();
  }
  appender.closeSync();
  return { width, rows };
}

export async function stageCells(db: Database, rows: Cell[][], notes: string[]): Promise<Grid> {
  const numberColumns: Grid["numberColumns"] = new Map();
  for (const row of rows) {
    row.forEach((cell, index) => {
      if (typeof cell !== "number" || numberColumns.get(index) === "fraction") return;
      numberColumns.set(index, Number.isInteger(cell) ? "whole" : "fraction");
    });
  }
  const staged = rows.length < SAMPLE_ROWS ? await stageFew(db, rows) : { width: await stageRows(db, rows) };
  return { ...staged, notes, numberColumns };
}
