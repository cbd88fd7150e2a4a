import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { counted } from "../../../../shared/util/text.ts";
import { MAX_CELLS } from "../../formats/file/cells.ts";
import { type Extracted, MAX_UNZIPPED_BYTES, type OpenedFile, UNZIPPED_LIMIT } from "../../formats/file/format.ts";
import { badOption, encrypted, tooLarge, unreadable } from "../../formats/file/wording.ts";
import { type Database, identifier, literal, withDatabase } from "./duckdb.ts";
import type { LoadOptions } from "./index.ts";
import type { Shape } from "./shape.ts";

/** Columns of repeated values take next to no room, so bytes alone do not bound the work. */
const MAX_VALUES = 10 * MAX_CELLS;

/** Gives a SELECT that reads the file. */
async function stageParquet(db: Database, { bytes, name }: OpenedFile): Promise<string> {
  const signature = bytes.toString("latin1", bytes.length - 4);
  if (signature === "PARE") throw encrypted(name);
  if (signature !== "PAR1") throw unreadable(name, "is corrupt or cut short: it does not end as Parquet does.");
  const path = join(db.folder, "file.parquet");
  await writeFile(path, bytes);
  const [[size, values] = [0, 0]] = await db.rows<[number, number]>(
    `SELECT sum(total_uncompressed_size)::DOUBLE, sum(num_values)::DOUBLE FROM parquet_metadata(${literal(path)})`,
  );
  if (size > MAX_UNZIPPED_BYTES) throw tooLarge(name, UNZIPPED_LIMIT);
  if (values > MAX_VALUES) throw tooLarge(name, counted(MAX_VALUES, "value"));
  return `SELECT * FROM read_parquet(${literal(path)})`;
}

/** Its columns keep their types, bar those that are told another. */
export async function shapeParquet(db: Database, file: OpenedFile, told: LoadOptions = {}): Promise<Shape> {
  if (told.headerRow !== undefined || told.skipRows) {
    throw badOption("A Parquet file names its own columns and holds only data: leave out headerRow and skipRows.");
  }
  const select = await stageParquet(db, file);
  if (!told.types) return { select, notes: [] };
  const [{ typeColumns }, { withToldTypes }] = await Promise.all([import("./columns.ts"), import("./told-types.ts")]);
  const names = (await db.rows<[string]>(`SELECT column_name FROM (DESCRIBE ${select})`)).flat();
  const own = names.map((name, index) => ({ name, index }));
  const columns = withToldTypes(own, told.types);
  const cells = columns.map(({ name, index, told }) => `${identifier(name)}${told ? "::VARCHAR" : ""} AS c${index}`);
  await db.rows(`CREATE TABLE grid AS SELECT ${cells}, ${names.length} AS length FROM (${select})`);
  const grid = { width: names.length, notes: [], separator: "," };
  const retyped = columns.filter((column) => column.told);
  const { typed, notes } = await typeColumns(db, grid, retyped, [], told.missing);
  const values = columns.map(
    ({ name, index }) =>
      `${typed.find((column) => column.index === index)?.value ?? `grid.c${index}`} AS ${identifier(name)}`,
  );
  return { select: `SELECT ${values} FROM grid`, notes };
}

export function parquetText(file: OpenedFile): Promise<Extracted> {
  return withDatabase(undefined, async (db) => {
    const select = await stageParquet(db, file);
    const [sizes = []] = await db.rows<number[]>(
      `SELECT sum(strlen(COLUMNS(*)::VARCHAR) + 1)::DOUBLE FROM (${select})`,
    );
    if (sizes.reduce((sum, size) => sum + size, 0) > MAX_UNZIPPED_BYTES) throw tooLarge(file.name, UNZIPPED_LIMIT);
    const path = join(db.folder, "text.csv");
    await db.rows(`COPY (${select}) TO ${literal(path)} (FORMAT csv)`);
    return { text: await readFile(path, "utf8"), notes: [] };
  });
}
