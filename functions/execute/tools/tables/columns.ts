import { counted } from "../../../../shared/text.ts";
import { listed, quoted } from "../files/wording.ts";
import { isMissingMarker } from "./cells.ts";
import { type Database, literal } from "./duckdb.ts";
import type { Grid } from "./grid.ts";
import { type Convention, READINGS, type Reading, RIVALS, SHORT_YEAR_DATE } from "./readings.ts";

export type Column = { index: number; name: string };
/** `value` is SQL over the grid. */
export type TypedColumn = Column & { value: string; isNumber: boolean; notes: string[] };

/** `rows` is SQL for the grid's data rows, ending in a WHERE clause. */
type Body = { db: Database; grid: Grid; rows: string; isLong: boolean };
type Misfits = [text: string, count: number][];
type Group = { isRead: boolean; text: string; count: number };
type Fit = { reading: Reading; markers: Misfits; units: string[] };
/** Two fits mean that rival conventions give different values, as for the example. */
type Survey = Column & { sample: string[]; fits: Fit[]; proves?: Convention; example?: string; stray?: string };

const SAMPLE_ROWS = 500;
/** SQL for what stands beside a cell's number. The match spares most cells the costlier replacement. */
const UNIT = "if(regexp_full_match(cell, '[-0-9., ]+'), '', regexp_replace(cell, '[-+−–()0-9.,''’ ]+', '', 'g'))";
const MATCHERS = new Map(READINGS.map((reading) => [reading, new RegExp(`^(?:${reading.pattern})$`, "i")]));

function matches(reading: Reading, text: string): boolean {
  return MATCHERS.get(reading)?.test(text) ?? false;
}

/** SQL for the filled cells of many columns, one to a row. A query for each column would make a wide table slow. */
function cellsOf(rows: string, columns: Column[]): string {
  const places = columns.map(({ index }) => index);
  return `(SELECT rowid AS id, unnest([${places}]) AS place, unnest([${places.map((at) => `c${at}`)}]) AS cell
    FROM ${rows}) WHERE cell IS NOT NULL`;
}

/** The columns in which a reading fails on nothing but markers of missing values. The others get a `stray`. */
async function check(db: Database, rows: string, columns: Survey[], reading: Reading): Promise<Map<Survey, Fit>> {
  const fits = new Map<Survey, Fit>();
  if (columns.length === 0) return fits;
  const isRead = `regexp_full_match(cell, ${literal(reading.pattern)}, 'i') AND ${reading.convert("cell")} IS NOT NULL`;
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
    const stray = markers.find(([text]) => !isMissingMarker(text));
    if (stray) column.stray = stray[0];
    else fits.set(column, { reading, markers, units });
  }
  return fits;
}

/** Gives each column one more fit, if it has one. The sample only rules readings out: every row is then checked. */
async function findFits(
  body: Body,
  columns: Survey[],
  allows: (column: Survey, reading: Reading) => boolean,
): Promise<void> {
  const open = new Set(columns);
  for (const reading of READINGS) {
    let likely = [...open].filter(
      (column) =>
        allows(column, reading) &&
        column.sample.every((text) => matches(reading, text)) &&
        (!column.stray || matches(reading, column.stray)),
    );
    // The wrong order of day and month matches the pattern, but seldom lasts beyond the opening rows.
    if (body.isLong && reading.kind === "date" && reading.convention) {
      likely = [...(await check(body.db, `${body.rows} AND rowid < ${SAMPLE_ROWS}`, likely, reading)).keys()];
    }
    for (const [column, fit] of await check(body.db, body.rows, likely, reading)) {
      column.fits.push(fit);
      open.delete(column);
    }
  }
}

async function survey(body: Body, columns: Survey[]): Promise<void> {
  await findFits(body, columns, ({ sample }) => sample.length > 0);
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
      column.proves = conventionOf(column);
      continue;
    }
    const differing = await body.db.rows<[string]>(`SELECT ${cell} FROM ${body.rows} AND ${one} <> ${rival} LIMIT 1`);
    column.example = differing[0]?.[0];
    if (!column.example) column.fits.pop();
  }
}

/** Other columns settle what one leaves open. Failing that, a file's separator says something of its numbers. */
function settle({ fits, example = "" }: Survey, proven: Set<Convention | undefined>, grid: Grid): Fit | undefined {
  const supported = fits.filter(({ reading }) => proven.has(reading.convention));
  if (supported.length === 1) return supported[0];
  const pointIsUsual = grid.separator === "," || (grid.separator !== ";" && example.includes("."));
  return pointIsUsual ? fits.find(({ reading }) => reading.convention === "decimal point") : undefined;
}

/** Why a column that looks like numbers or dates is text. */
function whyText({ sample, stray }: Survey): string | undefined {
  const [first] = sample;
  if (!first || (stray === undefined && sample.every((text) => /^\+?[\d ]+$/.test(text)))) return undefined;
  if (sample.every((text) => SHORT_YEAR_DATE.test(text))) {
    return `a date such as ${quoted(first)} does not say which part is the year, or its century`;
  }
  const [likeliest] = READINGS.filter(({ kind }) => kind !== "other")
    .map((reading) => ({ reading, misfits: sample.filter((text) => !matches(reading, text)) }))
    .sort((a, b) => a.misfits.length - b.misfits.length);
  if (likeliest && likeliest.misfits.length <= sample.length / 2) {
    const odd = likeliest.misfits[0] ?? stray ?? first;
    return /^(0\d|\+)[\d ]*$/.test(odd) ? undefined : `${quoted(odd)} is not a ${likeliest.reading.kind} like the rest`;
  }
  const hasUnits = sample.every((text) => /^-?\d[\d.,]*( \p{L}{1,8}|°[CF]|[万亿])$/u.test(text));
  return hasUnits ? `values such as ${quoted(first)} have a unit in words` : undefined;
}

