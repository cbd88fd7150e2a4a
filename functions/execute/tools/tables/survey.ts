import { type Database, literal } from "./duckdb.ts";
import { type Grid, SAMPLE_ROWS } from "./grid.ts";
import type { ToldType } from "./told-types.ts";
import { type Convention, isReadBy, matches, RIVALS, VALUE_FORMATS, type ValueFormat } from "./value-formats.ts";

export type Column = { index: number; name: string; told?: ToldType };

/** `rows` is SQL for the grid's data rows, ending in a WHERE clause. `missing` are the markers that were named. */
export type Body = {
  db: Database;
  grid: Grid;
  rows: string;
  isLong: boolean;
  missing?: string[];
  isMissing(text: string): boolean;
};
type Misfits = [text: string, count: number][];
type Group = { isRead: boolean; text: string; count: number };
export type Fit = { reading: ValueFormat; markers: Misfits; units: string[] };
/** Two fits mean that rival conventions give different values, as for the example. */
export type Survey = Column & {
  /** The opening values, which are all of them unless the table is long. Markers of missing values are apart. */
  sample: string[];
  markers: string[];
  fits: Fit[];
  proves?: Convention;
  example?: string;
  stray?: string;
};

/** SQL for what stands beside a cell's number. The match spares most cells the costlier replacement. */
const UNIT = "if(regexp_full_match(cell, '[-0-9., ]+'), '', regexp_replace(cell, '[-+−–()0-9.,''’ ]+', '', 'g'))";

/** SQL for the filled cells of many columns, one to a row. A query for each column would make a wide table slow. */
export function cellsOf(rows: string, columns: Column[]): string {
  const places = columns.map(({ index }) => index);
  return `(SELECT rowid AS id, unnest([${places}]) AS place, unnest([${places.map((at) => `c${at}`)}]) AS cell
    FROM ${rows}) WHERE cell IS NOT NULL`;
}

/** The columns in which a reading fails on nothing but markers of missing values. The others get a `stray`. */
async function check(
  { db, rows, isLong, missing, isMissing }: Body,
  columns: Survey[],
  reading: ValueFormat,
): Promise<Map<Survey, Fit>> {
  const fits = new Map<Survey, Fit>();
  if (columns.length === 0) return fits;
  if (!isLong && reading.isSure && columns.every(({ markers }) => markers.length === 0)) {
    return new Map(columns.map((column) => [column, { reading, markers: [], units: [] }]));
  }
  // A named marker, such as -999, may be one that the reading takes.
  const isRead = `(${isReadBy(reading, "cell")})${missing?.length ? ` AND cell NOT IN (${missing.map(literal)})` : ""}`;
  const text = reading.hasUnits ? `if(isRead, ${UNIT}, cell)` : "cell";
  const found = await db.rows<[number, Group[]]>(`
    SELECT place, min_by({isRead: isRead, text: text, count: count}, first, 100) FROM (
      SELECT place, isRead, ${text} AS text, count(*)::DOUBLE AS count, min(id) AS first
      FROM (SELECT *, ${isRead} AS isRead FROM ${cellsOf(rows, columns)})
      ${reading.hasUnits ? "" : "WHERE NOT isRead"} GROUP BY ALL
    ) GROUP BY place, isRead`);
  const byPlace = new Map<number, Group[]>();
  for (const [place, list] of found) byPlace.set(place, [...(byPlace.get(place) ?? []), ...list]);
  for (const column of columns) {
    const groups = byPlace.get(column.index) ?? [];
    const markers: Misfits = groups.filter(({ isRead }) => !isRead).map(({ text, count }) => [text, count]);
    const units = groups.flatMap(({ isRead, text }) => (isRead ? text : [])).sort();
    const stray = markers.find(([text]) => !isMissing(text));
    if (stray) column.stray = stray[0];
    else fits.set(column, { reading, markers, units });
  }
  return fits;
}

/** Gives each column one more fit, if it has one. The sample only rules readings out: every row is then checked. */
async function findFits(
  body: Body,
  columns: Survey[],
  allows: (column: Survey, reading: ValueFormat) => boolean,
): Promise<void> {
  const open = new Set(columns);
  for (const reading of new Set([...VALUE_FORMATS, ...columns.flatMap(({ told }) => told?.readings ?? [])])) {
    let likely = [...open].filter(
      (column) =>
        (column.told?.readings ?? VALUE_FORMATS).includes(reading) &&
        allows(column, reading) &&
        column.sample.every((text) => matches(reading, text)) &&
        (!column.stray || matches(reading, column.stray)),
    );
    // The wrong order of day and month matches the pattern, but seldom lasts beyond the opening rows.
    if (body.isLong && reading.kind === "date" && reading.convention) {
      likely = [...(await check({ ...body, rows: `${body.rows} AND rowid < ${SAMPLE_ROWS}` }, likely, reading)).keys()];
    }
    for (const [column, fit] of await check(body, likely, reading)) {
      column.fits.push(fit);
      open.delete(column);
    }
  }
}

/** Finds the readings that fit each column. */
export async function survey(body: Body, columns: Survey[]): Promise<void> {
  await findFits(body, columns, ({ sample, told }) => sample.length > 0 || told !== undefined);
  const conventionOf = ({ fits }: Survey): Convention | undefined => fits[0]?.reading.convention;
  // Numbers stored as numbers were staged with a point, which says nothing of how the file's text is written.
  const isStored = ({ index, sample }: Survey): boolean =>
    body.grid.numberColumns?.get(index) === "fraction" && !sample.some((text) => text.includes(","));
  const contested = columns.filter((column) => conventionOf(column) && !isStored(column));
  await findFits(
    body,
    contested,
    (column, { convention }) => !!convention && RIVALS[convention] === conventionOf(column),
  );
  for (const column of contested) {
    const cell = `c${column.index}`;
    const [one, rival] = column.fits.map(({ reading }) => reading.convert(cell));
    if (!rival) {
      if (!column.told) column.proves = conventionOf(column);
      continue;
    }
    const differing = await body.db.rows<[string]>(`SELECT ${cell} FROM ${body.rows} AND ${one} <> ${rival} LIMIT 1`);
    column.example = differing[0]?.[0];
    if (!column.example) column.fits.pop();
  }
}
