import { counted } from "../../../../shared/util/text.ts";
import { isMissingMarker } from "../../formats/file/cells.ts";
import { listed, quoted } from "../../formats/file/wording.ts";

export type Row = (string | null)[];
/** `firstRow` is where the data starts. `labels` is empty when there is no header. */
export type Header = { labels: Row; firstRow: number; notes: string[] };

type Kind = "text" | "year" | "number" | "date";

export function filled(row: Row = []): string[] {
  return row.filter((cell) => cell !== null);
}

export function quotedRow(row: Row): string {
  return quoted(filled(row).join(", "));
}

function kindOf(cell: string | null | undefined): Kind | undefined {
  if (!cell || isMissingMarker(cell)) return undefined;
  if (/^(19|20)\d\d$/.test(cell)) return "year";
  if (/^\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[T ]\d.*)?$|^\d{4}[-/]\d\d$/.test(cell)) return "date";
  return /^[-+−(\p{Sc} ]{0,3}\d[\d.,' ]*(?:e[-+]?\d+)?[%)\p{Sc}]?$/iu.test(cell) ? "number" : "text";
}

export function isFigure(cell: string | null | undefined): boolean {
  return (kindOf(cell) ?? "text") !== "text";
}

export function isAllText(row: Row = []): boolean {
  return !row.some(isFigure);
}

/** The kind of figure that nearly all of a column holds, if any. */
export function figuresIn(rows: Row[], column: number): Kind | undefined {
  const kinds = rows.flatMap((row) => kindOf(row[column]) ?? []);
  const figures = kinds.filter((kind) => kind !== "text");
  if (figures.length === 0 || figures.length < kinds.length * 0.8) return undefined;
  return figures.find((kind) => kind !== "year") ?? "year";
}

function columnsNamedOverFigures(row: Row = [], below: Row[]): number {
  return row.filter((cell, column) => kindOf(cell) === "text" && figuresIn(below, column)).length;
}

/** Figures can be labels too: years, dates or 1, 2, 3 across the top of other numbers. */
function isHeader(row: Row, below: Row[]): boolean {
  if (isAllText(row) || below.length === 0 || columnsNamedOverFigures(row, below) > 0) return true;
  const figures = row.flatMap((cell, column) =>
    isFigure(cell) ? [{ value: Number(cell), kind: kindOf(cell), under: figuresIn(below, column) }] : [],
  );
  const counts = figures.length > 2 && figures.every(({ value }, at) => value === (figures[0]?.value ?? 0) + at);
  return counts || figures.every(({ kind, under }) => !under || (kind !== "number" && kind !== under));
}

/** Skips titles and export details: rows that fill little of the table's width, or that a gap sets apart from it. */
function firstFullRow(rows: Row[]): number {
  const counts = rows.map((row) => filled(row).length);
  const [widest = 0, second = 0] = counts.toSorted((a, b) => b - a);
  // One overlong row should not make the header look sparse.
  const width = counts.filter(Boolean).length > 2 ? second : widest;
  const isDetail = (row: Row): boolean =>
    (filled(row).length < width && /^#\s/.test(row[0] ?? "")) ||
    (/[:：]$/.test(row[0] ?? "") && !/[:：]$/.test(row[1] ?? ""));
  const first = Math.max(
    0,
    rows.findIndex((row) => filled(row).length * 2 > width && !isDetail(row)),
  );
  const afterGap = counts.findIndex((count, at) => at > first && count > 0 && counts[at - 1] === 0);
  const isSetApart =
    afterGap > 0 &&
    counts.slice(0, afterGap).every((count) => count < (counts[afterGap] ?? 0)) &&
    isAllText(rows[afterGap]);
  return isSetApart ? afterGap : first;
}

function hasRepeats(row: Row): boolean {
  return new Set(filled(row)).size < filled(row).length;
}

function findHeaderRow(rows: Row[]): number {
  const at = firstFullRow(rows);
  const [above, row = [], next] = [rows[at - 1], rows[at], rows[at + 1]];
  // A header with many blanks looks like a title, except that data follows it directly.
  const mayBeHeader = above && (filled(above).length > 1 || (above[0] === null && filled(above).length === 1));
  if (mayBeHeader && isAllText(above) && !isHeader(row, rows.slice(at + 1))) return at - 1;
  const groupsColumns = hasRepeats(row) || filled(row).length < filled(next).length;
  const nextIsHeader =
    isAllText(next) &&
    new Set(filled(next)).size > 1 &&
    filled(next).length >= filled(row).length &&
    columnsNamedOverFigures(next, rows.slice(at + 2)) > 1;
  return groupsColumns && nextIsHeader ? at + 1 : at;
}

/** Where labels alone do not tell columns apart, the groups above them do: "2023 Sales", "2024 Sales". */
function withGroups(labels: Row, groups: Row): Row {
  let group: string | null = null;
  return labels.map((label, column) => {
    group = groups[column] ?? group;
    if (label === null) return groups[column] ?? null;
    return hasRepeats(labels) && group && group !== label ? `${group} ${label}` : label;
  });
}

function notesOnRowsAbove(rows: Row[]): string[] {
  const skipped = rows.filter((row) => filled(row).length > 0);
  if (skipped.length === 0) return [];
  const mayBeData = skipped.some((row) => row.some((cell) => kindOf(cell) === "number"));
  const hint = mayBeData ? " load_table can start the table elsewhere (headerRow)." : "";
  return [`Left out ${counted(skipped.length, "row")} above the table: ${listed(skipped.map(quotedRow), 3)}.${hint}`];
}

/** `rows` are the opening rows of a file. */
export function findHeader(rows: Row[]): Header {
  const at = findHeaderRow(rows);
  const row = rows[at] ?? [];
  const notes = notesOnRowsAbove(rows.slice(0, at));
  if (!isHeader(row, rows.slice(at + 1))) {
    const note = `The first row, ${quotedRow(row)}, looks like data, so columns are named column_1, column_2 and so on. load_table can make it the header (headerRow).`;
    return { labels: [], firstRow: at, notes: [...notes, note] };
  }
  const groups = rows[at - 1] ?? [];
  return { labels: filled(groups).length > 1 ? withGroups(row, groups) : row, firstRow: at + 1, notes };
}
