import { labelOf, titleOf } from "../../../../../shared/answer/label.ts";
import { ErrandError } from "../../../../../shared/util/errors.ts";
import { isObject, type Json } from "../../../../../shared/util/json.ts";
import { typeColumn } from "./cells.ts";
import { type Cell, type Column, cleanText, type Note, plainText, type Span, type Table } from "./model.ts";

export type Dataset = { name: string; columns: string[]; rows: Json[][] };

export const MOST_CELLS = 3_000_000;

export function badReport(message: string): ErrandError {
  return new ErrandError("bad_report", message);
}

/** Takes a list of objects, of lists or of single values, a `{ columns, rows }` result, or one object as one row. */
export function readDataset(name: string, given: Json | undefined, note: Note): Dataset {
  const result = isObject(given) && Array.isArray(given.rows) ? given : undefined;
  const rows = result?.rows ?? (isObject(given) ? [given] : given);
  if (!Array.isArray(rows)) throw badReport(`The dataset "${name}" must be a list of rows, or the result of sql.`);
  const declared = Array.isArray(result?.columns)
    ? result.columns.map((column) => String(isObject(column) ? column.name : column))
    : undefined;
  const checkSize = (columns: string[]): string[] => {
    if (columns.length * rows.length <= MOST_CELLS && columns.length <= 1000) return columns;
    throw badReport(`The dataset "${name}" has over 3 million cells or 1,000 columns. Aggregate or filter it first.`);
  };

  if (rows.length && rows.every((row) => Array.isArray(row))) {
    if (!declared) note(`The first row of "${name}" was read as the names of its columns.`);
    const header = declared ?? rows[0]?.map(String) ?? [];
    const length = rows.reduce((most, row) => Math.max(most, row.length), header.length);
    return {
      name,
      columns: checkSize(Array.from({ length }, (_, at) => header[at] ?? "")),
      rows: declared ? rows : rows.slice(1),
    };
  }
  const records = rows.map((row) => (isObject(row) ? row : { [name]: row }));
  const keys = new Set(declared);
  for (const record of records) for (const key of Object.keys(record)) keys.add(key);
  // JavaScript moves keys such as "2024" to the front, though the row's label was surely written first.
  const isYear = (key: string): number => Number(!declared && /^\d+$/.test(key));
  const columns = checkSize([...keys].sort((a, b) => isYear(a) - isYear(b)));
  return {
    name,
    columns,
    rows: records.map((row) => columns.map((key) => (Object.hasOwn(row, key) ? (row[key] ?? null) : null))),
  };
}

export const loose = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, "");

/** The place of a name among the real ones, overlooking case, spaces and underscores if only one then fits. */
export function indexOfName(wanted: string, names: string[], what: string): number {
  if (names.includes(wanted)) return names.indexOf(wanted);
  const [only, another] = names.filter((name) => loose(name) === loose(wanted));
  if (only !== undefined && another === undefined) return names.indexOf(only);
  throw badReport(
    `There is no ${what} named "${wanted}". ${names.length ? `Use one of: ${names.join(", ")}.` : "None was given."}`,
  );
}

export function columnIndex(wanted: string, { name, columns }: Dataset): number {
  return indexOfName(wanted, columns, `column in "${name}"`);
}

/** Splits a text at its citations. Nothing else in data is Markdown. */
export type CitedText = (text: string) => Span[];

function cellOf(given: Json | undefined, citedText: CitedText): Cell {
  if (typeof given === "number") return { value: Number.isFinite(given) ? given : null };
  if (typeof given === "boolean" || given === null || given === undefined) return { value: given ?? null };
  const isList = Array.isArray(given) && given.every((item) => typeof item !== "object");
  const value = cleanText(typeof given === "string" ? given : isList ? given.join(", ") : JSON.stringify(given));
  if (/^https?:\/\/[^\s"<>]+$/.test(value)) return { value, spans: [{ text: value, href: value }] };
  if (!value.includes("[^")) return { value };
  const spans = citedText(value);
  return { value: plainText(spans), spans };
}

/** With no columns named, it has them all. */
export function tableOf(dataset: Dataset, citedText: CitedText, named: number[] = [], percent: number[] = []): Table {
  const picked = named.length ? named : [...dataset.columns.keys()];
  const rows = dataset.rows.map((row) => picked.map((index) => cellOf(row[index], citedText)));
  const columns = picked.map((index, place): Column => {
    const name = cleanText(dataset.columns[index] ?? "");
    const cells = rows.map((row) => row[place] as Cell);
    return {
      name,
      label: [{ text: labelOf(name) }],
      ...typeColumn(name, cells, { percent: percent.includes(index) }),
    };
  });
  return { type: "table", name: titleOf(cleanText(dataset.name)).trim(), title: [], columns, rows };
}
