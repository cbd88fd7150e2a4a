import { counted } from "../../../../shared/text.ts";
import { listed, quoted } from "../files/wording.ts";
import { type Column, type TypedColumn, typeColumns } from "./columns.ts";
import { type Database, identifier, literal } from "./duckdb.ts";
import { CELLS, type Grid, lastRowId } from "./grid.ts";
import { filled, findHeader, type Header, isFigure, quotedRow, type Row, uniqueName } from "./header.ts";
import { findCandidates, provenTotals } from "./totals.ts";

/** `select` gives the data from the grid, and `totals` the total rows that it leaves out. */
export type Shape = { select: string; totals?: string; notes: string[] };

const EDGE_ROWS = 60;
const FOOTNOTE =
  /^(?:[*#†©]+ |(?:sources?|notes?|(?:数据)?来源|备?注) ?[:：]|(?:generated|exported|printed)(?::| on| by| at)|\(\d+ rows?)/i;

async function deleteRows(db: Database, condition: string): Promise<number> {
  return Number((await db.rows(`DELETE FROM grid WHERE ${condition}`))[0]?.[0]);
}

/** Lone cells at the very end, after a gap or worded as a footnote. */
async function removeFooter(db: Database, width: number, firstRow: number): Promise<string[]> {
  const tail = await db.rows<[number, ...Row]>(
    `SELECT rowid::DOUBLE, ${CELLS} FROM grid WHERE rowid >= ${(await lastRowId(db)) - EDGE_ROWS}`,
  );
  const rows = tail.map(([id, ...cells]) => ({ id, cells: filled(cells) }));
  const lastFull = rows.findLastIndex(({ cells }) => cells.length > 1 || cells.some(isFigure));
  const loose = lastFull < 0 || width === 1 ? [] : rows.slice(lastFull + 1).filter(({ id }) => id >= firstRow);
  const start = loose.findIndex(({ cells: [text] }) => text === undefined || FOOTNOTE.test(text));
  const footer = start < 0 ? [] : loose.slice(start);
  if (footer[0]) await deleteRows(db, `rowid >= ${footer[0].id}`);
  const texts = footer.flatMap(({ cells }) => cells.map(quoted));
  return texts.length ? [`Left out ${counted(texts.length, "row")} below the table: ${listed(texts, 3)}.`] : [];
}

/** Leaves only data and total rows in the grid. */
async function removeNonData(db: Database, grid: Grid, header: Header): Promise<string[]> {
  const { labels, firstRow } = header;
  const [[headerLength] = [0]] = await db.rows<[number]>(`SELECT length FROM grid WHERE rowid = ${firstRow - 1}`);
  await deleteRows(db, `rowid < ${firstRow}`);
  const notes = await removeFooter(db, grid.width, firstRow);
  const cells = Array.from({ length: grid.width }, (_, index) => `c${index}`);
  const empty = await deleteRows(db, `coalesce(${cells}) IS NULL`);
  if (empty) notes.push(`Skipped ${counted(empty, "empty row")}.`);
  const sameAsHeader = labels.flatMap((label, index) => (label ? [`c${index} = ${literal(label)}`] : [])).slice(0, 50);
  const repeats = sameAsHeader.length > 1 ? await deleteRows(db, sameAsHeader.join(" AND ")) : 0;
  if (repeats) notes.push(`Left out ${counted(repeats, "row")} that only repeated the header.`);
  return grid.separator ? [...notes, ...(await raggedNotes(db, header, headerLength))] : notes;
}

async function raggedNotes(db: Database, { labels }: Header, headerLength: number): Promise<string[]> {
  const notes: string[] = [];
  const report = async (condition: string, problem: string): Promise<void> => {
    const [[count, first] = [0, 0]] = await db.rows<[number, number]>(
      `SELECT count(*)::DOUBLE, min(rowid)::DOUBLE + 1 FROM grid WHERE ${condition}`,
    );
    if (count) notes.push(`Found ${counted(count, "row")} (first row ${first}) with ${problem}.`);
  };
  const named = labels.findLastIndex(Boolean) + 1;
  if (named === 0) return notes;
  await report(`length < ${named}`, "fewer cells than the header; the last columns were left empty");
  const extra = labels.map((_, index) => `c${index}`).slice(headerLength);
  if (extra.length === 0) return notes;
  await report(
    `coalesce(${extra}) IS NOT NULL`,
    "more cells than the header; values may have shifted into the wrong columns",
  );
  return notes;
}

/** Columns with neither a label nor a value are dropped. */
async function nameColumns(db: Database, width: number, labels: Row): Promise<{ columns: Column[]; notes: string[] }> {
  const [counts = []] = await db.rows<bigint[]>("SELECT count(COLUMNS(*)) FROM grid");
  const taken = new Set<string>();
  const renamed: string[] = [];
  const columns = Array.from({ length: width }, (_, index) => index)
    .filter((index) => labels[index] || counts[index])
    .map((index) => {
      const label = labels[index]?.replace(/[\s\0]+/g, " ");
      const name = uniqueName(label || `column_${index + 1}`, taken);
      if (name !== label && labels.length > 0) renamed.push(quoted(name));
      return { index, name };
    });
  return {
    columns,
    notes: renamed.length ? [`Named columns whose header is blank or repeated: ${listed(renamed)}.`] : [],
  };
}

function selectFrom(columns: TypedColumn[], condition: string): string {
  // The grid's own names cannot be shadowed here, whatever the columns are called.
  const values = `SELECT ${columns.map(({ value }) => value)} FROM grid WHERE ${condition}`;
  return `SELECT * FROM (${values}) AS typed(${columns.map(({ name }) => identifier(name))})`;
}

/** Finds the table in the grid. Gives nothing for an empty one. */
export async function shapeGrid(db: Database, grid: Grid): Promise<Shape | undefined> {
  const header = grid.keys
    ? { labels: grid.keys, firstRow: 0, notes: [] }
    : findHeader(await db.rows<Row>(`SELECT ${CELLS} FROM grid LIMIT ${EDGE_ROWS}`));
  const notes = [...grid.notes, ...header.notes];
  if (!grid.keys) notes.push(...(await removeNonData(db, grid, header)));
  const { columns, notes: naming } = await nameColumns(db, grid.width, header.labels);
  if (columns.length === 0) return undefined;

  const candidates = grid.keys
    ? []
    : await findCandidates(
        db,
        columns.map(({ index }) => index),
      );
  let typed = await typeColumns(
    db,
    grid,
    columns,
    candidates.map(({ id }) => id),
  );
  const totals = candidates.length ? await provenTotals(db, candidates, typed) : [];
  const ids = totals.map(({ id }) => id);
  if (totals.length < candidates.length) typed = await typeColumns(db, grid, columns, ids);

  const doubtful = candidates.filter((row) => row.label && !totals.includes(row));
  if (totals.length) {
    const rows = listed(
      totals.map(({ cells }) => quotedRow(cells)),
      2,
    );
    notes.push(
      `Moved ${counted(totals.length, "total row")} to a table of its own, so that sums are not doubled: ${rows}.`,
    );
  }
  if (doubtful.length && typed.some(({ isNumber }) => isNumber)) {
    const rows = listed(
      doubtful.map(({ cells }) => quotedRow(cells)),
      2,
    );
    notes.push(`Kept rows that may be totals, which a sum over the table would count again: ${rows}.`);
  }
  // A total's label may stand in a column of numbers or dates.
  const labelled = typed.map((column) =>
    totals.some(({ label, cells }) => cells[column.index] === label)
      ? { ...column, value: `c${column.index}` }
      : column,
  );
  return {
    select: selectFrom(typed, `rowid NOT IN (${[-1, ...ids]})`),
    totals: ids.length ? selectFrom(labelled, `rowid IN (${ids})`) : undefined,
    notes: [...notes, ...naming, ...typed.flatMap((column) => column.notes)],
  };
}
