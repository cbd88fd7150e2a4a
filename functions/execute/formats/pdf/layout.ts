import type { Field } from "./annotations.ts";
import { blocksOf } from "./columns.ts";
import { readsFromRight } from "./direction.ts";
import { overlap, runsOf, turned, type Word } from "./geometry.ts";
import { rowsOf } from "./rows.ts";
import { linesOf } from "./tables.ts";

/** Puts a field on the line of the nearest text that is level with it, which is usually its label. */
function placed({ box, text }: Field, words: Word[], angle: number): Word {
  const { left, bottom, right, top } = turned(box, angle);
  const middle = Math.max((top + bottom) / 2, top - 10) - 3;
  const distance = (word: Word): number =>
    Math.max(0, -overlap(word, { left, right })) / 20 + Math.abs(word.baseline - middle);
  const level = words.filter(({ baseline, size }) => baseline + 0.3 * size > bottom && baseline + 0.3 * size < top);
  const label = level.sort((a, b) => distance(a) - distance(b))[0];
  const { baseline = middle, size = 10, order = words.length } = label ?? {};
  return { text, left, right, baseline, size, angle, order, object: 0, spaces: 0, whole: true };
}

/** Text set on end to head a table's columns, as words of the upright page. Empty unless several start level. */
function headingsOnEnd(words: Word[], angle: number, fromRight: boolean): Word[] {
  const turn = ((words[0] as Word).angle - angle + 360) % 360;
  if (turn !== 90) return [];
  const rows = rowsOf(words, fromRight);
  const foot = Math.min(...rows.map(({ cells }) => cells[0]?.left ?? 0));
  const level = rows.every(({ cells, size }) => cells.length === 1 && (cells[0]?.left ?? 0) - foot < size);
  const headings = runsOf(rows, (row, last) => last.baseline - row.baseline < 1.3 * row.size);
  if (!level || headings.length < 2) return [];
  return headings.map((lines) => {
    const first = lines[0]?.cells[0]?.words[0] as Word;
    const text = lines.map(({ cells }) => cells[0]?.text).join(" ");
    const [left, right] = [-first.baseline - first.size, -(lines.at(-1)?.baseline ?? 0)];
    return { ...first, text, left, right, baseline: foot, angle, whole: true };
  });
}

/** A page's lines in reading order. Text at another angle than most of it follows the rest. */
export function layOut(words: Word[], fields: Field[], upright: number): string[] {
  const fromRight = readsFromRight(words.map(({ text }) => text).join(""));
  const length = (group: Word[]): number => group.reduce((sum, { text }) => sum + text.length, 0);
  const byAngle = runsOf(
    words.toSorted((a, b) => a.angle - b.angle),
    (word, last) => word.angle === last.angle,
  );
  const [main = [], ...others] = byAngle.sort((a, b) => length(b) - length(a));
  const angle = main[0]?.angle ?? upright;
  const headings = others.map((group) => headingsOnEnd(group, angle, fromRight));
  const body = [...main, ...headings.flat(), ...fields.map((field) => placed(field, main, angle))];
  return [body, ...others.filter((_, index) => !headings[index]?.length)]
    .flatMap((group) => blocksOf(rowsOf(group, fromRight), fromRight))
    .flatMap((block) => linesOf(block, fromRight));
}
