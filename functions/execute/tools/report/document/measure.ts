import { sum } from "./lists.ts";
import type { Span } from "./model.ts";

const WIDE = String.raw`\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe4f\uff00-\uff60\u{1f000}-\u{3ffff}`;
/** The pieces between which a line may break. Closing punctuation stays with the character before it. */
const PIECE = new RegExp(`\\n|[${WIDE}][，。、；：！？）》”]? *|[^ \\n${WIDE}]+ *| +`, "gu");

function characterWidth(character: string): number {
  if (character >= "\u1100") return 1;
  if (" .,:;!'|ijl".includes(character)) return 0.29;
  if ("ftrI()[]/-".includes(character)) return 0.36;
  if ("mwMW@%".includes(character)) return 0.92;
  return character === character.toLowerCase() ? 0.57 : 0.73;
}

/** Office puts a thin space between Chinese and Latin text. */
function scriptGap(previous: string, next: string): number {
  return previous > " " && next > " " && previous >= "\u2e80" !== next >= "\u2e80" ? 0.25 : 0;
}

/** In ems, a little over Arial's widths: the reader's fonts are unknown, and too much room is the safe mistake. */
export function textWidth(text: string): number {
  let width = 0;
  let previous = "";
  for (const character of text) {
    width += scriptGap(previous, character) + characterWidth(character);
    previous = character;
  }
  return width;
}

function spanWidth({ text, bold, code }: Span): number {
  return code ? Math.max(textWidth(text), text.length * 0.61) : textWidth(text) * (bold ? 1.07 : 1);
}

export function longestWord(spans: Span[]): number {
  const words = spans.flatMap((span) => (span.text.match(PIECE) ?? []).map((text) => spanWidth({ ...span, text })));
  return words.reduce((most, width) => Math.max(most, width), 0);
}

/** The lines into which text breaks at a width in ems. Joined together, they are the text again. */
export function wrap(spans: Span[], width: number): Span[][] {
  const lines: Span[][] = [[]];
  let used = 0;
  for (const span of spans) {
    let open: Span | undefined;
    for (const word of span.text.match(PIECE) ?? []) {
      for (const text of spanWidth({ ...span, text: word }) > width ? word : [word]) {
        used += scriptGap(open?.text.at(-1) ?? "", text.charAt(0));
        if (used > 0 && used + spanWidth({ ...span, text: text.trimEnd() }) > width) {
          lines.push([]);
          [used, open] = [0, undefined];
        }
        if (open) open.text += text;
        else {
          open = { ...span, text };
          lines.at(-1)?.push(open);
        }
        used += spanWidth({ ...span, text });
        if (text === "\n") {
          lines.push([]);
          [used, open] = [0, undefined];
        }
      }
    }
  }
  return lines;
}

export function lineWidth(spans: Span[]): number {
  return sum(spans.map(spanWidth));
}
