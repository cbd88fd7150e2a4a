import { runsOf, type Span, type Word } from "./geometry.ts";
import { type Cell, type Row, rowsOf, wordsIn } from "./rows.ts";

/** A strip that is blank in the rows from `start` up to `end`, with text on both sides of it in some. */
type Gutter = Span & { start: number; end: number };

function guttersIn(rows: Row[]): Gutter[] {
  const gutters: Gutter[] = [];
  let open: Gutter[] = [];
  for (const [index, { cells, size }] of rows.entries()) {
    const gaps = [...cells, undefined].map((cell, at) => ({
      left: cells[at - 1]?.right ?? -Infinity,
      right: cell?.left ?? Infinity,
    }));
    const next: Gutter[] = [];
    for (const gap of gaps) {
      // Of the strips that go on through this gap, the one that began first is kept.
      let kept: Gutter | undefined;
      for (const gutter of open) {
        const [left, right] = [Math.max(gap.left, gutter.left), Math.min(gap.right, gutter.right)];
        if (right - left < 0.6 * size) continue;
        kept = { left, right, start: gutter.start, end: index + 1 };
        if (!next.some((other) => other.left < right && left < other.right)) next.push(kept);
        gutter.end = -1;
      }
      if (!kept) next.push({ ...gap, start: index, end: index + 1 });
    }
    gutters.push(...open);
    open = next;
  }
  return [...gutters, ...open].filter(
    ({ left, right, start, end }) => end - start > 1 && Number.isFinite(left) && Number.isFinite(right),
  );
}

function isLong({ text, left, right, words }: Cell): boolean {
  const wide = right - left > 7 * (words[0] as Word).size;
  return wide && !words.some(({ whole }) => whole) && /(\p{L}\S* .*){2}\S|^\p{Ll}+ \p{Ll}|\p{Lo}{7}/u.test(text);
}

const share = <Item>(items: Item[], test: (item: Item, index: number) => boolean): number =>
  items.filter(test).length / items.length;

/** Whether sentences run on from line to line. */
function flows(lines: Cell[]): boolean {
  const runsOn = ({ text }: Cell, index: number): boolean =>
    /^[\p{Ll}\p{Lo}]/u.test(text) && isLong(lines[index] as Cell);
  return lines.length > 1 && share(lines.slice(1), runsOn) >= 0.4;
}

/** The cells next to the gutter, on its left and on its right. */
function sidesOf(rows: Row[], gutter: Span): [Cell[], Cell[]] {
  return [
    rows.flatMap(({ cells }) => cells.findLast(({ right }) => right <= gutter.left) ?? []),
    rows.flatMap(({ cells }) => cells.find(({ left }) => left >= gutter.right) ?? []),
  ];
}

/** Tells columns that are read one after the other from those of a table, which are read across. */
function separates(rows: Row[], gutter: Span): boolean {
  const sides = sidesOf(rows, gutter);
  if (sides.some((side) => side.length < 2) || !sides.some((side) => side.some(isLong))) return false;
  if (wordsIn(rows).some(({ whole }) => whole)) return false;
  const drawn = sides.flatMap((cells, side) => cells.map(({ words }) => ({ side, order: (words[0] as Word).order })));
  const turns = runsOf(
    drawn.sort((a, b) => a.order - b.order),
    (cell, last) => cell.side === last.side,
  ).length;
  const long = sides.every((side) => share(side, isLong) >= 0.5);
  const paired = sides[0].length + sides[1].length - rows.length;
  const fewest = Math.min(sides[0].length, sides[1].length);
  // A table with wrapped cells is drawn cell by cell: neither one side after the other, nor line by line.
  if (turns > Math.max(2, fewest / 4)) return long && fewest > 2 && turns >= 1.8 * paired && sides.every(flows);
  if (long)
    return (
      sides.some(flows) ||
      share(rows, ({ cells }) => cells.length > 2) < 0.5 ||
      (turns === 2 && share(rows, ({ cells }) => cells.every(isLong)) > 0.5)
    );
  const levels = new Set(sides[0].map(({ words }) => Math.round((words[0] as Word).baseline)));
  const aligned = sides[1].filter(({ words }) => levels.has(Math.round((words[0] as Word).baseline))).length;
  return aligned < fewest / 2 && sides.some(flows);
}

/** Leaves out a running head, a footer or a table that stands apart at either end and happens to share the gutter. */
function trimmed(rows: Row[], gutter: Gutter): Gutter {
  const bands = runsOf(
    rows.slice(gutter.start, gutter.end),
    (row, last) => last.baseline - row.baseline < 1.9 * Math.min(row.size, last.size),
  );
  const isBody = (band: Row[]): boolean =>
    band.length > 1 && sidesOf(band, gutter).some((side) => share(side, isLong) >= 0.5);
  const [first, last] = [bands.findIndex(isBody), bands.findLastIndex(isBody)];
  if (first < 0) return gutter;
  const body = gutter.start + bands.slice(0, first).flat().length;
  const headed = first > 0 && (rows[body - 1] as Row).size > 1.05 * (rows[body] as Row).size;
  const start = headed ? body - 1 : body;
  return { ...gutter, start, end: gutter.end - bands.slice(last + 1).flat().length };
}

/** The blocks of a page in reading order: columns of prose come one after the other. */
export function blocksOf(rows: Row[], fromRight: boolean): Row[][] {
  const gutter = guttersIn(rows)
    .map((each) => trimmed(rows, each))
    .sort((a, b) => b.end - b.start - (a.end - a.start))
    .find((each) => separates(rows.slice(each.start, each.end), each));
  if (!gutter) return [rows];
  const words = wordsIn(rows.slice(gutter.start, gutter.end));
  const columns = [words.filter(({ left }) => left < gutter.right), words.filter(({ left }) => left >= gutter.right)];
  if (fromRight) columns.reverse();
  const parts = [
    rows.slice(0, gutter.start),
    ...columns.map((column) => rowsOf(column, fromRight)),
    rows.slice(gutter.end),
  ];
  return parts.flatMap((part) => blocksOf(part, fromRight));
}
