import { inFont, joinSpans, marked } from "../text/marks.ts";

/** What a font can do to the meaning of text. */
export type Font = { name?: string; struck?: boolean; superscript?: boolean; subscript?: boolean };
/** A run with no font of its own has its cell's. */
export type Run = { text: string; font?: Font };
export type RichText = string | Run[];
/** Text that is struck out from end to end has no marks, so that it still equals the same text elsewhere. */
export type Shown = { text: string; isStruck: boolean };

export const PLAIN: Font = {};

/** Any number of cells may share one text. */
const known = new WeakMap<Run[], Map<Font, Shown>>();

function joined(runs: Run[], cellFont: Font): Shown {
  const spans = runs.map(({ text, font = cellFont }) => ({ text: inFont(text, font.name), marks: font }));
  const isStruck = spans.every(({ text, marks }) => marks.struck || !text.trim());
  return { text: joinSpans(spans, isStruck ? ["superscript", "subscript"] : undefined), isStruck };
}

export function shown(content: RichText, cellFont = PLAIN): Shown {
  if (typeof content === "string") return { text: inFont(content, cellFont.name), isStruck: cellFont.struck === true };
  const byFont = known.get(content) ?? new Map<Font, Shown>();
  const result = byFont.get(cellFont) ?? joined(content, cellFont);
  known.set(content, byFont.set(cellFont, result));
  return result;
}

/** For text that is not a cell's value. */
export function markedText(content: RichText): string {
  const { text, isStruck } = shown(content);
  return isStruck ? marked(text, "struck") : text;
}
