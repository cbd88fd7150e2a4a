import { getOrInsert } from "../../../../shared/util/maps.ts";
import { counted } from "../../../../shared/util/text.ts";
import type { Cell } from "../file/cells.ts";
import { listed, quoted } from "../file/wording.ts";
import { addressOf, columnName, type Draft, type Range } from "./draft.ts";

/** A number stored as text would be summed too. One with a leading zero is a code. */
const FIGURE =
  /^(?!0\d)[-+−(\s]*(?:[A-Z]{0,2}\p{Sc}|[A-Z]{3} )?[-\s]*\d[\d.,'’\s]*(?:[%％)\p{Sc}元円]|zł|kr| [A-Z]{3})?\s*$/u;
const LABEL_HEADING =
  /(?:^|[^\p{L}])(?:year|yr|fy|jahr|année|año|ano|anno|quarter|month|week|id|no|nr|code|zip|\p{L}+ number)\.?$|(?:年|年度|年份|月份|号|號)$/iu;
const AMOUNT_HEADING =
  /(?:^|[^\p{L}])(?:amount|total|sum|price|cost|fee|budget|revenue|sales|value|qty|quantity|count|per)s?(?:$|[^\p{L}])|[额額价量]/iu;

function isFigure(cell: Cell | undefined): boolean {
  return typeof cell === "number" || (typeof cell === "string" && cell.length < 40 && FIGURE.test(cell));
}

function isFilled(cell: Cell | undefined): boolean {
  return cell !== null && cell !== undefined;
}

/** Some programs keep the values that a merge covers. Gives the addresses of those that differ from the one shown. */
function clearCovered({ rows, budget }: Draft, { top, left, bottom, right }: Range): string[] {
  budget.spend("mergedCells", (bottom - top + 1) * (right - left + 1));
  const differing: string[] = [];
  for (let row = top; row <= bottom; row++) {
    const cells = rows[row] ?? [];
    for (let column = row === top ? left + 1 : left; column <= right; column++) {
      if (!isFilled(cells[column])) continue;
      if (cells[column] !== rows[top]?.[left]) differing.push(addressOf(row, column));
      cells[column] = null;
    }
  }
  return differing;
}

function headingOver({ rows }: Draft, { top, left }: Range): string | undefined {
  for (let row = top - 1; row >= 0; row--) {
    const cell = rows[row]?.[left];
    if (typeof cell === "string" && !isFigure(cell)) return cell.trim();
  }
  return undefined;
}

/**
 * No file says whether a column's merged numbers are labels, like years, or amounts. They are taken for labels only if
 * they are plain whole numbers, and either their heading says so or they open their rows.
 */
function areLabels(draft: Draft, merges: Range[], heading = ""): boolean {
  const isPlain = ({ top, left }: Range): boolean =>
    !draft.amountColumns.has(left) && /^\d+$/.test(String(draft.rows[top]?.[left]));
  const opensRow = ({ top, left }: Range): boolean => draft.rows[top]?.findIndex(isFilled) === left;
  if (!merges.every(isPlain) || AMOUNT_HEADING.test(heading)) return false;
  return LABEL_HEADING.test(heading) || merges.every(opensRow);
}

/**
 * Repeats a label in each row that it is merged down to, and gives notes. Nothing is repeated across, since a title
 * would then look like a header, nor into a row with nothing of its own, which only makes the row above taller.
 */
export function applyMerges(draft: Draft): string[] {
  const { rows, height, width } = draft;
  const merges = draft.merges
    .map((merge) => ({ ...merge, bottom: Math.min(merge.bottom, height - 1), right: Math.min(merge.right, width - 1) }))
    .filter(({ top, left, bottom, right }) => top <= bottom && left <= right && isFilled(rows[top]?.[left]));
  if (merges.length === 0) return [];
  const covered = merges.flatMap((merge) => clearCovered(draft, merge));
  const isUsed = rows.map((cells) => cells?.some(isFilled));
  const labels: Range[] = [];
  const figures = new Map<number, Range[]>();
  for (const merge of merges) {
    if (!isUsed.slice(merge.top + 1, merge.bottom + 1).includes(true)) continue;
    if (!isFigure(rows[merge.top]?.[merge.left])) labels.push(merge);
    else getOrInsert(figures, merge.left, () => []).push(merge);
  }
  const repeat = ({ top, left, bottom }: Range): void => {
    for (let row = top + 1; row <= bottom; row++) if (isUsed[row]) draft.set(row, left, rows[top]?.[left] ?? null);
  };
  labels.forEach(repeat);
  const repeated: string[] = [];
  const once: string[] = [];
  for (const [column, inColumn] of [...figures].sort(([a], [b]) => a - b)) {
    const topmost = inColumn.reduce((first, merge) => (merge.top < first.top ? merge : first));
    const heading = headingOver(draft, topmost);
    const isLabel = areLabels(draft, inColumn, heading);
    (isLabel ? repeated : once).push(heading ? quoted(heading) : `column ${columnName(column)}`);
    if (isLabel) inColumn.forEach(repeat);
  }
  return [
    labels.length && "Text in cells that are merged down several rows was repeated in each row.",
    repeated.length &&
      `Numbers merged down several rows in ${listed(repeated)} were taken for labels and repeated in each row. A sum would count them again.`,
    once.length &&
      `Numbers merged down several rows in ${listed(once)} were taken for amounts and are in the first row only. A filter on them misses the other rows.`,
    covered.length && `Left out ${counted(covered.length, "value")} hidden under merged cells: ${listed(covered)}.`,
  ].filter((note) => typeof note === "string");
}
