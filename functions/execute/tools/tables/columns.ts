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
type Body = { db: Database; grid: Grid; rows: string };
type Fit = { reading: Reading; markers: [text: string, count: number][] };
/** Two fits mean that rival conventions give different values, as for the example. */
type Survey = Column & { sample: string[]; fits: Fit[]; proves?: Convention; example?: string; stray?: string };

const SAMPLE_ROWS = 500;
const MATCHERS = new Map(READINGS.map((reading) => [reading, new RegExp(`^(?:${reading.pattern})$`, "i")]));

function matches(reading: Reading, text: string): boolean {
  return MATCHERS.get(reading)?.test(text) ?? false;
}

async function firstValue({ db, rows }: Body, cell: string, condition: string): Promise<string | undefined> {
  return (await db.rows<[string]>(`SELECT ${cell} FROM ${rows} AND ${condition} LIMIT 1`))[0]?.[0];
}

/** The values that a reading fails on, with their counts. It stops at the first, unless that only marks a missing value. */
async function misfitsIn(body: Body, cell: string, { pattern, convert }: Reading): Promise<Fit["markers"]> {
  const fails = `${cell} IS NOT NULL AND (NOT regexp_full_match(${cell}, ${literal(pattern)}, 'i') OR ${convert(cell)} IS NULL)`;
  const first = await firstValue(body, cell, fails);
  if (first === undefined) return [];
  if (!isMissingMarker(first)) return [[first, 1]];
  return body.db.rows(
    `SELECT ${cell}, count(*)::DOUBLE FROM ${body.rows} AND ${fails} GROUP BY ALL ORDER BY min(rowid) LIMIT 100`,
  );
}

/** The sample only rules readings out. A reading is accepted once every row has been checked. */
async function survey(body: Body, column: Column, opening: string[]): Promise<Survey> {
  const cell = `c${column.index}`;
  const sample = opening.filter((text) => !isMissingMarker(text));
  const found: Survey = { ...column, sample, fits: [] };
  const tryReadings = async (readings: Reading[]): Promise<Fit | undefined> => {
    for (const reading of readings) {
      if (!sample.every((text) => matches(reading, text)) || (found.stray && !matches(reading, found.stray))) continue;
      const misfits = await misfitsIn(body, cell, reading);
      const stray = misfits.find(([text]) => !isMissingMarker(text));
      if (!stray) return { reading, markers: misfits };
      found.stray = stray[0];
    }
    return undefined;
  };

  const fit = sample.length > 0 ? await tryReadings(READINGS) : undefined;
  const convention = fit?.reading.convention;
  if (!fit || !convention) return { ...found, fits: fit ? [fit] : [] };
  // Numbers stored as numbers were staged with a point, which says nothing of how the file's text is written.
  const isStored = body.grid.numberColumns?.get(column.index) === "fraction";
  if (isStored && !sample.some((text) => text.includes(","))) return { ...found, fits: [fit] };
  const rival = await tryReadings(READINGS.filter((reading) => reading.convention === RIVALS[convention]));
  if (!rival) return { ...found, fits: [fit], proves: convention };
  const example = await firstValue(body, cell, `${fit.reading.convert(cell)} <> ${rival.reading.convert(cell)}`);
  return { ...found, fits: example ? [fit, rival] : [fit], example };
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

async function unitsOf({ db, rows }: Body, cell: string, reading: Reading): Promise<string[]> {
  const units = await db.rows<[string]>(`
    SELECT DISTINCT regexp_replace(${cell}, '[-+−–()0-9.,''’ ]+', '', 'g') FROM ${rows}
    AND regexp_full_match(${cell}, ${literal(reading.pattern)}, 'i') ORDER BY 1 LIMIT 10`);
  return units.flat();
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

  const { reading, markers } = fit;
  const units = reading.hasUnits ? await unitsOf(body, cell, reading) : [];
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
  const body = { db, grid, rows: `grid WHERE rowid NOT IN (${[-1, ...without]})` };
  const opening = await db.rows<(string | null)[]>(`SELECT * FROM ${body.rows} LIMIT ${SAMPLE_ROWS}`);
  // With no rows to go by, a column has no type, so that it can be both summed and searched.
  if (opening.length === 0) return columns.map((column) => ({ ...column, value: "NULL", isNumber: false, notes: [] }));
  const surveys: Survey[] = [];
  for (const column of columns) {
    const cell = `c${column.index}`;
    let values = opening.flatMap((row) => row[column.index] ?? []);
    if (opening.length === SAMPLE_ROWS && values.every(isMissingMarker)) {
      values = (
        await db.rows<[string]>(`SELECT DISTINCT ${cell} FROM ${body.rows} AND ${cell} NOTNULL LIMIT 100`)
      ).flat();
    }
    surveys.push(await survey(body, column, values));
  }
  const proven = new Set(surveys.map(({ proves }) => proves));
  const typed: TypedColumn[] = [];
  for (const column of surveys) {
    const isNested = grid.nestedColumns?.has(column.index) && column.sample.length > 0;
    typed.push(isNested ? await typeNested(body, column) : await typeColumn(body, column, proven));
  }
  return typed;
}
