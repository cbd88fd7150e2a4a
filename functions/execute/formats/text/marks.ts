import { codePoint } from "dingbat-to-unicode";

function raisedOrLowered(sign: string, plain: string, small: string): (text: string) => string {
  return (text) => {
    // These stand apart from their neighbours as they are.
    if (/^(\[[^[]*|[®™©°*†‡′]+)$/.test(text)) return text;
    const letters = [...text].map((letter) => (small.includes(letter) ? letter : small[plain.indexOf(letter)]));
    return letters.every(Boolean) ? letters.join("") : `${sign}(${text})`;
  };
}

/** From the outermost to the innermost. */
const WRITERS = {
  hidden: (text: string) => `[hidden: ${text}]`,
  placeholder: (text: string) => `[not filled in: ${text}]`,
  inserted: (text: string) => `<ins>${text}</ins>`,
  struck: (text: string) => `~~${text}~~`,
  link: (text: string, address?: unknown) => `[${text}](${address})`,
  bold: (text: string) => `**${text}**`,
  italic: (text: string) => `_${text}_`,
  superscript: raisedOrLowered("^", "0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ"),
  subscript: raisedOrLowered("_", "0123456789+-−–=()", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎"),
};

export type Mark = keyof typeof WRITERS;
export type Marks = { [Name in Mark]?: Name extends "link" ? string : boolean };
export type Span = { text: string; marks: Marks };

const MARKS = Object.keys(WRITERS) as Mark[];

/** Space at either end stays outside the mark. */
export function marked(text: string, mark: Mark, address?: unknown): string {
  const core = text.trim();
  if (!core) return text;
  const start = text.indexOf(core);
  return text.slice(0, start) + WRITERS[mark](core, address) + text.slice(start + core.length);
}

/** Neighbours share a mark, since editors cut text into runs anywhere. */
export function joinSpans(spans: Span[], marks = MARKS): string {
  const at = marks.findIndex((name) => spans.some((span) => span.marks[name]));
  const mark = marks[at];
  if (!mark) return spans.map(({ text }) => text).join("");
  const groups: { value: unknown; members: Span[] }[] = [];
  for (const span of spans) {
    const value = span.marks[mark] || false;
    const last = groups.at(-1);
    if (last?.value === value) last.members.push(span);
    else if (span.text) groups.push({ value, members: [span] });
  }
  return groups
    .map(({ value, members }) => {
      const text = joinSpans(members, marks.slice(at + 1));
      return value ? marked(text, mark, value) : text;
    })
    .join("");
}

export function checkBox(isTicked: boolean): string {
  return isTicked ? "☒" : "☐";
}

export function isSymbolFont(font: string): boolean {
  return /^(symbol|wingdings( [23])?|webdings)$/i.test(font);
}

/** Fonts like Wingdings draw a tick for "ü". Office may store their codes moved up by F000. */
export function inFont(text: string, font: string | undefined): string {
  if (!font || !isSymbolFont(font)) return text;
  return text.replace(
    /[!-\xff\uf020-\uf0ff]/g,
    (letter) => codePoint(font, letter.charCodeAt(0) & 0xff)?.string ?? letter,
  );
}

/** A bullet's shape matters only when it is a tick, a cross or a box for one. */
export function meaningfulBullet(bullet: string): string | undefined {
  return /^[☐-☒✓-✘✅❌❎□◻❏-❒🗴-🗹🞎-🞓]/u.test(bullet) ? bullet : undefined;
}