async function readingNote({ grid, db }: Body, column: Survey, reading: Reading): Promise<string | undefined> {
  const name = quoted(column.name);
  const wasText = reading.kind === "number" && grid.numberColumns?.has(column.index) === false;
  if (reading.note || (column.example && grid.separator !== ",")) {
    const seen = [...column.sample, ...(column.stray ? [column.stray] : [])];
    const text =
      column.example ??
      seen.find((value) => value.includes("(")) ??
      seen.find((value) => Number.isNaN(Number(value))) ??
      seen[0] ??
      "";
    const [[read] = [""]] = await db.rows<[string]>(`SELECT (${reading.convert(`(${literal(text)})`)})::VARCHAR`);
    return `Read ${name} ${reading.note ?? "as numbers"}: ${quoted(text)} is ${read.replace(/\.0$/, "")}.`;
  }
  if (wasText && column.sample.every((text) => text.length < 16))
    return `Read ${name} as numbers, though stored as text.`;
  const isSerial = (text: string): boolean => Number(text) > 20_000 && Number(text) < 60_000;
  if (/(\b|_)(date|day)(\b|_)|_(at|on)$|datum|日期/i.test(column.name) && column.sample.every(isSerial)) {
    return `Kept ${name} as numbers, which may be spreadsheet dates: days since 1899-12-30.`;
  }
  return undefined;
}

async function typeColumn(body: Body, column: Survey, proven: Set<Convention | undefined>): Promise<TypedColumn> {
  const { index, name, fits, example = "" } = column;
  const cell = `c${index}`;
  const asText = (reason?: string): TypedColumn => {
    const notes = reason ? [`Kept ${quoted(name)} as text: ${reason}.`] : [];
    return { index, name, value: cell, isNumber: false, notes };
  };
  if (fits.length === 0) return asText(whyText(column));
  const fit = fits.length === 1 ? fits[0] : settle(column, proven, body.grid);
  if (!fit) {
    const choice = fits[0]?.reading.kind === "date" ? "the day or the month first" : "a decimal or a thousands mark";
    return asText(`${quoted(example)} could have ${choice}, and nothing in the file settles it`);
  }

  const { reading, markers, units } = fit;
  if (units.filter(Boolean).length > 1 || (units.length > 1 && units.some((unit) => /[%％]/.test(unit)))) {
    return asText(`it mixes units (${listed(units.map((unit) => unit || "none"))})`);
  }
  const missing = markers.reduce((sum, [, count]) => sum + count, 0);
  const texts = markers.map(([text]) => text);
  const notes = [
    await readingNote(body, column, reading),
    missing > 0 && `Read ${listed(texts.map(quoted))} in ${quoted(name)} as missing (${counted(missing, "row")}).`,
  ].filter((note) => typeof note === "string");
  const value = missing
    ? `if(${cell} IN (${texts.map(literal)}), NULL, ${reading.convert(cell)})`
    : reading.convert(cell);
  return { index, name, value, isNumber: reading.kind === "number", notes };
}

/** Lists and objects become LIST and STRUCT where their shapes agree, and stay JSON where they do not. */
async function typeNested({ db, rows }: Body, column: Column): Promise<TypedColumn> {
  const cell = `c${column.index}`;
  const [[shape] = []] = await db.rows<[string]>(`SELECT json_group_structure(${cell}::JSON)::VARCHAR FROM ${rows}`);
  const typed = `from_json_strict(${cell}, ${literal((shape ?? "").replace(/"NULL"(?!:)/g, '"VARCHAR"').replace(/"UBIGINT"(?!:)/g, '"BIGINT"'))})`;
  const value = await db.rows(`SELECT count(${typed}) FROM ${rows}`).then(
    () => typed,
    () => `${cell}::JSON`,
  );
  return { ...column, value, isNumber: false, notes: [] };
}

export async function typeColumns(
  db: Database,
  grid: Grid,
  columns: Column[],
  without: number[],
): Promise<TypedColumn[]> {
  const rows = `grid WHERE rowid NOT IN (${[-1, ...without]})`;
  const opening = await db.rows<(string | null)[]>(`SELECT * FROM ${rows} LIMIT ${SAMPLE_ROWS}`);
  const body = { db, grid, rows, isLong: opening.length === SAMPLE_ROWS };
  // With no rows to go by, a column has no type, so that it can be both summed and searched.
  if (opening.length === 0) return columns.map((column) => ({ ...column, value: "NULL", isNumber: false, notes: [] }));
  const surveys: Survey[] = [];
  for (const column of columns) {
    const cell = `c${column.index}`;
    let values = opening.flatMap((row) => row[column.index] ?? []);
    if (body.isLong && values.every(isMissingMarker)) {
      values = (
        await db.rows<[string]>(`SELECT DISTINCT ${cell} FROM ${body.rows} AND ${cell} NOTNULL LIMIT 100`)
      ).flat();
    }
    surveys.push({ ...column, sample: values.filter((text) => !isMissingMarker(text)), fits: [] });
  }
  await survey(body, surveys);
  const proven = new Set(surveys.map(({ proves }) => proves));
  const typed: TypedColumn[] = [];
  for (const column of surveys) {
    const isNested = grid.nestedColumns?.has(column.index) && column.sample.length > 0;
    typed.push(isNested ? await typeNested(body, column) : await typeColumn(body, column, proven));
  }
  return typed;
}
