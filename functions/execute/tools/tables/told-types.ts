import type { ErrandError } from "../../../../shared/util/errors.ts";
import { badOption, listed, quoted } from "../../formats/file/wording.ts";
import { literal } from "./duckdb.ts";
import type { Body, Column, Survey } from "./survey.ts";
import {
  dates,
  formattedNumber,
  ISO_DATE,
  ISO_TIME,
  isReadBy,
  MONTH,
  matches,
  PLAIN_NUMBER,
  VALUE_FORMATS,
  type ValueFormat,
} from "./value-formats.ts";

/** What `load_table` was told of a column. Text has no readings. `type` is given where a number's type was named. */
export type ToldType = { name: string; readings: ValueFormat[]; type?: string; hint: string };

const r = String.raw;
const POINT = formattedNumber("decimal point", true);
const COMMA = formattedNumber("decimal comma", true);
const FRACTIONS = VALUE_FORMATS.filter(
  ({ kind, convention, hasUnits }) => kind === "number" && convention && !hasUnits,
);
const BOOLEAN: ValueFormat = {
  kind: "other",
  pattern: "true|false|yes|no|[tfyn01]",
  convert: (cell) => `(lower(${cell}) IN ('true', 'yes', 't', 'y', '1'))`,
};
const TIME: ValueFormat = {
  kind: "other",
  pattern: r`\d\d?:\d\d(?::\d\d(?:\.\d+)?)?`,
  convert: (cell) => `try_cast(${cell} AS TIME)`,
};
/** Spreadsheets count days from 1899-12-30. */
const serial = (cell: string): string =>
  `(TIMESTAMP '1899-12-30' + to_seconds(round(try_cast(${cell} AS DOUBLE) * 86400)))`;
const DATES: ValueFormat[] = [
  ...VALUE_FORMATS.filter(({ kind }) => kind === "date"),
  ...dates(r`[12]\d{7}`, ["%Y%m%d"]),
  { kind: "date", pattern: r`\d{5}`, convert: (cell) => `${serial(cell)}::DATE`, isDateOnly: true },
  { kind: "date", pattern: r`\d{5}(?:\.\d+)?`, convert: serial },
];
const FORMAT_PARTS: Record<string, string> = {
  ...{ yyyy: "%Y", yy: "%y", mmmm: "%B", mmm: "%b", mon: "%b", mm: "%m", m: "%m", dd: "%d", d: "%d" },
  ...{ hh24: "%H", hh: "%H", h: "%H", mi: "%M", ss: "%S", sss: "%g", a: "%p", "am/pm": "%p" },
};

/** A sheet's real dates are staged in ISO form, and may stand among dates that were typed as text. */
function orIso(reading: ValueFormat): ValueFormat {
  const iso = reading.isDateOnly ? ISO_DATE : `${ISO_DATE}(?:${ISO_TIME})?`;
  const type = reading.isDateOnly ? "DATE" : "TIMESTAMP";
  return {
    ...reading,
    pattern: `${reading.pattern}|${iso}`,
    convert: (cell) =>
      `coalesce(${reading.convert(cell)}, CASE WHEN regexp_full_match(${cell}, '${iso}') THEN try_cast(${cell} AS ${type}) END)`,
  };
}

/** `order` is dmy, mdy or ymd. */
function inOrder(order: string): ValueFormat[] {
  const parts = { d: r`\d\d?`, m: r`(?:\d\d?|${MONTH})`, y: r`\d\d(?:\d\d)?` };
  const pattern = [...order].map((part) => parts[part as keyof typeof parts]).join("[-/., ]+");
  const formats = ["%y", "%Y"].flatMap((y) =>
    ["%m", "%b", "%B"].map((m) => [...order].map((part) => ({ y, m })[part] ?? "%d").join(" ")),
  );
  return dates(pattern, formats).map(orIso);
}

