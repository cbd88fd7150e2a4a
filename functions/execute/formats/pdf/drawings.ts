import { getOrInsert } from "../../../../shared/util/maps.ts";
import type { Field } from "./annotations.ts";
import { type Box, overlap, type Word } from "./geometry.ts";
import type { Pdfium } from "./pdfium.ts";

const PATH = 2;
/** In points. A path's box includes the width of its pen. */
const [THICKEST_LINE, SMALLEST_TICK, LARGEST_TICK] = [4, 4, 30];

/** Two strokes: a short one down to the right, and a longer one up. */
function isTick({ raw, out, float }: Pdfium, path: number): boolean {
  if (raw.FPDFPath_CountSegments(path) !== 3) return false;
  raw.FPDFPath_GetDrawMode(path, out, out + 4);
  const isFilled = float(0) !== 0;
  if (isFilled) return false;
  raw.FPDFPageObj_GetMatrix(path, out);
  const pointAt = (index: number): { x: number; y: number } => {
    raw.FPDFPathSegment_GetPoint(raw.FPDFPath_GetPathSegment(path, index), out + 24, out + 28);
    return { x: float(0) * float(6) + float(2) * float(7), y: float(1) * float(6) + float(3) * float(7) };
  };
  const [first, foot, last] = [pointAt(0), pointAt(1), pointAt(2)];
  const [left, right] = first.x < last.x ? [first, last] : [last, first];
  return left.x < foot.x && foot.x < right.x && left.y > foot.y && right.y - foot.y > 1.3 * (left.y - foot.y);
}

/** A line that strikes words out begins and ends with them, as a table's rule or a chart's grid does not. */
function strike(line: Box, levels: Map<number, Word[]>): void {
  const height = (line.top + line.bottom) / 2;
  const crossed = (levels.get(Math.round(height)) ?? []).filter((word) => {
    const rise = (height - word.baseline) / word.size;
    return rise > 0.17 && rise < 0.5 && overlap(word, line) > 0.6 * (word.right - word.left);
  });
  const begins = crossed.some(({ left, size }) => left - line.left < size);
  const ends = crossed.some(({ right, size }) => line.right - right < size);
  if (begins && ends) for (const word of crossed) word.struck = true;
}

/** Upright words, by each whole height at which a line may cross them. */
function levelsOf(words: Word[]): Map<number, Word[]> {
  const levels = new Map<number, Word[]>();
  for (const word of words) {
    const { baseline, size, angle } = word;
    if (angle !== 0) continue;
    for (let step = 0; step < Math.min(0.33 * size + 1, 50); step++) {
      const level = Math.round(baseline + 0.17 * size) + step;
      getOrInsert(levels, level, () => []).push(word);
    }
  }
  return levels;
}

/** Marks the words that have a line drawn through them, and gives the ticks that are drawn. */
export function readDrawings(pdfium: Pdfium, page: number, words: Word[]): Field[] {
  const { raw, out, float } = pdfium;
  const ticks: Field[] = [];
  let levels: Map<number, Word[]> | undefined;
  for (let index = 0, count = raw.FPDFPage_CountObjects(page); index < count; index++) {
    const path = raw.FPDFPage_GetObject(page, index);
    if (raw.FPDFPageObj_GetType(path) !== PATH) continue;
    raw.FPDFPageObj_GetBounds(path, out, out + 4, out + 8, out + 12);
    const box = { left: float(0), bottom: float(1), right: float(2), top: float(3) };
    const [width, height] = [box.right - box.left, box.top - box.bottom];
    if (height <= THICKEST_LINE && width > 2 * height) {
      levels ??= levelsOf(words);
      strike(box, levels);
    } else if (
      Math.min(width, height) > SMALLEST_TICK &&
      Math.max(width, height) < LARGEST_TICK &&
      isTick(pdfium, path)
    ) {
      ticks.push({ text: "✓", box });
    }
  }
  return ticks;
}
