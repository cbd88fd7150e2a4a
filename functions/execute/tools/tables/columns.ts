import { isMissingMarker } from "../../formats/file/cells.ts";
import { badOption, listed, quoted } from "../../formats/file/wording.ts";
import { whyCode } from "./codes.ts";
import { type Database, literal } from "./duckdb.ts";
import { type Grid, gridRows, SAMPLE_ROWS } from "./grid.ts";
import { nestedValue } from "./nested.ts";
import { type ColumnNote, mergeColumnNotes } from "./notes.ts";
import { type Digits, digitsOf, measureDigits, numberType } from "./precision.ts";
import { type Body, type Column, type Fit, type Survey, survey } from "./survey.ts";
import { checkExact, misfitError } from "./told-types.ts";
import { type Convention, matches, SHORT_YEAR_DATE, VALUE_FORMATS, type ValueFormat } from "./value-formats.ts";

/** `value` is SQL over the grid. A column with no `reading` is text. `scale` is how many decimals it can hold. */
export type TypedColumn = Column & { value: string; reading?: ValueFormat; scale?: number; notes: ColumnNote[] };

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
  const [likeliest] = VALUE_FORMATS.filter(({ kind }) => kind !== "other")
    .map((reading) => ({ reading, misfits: sample.filter((text) => !matches(reading, text)) }))
    .sort((a, b) => a.misfits.length - b.misfits.length);
  if (likeliest && likeliest.misfits.length <= sample.length / 2) {
    const odd = likeliest.misfits[0] ?? stray ?? first;
    return /^(0\d|\+)[\d ]*$/.test(odd) ? undefined : `${quoted(odd)} is not a ${likeliest.reading.kind} like the rest`;
  }
  const hasUnits = sample.every((text) => /^-?\d[\d.,]*( \p{L}{1,8}|°[CF]|[万亿])$/u.test(text));
  return hasUnits ? `values such as ${quoted(first)} have a unit in words` : undefined;
}

async function readingNote(
  { grid, db }: Body,
  column: Survey,
  { reading, units }: Fit,
): Promise<ColumnNote | undefined> {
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
    const example = `${quoted(text)} is ${read.replace(/\.0$/, "")}`;
    const kind = `${reading.convention}${units.join("")}`;
    return { verb: "Read", how: reading.note ?? "as numbers", example, kind };
  }
  if (wasText && column.sample.every((text) => text.length < 16)) {
    return { verb: "Read", how: "as numbers, though stored as text" };
  }
  const isSerial = (text: string): boolean => Number(text) > 20_000 && Number(text) < 60_000;
  if (/(\b|_)(date|day)(\b|_)|_(at|on)$|datum|日期/i.test(column.name) && column.sample.every(isSerial)) {
    return { verb: "Kept", how: "as numbers, which may be spreadsheet dates", example: "days since 1899-12-30" };
  }
  return undefined;
}

function asText({ index, name, told }: Column, reason?: string): TypedColumn {
  if (told && reason) throw badOption(`${quoted(name)} cannot be read as ${told.name}: ${reason}.${told.hint}`);
  // Reasons are alike if they differ only in the values that they quote.
  const kind = reason?.replace(/".*"/, "");
  const notes: ColumnNote[] = reason ? [{ verb: "Kept", how: "as text", example: reason, kind, isDoubt: true }] : [];
  return { index, name, value: `c${index}`, notes };
}

async function withoutFit(body: Body, column: Survey): Promise<TypedColumn> {
  const { fits, told, example = "" } = column;
  if (told?.readings.length === 0) return asText(column);
  if (told && fits.length === 0) throw await misfitError(body, column, told);
  if (fits.length === 0) return asText(column, whyText(column));
  const choice = fits[0]?.reading.kind === "date" ? "the day or the month first" : "a decimal or a thousands mark";
  return asText(column, `${quoted(example)} could have ${choice}, and nothing in the file settles it`);
}

