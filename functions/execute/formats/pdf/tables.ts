import { overlap, runsOf, type Span } from "./geometry.ts";
import { type Cell, type Row, wordsIn } from "./rows.ts";

type Column = Span & { cells: Map<Row, Cell[]> };

const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;

/** The fullest rows settle where the columns are. A cell that spans several goes in the one that it lines up with, or the first. */
function columnsOf(rows: Row[]): Column[] {
  const columns: Column[] = [];
  for (const row of rows.toSorted((a, b) => b.cells.length - a.cells.length)) {
    for (const cell of row.cells) {
      const under = columns.filter((column) => overlap(column, cell) > 0);
      const covered = under.find((column) => overlap(column, cell) > (column.right - column.left) / 2);
      const aligned = under.find(
        ({ left, right }) => Math.abs(left - cell.left) < 1 || Math.abs(right - cell.right) < 1,
      );
      const column = aligned ?? covered ?? under.sort((a, b) => overlap(b, cell) - overlap(a, cell))[0];
      if (!column) {
        columns.push({ left: cell.left, right: cell.right, cells: new Map([[row, [cell]]]) });
        columns.sort((a, b) => a.left - b.left);
        continue;
      }
      column.cells.set(row, [...(column.cells.get(row) ?? []), cell]);
      if (under.length > 1 || row.cells.length === 1) continue;
      column.left = Math.min(column.left, cell.left);
      column.right = Math.max(column.right, cell.right);
    }
  }
  // A heading set to the left of figures set to the right: neighbours that share no row are one column.
  const merged: Column[] = [];
  for (const column of columns) {
    const last = merged.at(-1);
    if (!last || [...column.cells.keys()].some((row) => last.cells.has(row))) merged.push(column);
    else for (const [row, cells] of column.cells) last.cells.set(row, cells);
  }
  return merged;
}

/** Lines whose drawing is interleaved, as those of wrapped cells are. */
function drawnTogether(rows: Row[]): Row[][] {
  const ordersIn = (row: Row): number[] => wordsIn([row]).map(({ order }) => order);
  let latest = -1;
  return runsOf(rows, (row, last) => {
    for (const order of ordersIn(last)) latest = Math.max(latest, order);
    return ordersIn(row).some((order) => order < latest);
  });
}

/** A table drawn column by column is interleaved too, so joining lines takes more evidence. */
function isWrapped(lines: Row[], texts: string[][]): boolean {
  const tight = lines.slice(1).every((line, index) => (lines[index] as Row).baseline - line.baseline < 1.4 * line.size);
  const runsOn = (column: string[]): boolean => column.slice(1).some((text) => /^[\p{Ll}\p{Lo}]/u.test(text));
  const single = texts.some((column) => column.length === 1);
  const figures = texts.some((column) => column.filter((text) => FIGURE.test(text)).length > 1);
  return tight && !figures && (single || texts.every(runsOn));
}

function tableLines(rows: Row[], fromRight: boolean): string[] {
  if (rows.length === 1 && !fromRight) return rows.map(({ cells }) => cells.map(({ text }) => text).join("\t"));
  const columns = columnsOf(rows);
  if (fromRight) columns.reverse();
  const textsIn = (lines: Row[]): string[][] =>
    columns.map(({ cells }) =>
      lines.flatMap((line) => {
        const texts = cells.get(line)?.map(({ text }) => text) ?? [];
        return texts.length ? [(fromRight ? texts.reverse() : texts).join(" ")] : [];
      }),
    );
  const groups = drawnTogether(rows);
  return groups
    .flatMap((lines) => (groups.length > 1 && isWrapped(lines, textsIn(lines)) ? [lines] : lines.map((line) => [line])))
    .map((lines) =>
      textsIn(lines)
        .map((texts) => texts.join(" "))
        .join("\t")
        .trimEnd(),
    );
}

/** A line for each row, with a tab between cells. A blank cell keeps its tab, so each value stays under its heading. */
export function linesOf(rows: Row[], fromRight: boolean): string[] {
  const lines: string[] = [];
  for (let start = 0; start < rows.length; ) {
    const end = tableEnd(rows, start);
    for (const line of tableLines(rows.slice(start, end), fromRight)) lines.push(line);
    start = end;
  }
  return lines;
}

/** A table goes on until a wide gap, or a line of text that runs across its columns. */
function tableEnd(rows: Row[], start: number): number {
  let fullest = rows[start] as Row;
  let end = start + 1;
  if (fullest.cells.length === 1) return end;
  for (let index = end; index < rows.length; index++) {
    const [row, last] = [rows[index], rows[index - 1]] as [Row, Row];
    const drop = (last.baseline - row.baseline) / Math.max(row.size, last.size);
    const spans = row.cells.map((cell) => fullest.cells.filter((other) => overlap(cell, other) > 0).length);
    const fits = spans.every((count) => count === 1);
    if (drop > (fits && spans.length > 1 ? 8 : 4) || (spans.length === 1 && (spans[0] as number) > 1)) break;
    if (drop > 2.2 && !fits && row.cells.length > fullest.cells.length && end - start > 1) break;
    if (row.cells.length > fullest.cells.length) fullest = row;
    if (
      row.cells.length > 1 ||
      (end === index && drop < 1.4) ||
      overlap(row.cells[0] as Cell, fullest.cells[0] as Cell) <= 0
    )
      end = index + 1;
  }
  return end;
}
