import { createWriteStream } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { ErrandError } from "../../../../shared/errors.ts";
import { counted } from "../../../../shared/text.ts";
import { type Cell, csvLine, MAX_COLUMNS, tidyText } from "./cells.ts";
import { type Database, literal } from "./duckdb.ts";

/**
 * Describes the table `grid`: every cell of a file as trimmed text or NULL, in columns c0, c1 and so on. A last column,
 * `length`, says how many cells the row had.
 */
export type Grid = {
  width: number;
  notes: string[];
  /** For delimited text. */
  separator?: string;
  /** For formats that type their cells: the columns with numbers, and whether any has a fraction. */
  numberColumns?: Map<number, "whole" | "fraction">;
  /** For JSON objects, which need no search for a header: the keys, and the columns that hold lists or objects. */
  keys?: string[];
  nestedColumns?: Set<number>;
};

/** SQL for all the cells of a row of the grid. */
export const CELLS = "* EXCLUDE (length)";

/** Asked apart, as a subquery would call for ORDER BY, and sorting the widest rows takes more memory than there is. */
export async function lastRowId(db: Database): Promise<number> {
  return (await db.rows<[number | null]>("SELECT max(rowid)::DOUBLE FROM grid"))[0]?.[0] ?? -1;
}

/** `trim` costs more than reading the file does, so it is kept for the cells that need it. */
function trimmed(cell: string): string {
  const blanks = [..." \t\n\u3000"];
  const ends = blanks.map((blank) => `ends_with(${cell}, '${blank}')`).join(" OR ");
  const isPadded = `${cell} < '!' OR starts_with(${cell}, '\u3000') OR ${ends}`;
  return `CASE WHEN ${cell} = '' THEN NULL WHEN ${isPadded} THEN nullif(trim(${cell}, '\r${blanks.join("")}'), '') ELSE ${cell} END`;
}

export async function stageFile(db: Database, path: string, width: number, options: string): Promise<void> {
  if (width > MAX_COLUMNS) {
    throw new ErrandError("file_too_large", `A table has ${counted(width, "column")}; the limit is ${MAX_COLUMNS}.`);
  }
  const columns = Array.from({ length: width }, (_, index) => `c${index}`);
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

export async function stageCells(db: Database, rows: Cell[][], notes: string[]): Promise<Grid> {
  const numberColumns: Grid["numberColumns"] = new Map();
  for (const row of rows) {
    row.forEach((cell, index) => {
      if (typeof cell !== "number" || numberColumns.get(index) === "fraction") return;
      numberColumns.set(index, Number.isInteger(cell) ? "whole" : "fraction");
    });
  }
  return { width: await stageRows(db, rows), notes, numberColumns };
}