/** `digits` is given for numbers that may have a fraction. */
async function typeColumn(body: Body, column: Survey, fit: Fit, digits?: Digits): Promise<TypedColumn> {
  const { index, name, told } = column;
  const { reading, markers, units } = fit;
  const cell = `c${index}`;
  if (units.filter(Boolean).length > 1 || (units.length > 1 && units.some((unit) => /[%％]/.test(unit)))) {
    return asText(column, `it mixes units (${listed(units.map((unit) => unit || "none"))})`);
  }
  const code = digits && !told && !units.some(Boolean) ? await whyCode(body, column, reading, digits) : undefined;
  if (code?.isCode) return asText(column, code.reason);
  const natural = digits && numberType(digits);
  if (digits && !natural && !told?.type) return asText(column, "it has more digits than a number can hold");

  const missing = markers.reduce((sum, [, count]) => sum + count, 0);
  const texts = markers.map(([text]) => text);
  const read = (type?: string): string =>
    missing
      ? `if(${cell} IN (${texts.map(literal)}), NULL, ${reading.convert(cell, type)})`
      : reading.convert(cell, type);
  if (told?.type && told.type !== "DOUBLE") await checkExact(body, column, told, read(natural), read(told.type));
  const notes: (ColumnNote | false | undefined)[] = [
    !told && (await readingNote(body, column, fit)),
    code && { verb: "Read", how: "as amounts", example: code.reason, isDoubt: true },
    missing > 0 && { verb: `Read ${listed(texts.map(quoted))} in`, how: "as missing", rows: missing },
  ];
  const scale = natural === "DOUBLE" ? undefined : (digits?.scale ?? 0);
  return { index, name, value: read(told?.type ?? natural), reading, scale, notes: notes.filter((note) => !!note) };
}

/** Whether the column's type would hold this text too, with nothing lost. */
export function holds({ reading, scale }: TypedColumn, text: string): boolean {
  if (!reading) return true;
  const hasRoom = reading.kind !== "number" || scale === undefined || digitsOf([text], reading).scale <= scale;
  return matches(reading, text) && hasRoom;
}

/** `without` are the rows to pass over. `missing` takes the place of the usual markers of missing values. */
export async function typeColumns(
  db: Database,
  grid: Grid,
  columns: Column[],
  without: number[],
  missing?: string[],
): Promise<{ typed: TypedColumn[]; notes: string[] }> {
  const where = `WHERE ${without.length ? `rowid NOT IN (${without})` : "true"}`;
  const passed = new Set(without);
  const opening =
    grid.rows?.filter(({ id }) => !passed.has(id)) ?? (await gridRows(db, `${where} LIMIT ${SAMPLE_ROWS}`));
  const isMissing = missing ? (text: string) => missing.includes(text) : isMissingMarker;
  const body = { db, grid, rows: `grid ${where}`, isLong: opening.length === SAMPLE_ROWS, missing, isMissing };
  const surveys: Survey[] = [];
  for (const column of columns) {
    const cell = `c${column.index}`;
    let values = opening.map(({ cells }) => cells[column.index]).filter((text) => typeof text === "string");
    if (body.isLong && values.every(isMissing)) {
      values = (
        await db.rows<[string]>(`SELECT DISTINCT ${cell} FROM ${body.rows} AND ${cell} NOTNULL LIMIT 100`)
      ).flat();
    }
    const markers = values.filter(isMissing);
    surveys.push({
      ...column,
      sample: markers.length ? values.filter((text) => !isMissing(text)) : values,
      markers,
      fits: [],
    });
  }
  await survey(body, surveys);
  const proven = new Set(surveys.map(({ proves }) => proves));
  const chosen = new Map<Survey, Fit>();
  for (const column of surveys) {
    const fit = column.fits.length > 1 ? settle(column, proven, grid) : column.fits[0];
    if (fit) chosen.set(column, fit);
  }
  const digits = await measureDigits(body, chosen);
  const typed: TypedColumn[] = [];
  for (const column of surveys) {
    const fit = chosen.get(column);
    const isNested = grid.nestedColumns?.has(column.index) && column.sample.length > 0 && !column.told;
    // With no rows to go by, a column has no type, so that it can be both summed and searched.
    if (opening.length === 0 && !column.told) typed.push({ ...column, value: "NULL", notes: [] });
    else if (isNested) typed.push({ ...column, value: await nestedValue(body, `c${column.index}`), notes: [] });
    else typed.push(await (fit ? typeColumn(body, column, fit, digits.get(column)) : withoutFit(body, column)));
  }
  return { typed, notes: mergeColumnNotes(typed) };
}