/** From strptime's own notation, or the likes of DD/MM/YYYY HH:mm. */
function inFormat(written: string): ValueFormat[] {
  let format = written;
  if (!written.includes("%")) {
    format = written
      .replace(/'/g, "")
      .replace(/(?<=h:?)mm|mm(?=:?s)/gi, "mi")
      .replace(/am\/pm|hh24|mon|mi|y+|m+|d+|h+|s+|a/gi, (part) => FORMAT_PARTS[part.toLowerCase()] ?? part);
    if (format.includes("%p")) format = format.replace("%H", "%I");
  }
  const isDateOnly = !/%-?[HIMSTXc]/.test(format);
  const type = isDateOnly ? "DATE" : "TIMESTAMP";
  const convert = (cell: string): string => {
    const value = `try_strptime(${cell}, ${literal(format)})::${type}`;
    // %Y would take 24 for the year 24.
    return `CASE WHEN year(${value}) >= 1000 THEN ${value} END`;
  };
  return [orIso({ kind: "date", pattern: ".+", convert, isDateOnly })];
}

function dateType(name: string): ValueFormat[] | undefined {
  const [, kind = "", rest = ""] = /^(datetime|timestamp(?:tz)?|date)?[\s:,(]*(.*?)\)?$/is.exec(name) ?? [];
  const words = rest.toLowerCase().replace(/[^a-z]/g, "");
  const order = { dayfirst: "dmy", monthfirst: "mdy", yearfirst: "ymd", daymonthyear: "dmy", monthdayyear: "mdy" }[
    words
  ];
  let readings: ValueFormat[] | undefined;
  if (order || /^(dmy|mdy|ymd)$/.test(words)) {
    if (!rest.includes("%")) readings = inOrder(order ?? words);
  } else if (kind && /^(|iso|with(out)?timezone)$/.test(words)) readings = DATES;
  if (!readings && /%-?[a-z]|yy/i.test(rest)) return inFormat(rest);
  return /time/i.test(kind) ? readings?.filter(({ isDateOnly }) => !isDateOnly) : readings;
}

function numberType(name: string): Pick<ToldType, "readings" | "type"> | undefined {
  const isComma = /comma|european|^[\d#]\.[\d#]{3},[\d#]+$/.test(name);
  const isPoint = /(?<!floating[ -])point|dot|^[\d#],[\d#]{3}\.[\d#]+$/.test(name);
  const isNumber = /^(number|numeric|decimal|money|currency|amount|percent(age)?)\b/.test(name);
  const [, width, scale = "0"] = /^(?:decimal|numeric|number) ?\( ?(\d+) ?(?:, ?(\d+) ?)?\)/.exec(name) ?? [];
  if (width && (Number(width) < 1 || Number(width) > 38 || Number(scale) > Number(width))) return undefined;
  let type = width && `DECIMAL(${width},${scale})`;
  if (/^(u?(big|small|tiny)?int(eger|\d+)?|long|whole)\b/.test(name)) type = "BIGINT";
  if (name === "hugeint") type = "HUGEINT";
  if (/^(double|float(\d*|ing)|real)\b/.test(name)) type = "DOUBLE";
  if (!type && !isNumber && !isComma && !isPoint) return undefined;
  // In "comma thousands", the mark that is named is not the decimal one.
  const hasComma = /^[^.,]*thousand/.test(name) && !/decimal (comma|point)/.test(name) ? isPoint : isComma;
  if (isComma || isPoint) return { type, readings: hasComma ? [COMMA] : [PLAIN_NUMBER, POINT] };
  return { type, readings: [...FRACTIONS, POINT, COMMA] };
}

function parseType(written: string): ToldType {
  const name = written.trim();
  const lower = name.toLowerCase().replaceAll("_", " ");
  if (/^(text|str(ing)?|n?(var)?char(acter)?( varying)?( ?\(\d+\))?)$/.test(lower))
    return { name, readings: [], hint: "" };
  if (/^bool(ean)?$/.test(lower)) return { name, readings: [BOOLEAN], hint: "" };
  if (lower === "time") return { name, readings: [TIME], hint: "" };
  const date = dateType(name);
  if (date) return { name, readings: date, hint: date.length > 2 ? ' Give a format, such as "DD/MM/YY".' : "" };
  const number = numberType(lower);
  if (number) {
    const hint = number.readings.length > 2 ? ' The types "decimal comma" and "decimal point" name the mark.' : "";
    return { name, ...number, hint };
  }
  throw badOption(
    `${quoted(name)} is not a type. Use text, number, integer, DECIMAL(10,2), double, decimal comma, decimal point, boolean, time, date, timestamp, day first, month first, or a format such as DD/MM/YYYY.`,
  );
}

export function withToldTypes(columns: Column[], types: Record<string, string> = {}): Column[] {
  const told = new Map<Column, ToldType>();
  const loosely = (name: string): string => name.normalize("NFC").replace(/\s+/g, " ").trim().toLowerCase();
  for (const [name, type] of Object.entries(types)) {
    const column = columns.find((each) => loosely(each.name) === loosely(name));
    if (!column) {
      const names = columns.map((each) => quoted(each.name));
      throw badOption(`There is no column ${quoted(name)}. The columns are ${listed(names, 50)}.`);
    }
    told.set(column, parseType(type));
  }
  return columns.map((column) => ({ ...column, told: told.get(column) }));
}

function misfit({ name }: Column, told: ToldType, [id, text]: [number, string]): ErrandError {
  return badOption(
    `${quoted(text)} in row ${id + 1} of the column ${quoted(name)} does not fit ${told.name}. Give another type, or list the value in missing or the row in skipRows.`,
  );
}

/** Names the cell that stops the reading which gets furthest. */
export async function misfitError({ db, rows, isMissing }: Body, column: Survey, told: ToldType): Promise<ErrandError> {
  const cell = `c${column.index}`;
  const [first = ""] = column.sample;
  let furthest: [number, string] = [-1, first];
  for (const reading of told.readings.filter((each, at) => at === 0 || matches(each, first))) {
    const misfits = await db.rows<[number, string]>(
      `SELECT min(rowid)::DOUBLE AS id, ${cell} FROM ${rows} AND NOT ${isReadBy(reading, cell)} GROUP BY ALL ORDER BY id LIMIT 200`,
    );
    const found = misfits.find(([, text]) => !isMissing(text));
    if (found && found[0] > furthest[0]) furthest = found;
  }
  const error = misfit(column, told, furthest);
  return told.readings[0]?.kind === "date" ? badOption(error.message + told.hint) : error;
}

/** A cast would round 2.5 to an integer without a word. `exact` and `cast` are SQL for a cell's value. */
export async function checkExact(
  body: Body,
  column: Column,
  told: ToldType,
  exact: string,
  cast: string,
): Promise<void> {
  const [found] = await body.db.rows<[number, string]>(
    `SELECT rowid::DOUBLE, c${column.index} FROM ${body.rows} AND ${exact} IS DISTINCT FROM ${cast} LIMIT 1`,
  );
  if (found) throw misfit(column, told, found);
}
