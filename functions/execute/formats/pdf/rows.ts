import { logicalOrder, RIGHT_TO_LEFT, reversed } from "./direction.ts";
import { overlap, runsOf, type Span, type Word } from "./geometry.ts";

/** Words that follow each other on a line with no more than a space between them. */
export type Cell = Span & { text: string; words: Word[] };
export type Row = { cells: Cell[]; baseline: number; size: number };

const PLAIN = "0123456789+-−()";
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁽⁾";
const LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋₋₍₎";
const MARK = /^\p{M}+$/u;

const byLeft = (a: Word, b: Word): number => a.left - b.left || a.order - b.order;

/** Bold type and shadows are often the same word drawn again, a little to one side. */
function withoutRepeats(words: Word[]): Word[] {
  return words.filter((word, index) => {
    const reach = Math.min(0.25 * word.size, 0.5 * (word.right - word.left));
    for (let before = index - 1; before >= 0; before--) {
      const other = words[before] as Word;
      if (word.left - other.left > reach) break;
      if (other.text === word.text && Math.abs(other.baseline - word.baseline) < 0.25 * word.size) return false;
    }
    return true;
  });
}

/** Groups words from the top down. A line takes in what is raised or lowered by less than about half its height. */
function linesOf(words: Word[]): { words: Word[]; baseline: number; size: number }[] {
  const sorted = words.toSorted((a, b) => b.baseline - a.baseline);
  const levels = runsOf(
    sorted,
    (word, _, first) => first.baseline - word.baseline < 0.1 * Math.min(word.size, first.size),
  );
  const lines: ReturnType<typeof linesOf> = [];
  for (const level of levels) {
    const { baseline, size } = level[level.length >> 1] as Word;
    const line = lines.at(-1);
    const reach = line ? Math.min(0.6 * Math.max(size, line.size), 0.95 * Math.min(size, line.size)) : 0;
    if (line && line.baseline - baseline < reach) {
      if (size > line.size) Object.assign(line, { baseline, size });
      for (const word of level) line.words.push(word);
    } else lines.push({ words: level, baseline, size });
  }
  return lines;
}

/** The words after the spaces of a justified line, which are all stretched alike and may be as wide as a table's gaps. */
function justifiedIn(words: Word[]): Set<Word> {
  const justified = new Set<Word>();
  const follows = (word: Word, last: Word): boolean =>
    word.order === last.order + 1 && word.spaces < 2 && word.left - last.right < 6 * word.size;
  for (const phrase of runsOf(words, follows)) {
    const gaps = phrase
      .slice(1)
      .map((word, index) => word.left - (phrase[index] as Word).right)
      .filter((gap) => gap > 1);
    const even = gaps.every((gap) => Math.abs(gap - (gaps[0] as number)) < 0.5);
    const lower = phrase.filter(({ text }) => /^\p{Ll}/u.test(text)).length;
    if (even && lower > 1 && lower >= gaps.length / 2) for (const word of phrase.slice(1)) justified.add(word);
  }
  return justified;
}

function cellsOf(words: Word[]): Word[][] {
  const cells = runsOf(words, sameCell);
  if (cells.length === 1) return cells;
  const justified = justifiedIn(words);
  return runsOf(words, (word, last) => justified.has(word) || sameCell(word, last));
}

function sameCell(word: Word, last: Word): boolean {
  if (word.whole && last.whole) return false;
  if (word.whole || last.whole) return word.left - last.right < 2 * word.size;
  const gap = (word.left - last.right) / Math.max(word.size, last.size);
  const next = Math.abs(word.order - last.order) === 1;
  const spaces = next ? (word.order > last.order ? word : last).spaces : 0;
  // Justified lines stretch their spaces.
  if (spaces === 1) return gap < (word.object === last.object ? 2.5 : 1);
  return gap < (spaces || (next && !/\d/.test(word.text)) ? 0.9 : 0.65);
}

function spaced(last: Word, word: Word): boolean {
  if (word.whole || last.whole) return true;
  const gap = (word.left - last.right) / Math.max(word.size, last.size);
  const next = word.order === last.order + 1;
  if (gap > 0.15 || (next && word.spaces > 0 && !RIGHT_TO_LEFT.test(word.text + last.text))) return true;
  if (RIGHT_TO_LEFT.test(word.text + last.text)) return gap > 0.05 && last.order === word.order + 1 && last.spaces > 0;
  const figures = /\d$/.test(last.text) && /^\d/.test(word.text);
  return gap < -0.4 || (figures && !next && Math.abs(word.baseline - last.baseline) < 0.1 * word.size);
}

/** Writes a raised or lowered word so that it cannot be taken for a part of the one that it touches. */
function beside(base: Word, word: Word): string {
  const { text } = word;
  const rise = (word.baseline - base.baseline) / base.size;
  const besideFigure = /\d$/.test(base.text);
  if (word.size > 1.05 * base.size || (rise < 0.2 && (rise > -0.1 || !besideFigure || word.size > 0.9 * base.size)))
    return text;
  if (/^[\d+\-−(),]+$/.test(text) && /[\d\-−]/.test(text)) {
    return text.replace(/[^,]/g, (sign) => (rise > 0 ? RAISED : LOWERED).charAt(PLAIN.indexOf(sign)));
  }
  return besideFigure && rise > 0 && /^[\d\p{L}]/u.test(text) && !/^(st|nd|rd|th|e|er|re|ème|o|a)$/.test(text)
    ? `^${text}`
    : text;
}

/** A vowel sign takes no room, so it joins the letter that it stands over. */
function withMarksAttached(words: Word[]): Word[] {
  const marks = new Map<Word, string>();
  const letters = words.filter((word, index) => {
    if (word.text < "\u0300" || !MARK.test(word.text) || !RIGHT_TO_LEFT.test(word.text)) return true;
    const near = words.slice(Math.max(0, index - 2), index + 3).filter(({ text }) => !MARK.test(text));
    const base = near.sort((a, b) => overlap(b, word) - overlap(a, word))[0];
    if (base) marks.set(base, (marks.get(base) ?? "") + word.text);
    return !base;
  });
  return letters.map((word) => (marks.has(word) ? { ...word, text: word.text + marks.get(word) } : word));
}

function textOf(words: Word[], fromRight: boolean): string {
  let text = "";
  let base: Word | undefined;
  for (const [index, word] of words.entries()) {
    const [last, next] = [words[index - 1], words[index + 1]];
    if (last && spaced(last, word)) {
      text += " ";
      base = undefined;
    }
    const leads = !base && next && word.size < 0.9 * next.size && !spaced(word, next);
    const anchor = leads ? next : base;
    const written = anchor ? beside(anchor, word) : word.text;
    if (written === word.text) base = word;
    if (word.struck && !last?.struck) text += "~~";
    if (!RIGHT_TO_LEFT.test(written)) text += written;
    else text += word.whole ? logicalOrder(written, false) : reversed(written);
    if (word.struck && !next?.struck) text += "~~";
  }
  return logicalOrder(text, fromRight);
}

export function rowsOf(words: Word[], fromRight: boolean): Row[] {
  return linesOf(words).map(({ words, baseline, size }) => ({
    baseline,
    size,
    cells: cellsOf(withMarksAttached(withoutRepeats(words.sort(byLeft)))).map((run) => ({
      words: run,
      text: textOf(run, fromRight),
      left: (run[0] as Word).left,
      right: run.reduce((most, { right }) => Math.max(most, right), -Infinity),
    })),
  }));
}

export function wordsIn(rows: Row[]): Word[] {
  return rows.flatMap(({ cells }) => cells.flatMap(({ words }) => words));
}
