import type { Cell } from "../file/cells.ts";
import { type DateKind, serialText } from "./dates.ts";

/** A number format split into "0" for each digit, and the text around the digits. */
type Mask = (string | { text: string })[];
type Section = { applies(value: number): boolean; date?: DateKind; mask?: Mask };

export type NumberFormat = {
  sections: Section[];
  /** Whether it has decimals, thousands, a currency or a percent sign, as years and ids do not. */
  isAmount: boolean;
};

const TOKENS = /"[^"]*"|[\\_*].|\[[^\]]*\]|general|am\/pm|a\/p|./gis;

/** Files name these by number alone. 27 to 36 and 50 to 58 are East Asian, and 71 to 81 are Thai. */
const BUILT_IN: [code: string, ...ranges: [number, number][]][] = [
  ["#,##0.00", [2, 13], [37, 44], [48, 48], [60, 70]],
  ["yyyy-mm-dd", [14, 17], [22, 22], [27, 31], [34, 36], [50, 58], [71, 74], [77, 77], [81, 81]],
  ["h:mm:ss", [18, 21], [32, 33], [45, 45], [47, 47], [75, 76], [78, 78], [80, 80]],
  ["[h]:mm:ss", [46, 46], [79, 79]],
];

/** A code of the same kind as the built-in format, whose exact look depends on the reader's locale. */
export function builtInCode(id: number): string {
  return BUILT_IN.find(([, ...ranges]) => ranges.some(([from, to]) => id >= from && id <= to))?.[0] ?? "General";
}

/** For a format that pads whole numbers with zeros, such as 00000, 000\-00\-0000 or "A"0000. */
function maskOf(tokens: string[]): Mask | undefined {
  const mask: Mask = [];
  for (const token of tokens) {
    const text = /^(?:"(.*)"|\\(.)|([-+()/ ]))$/s.exec(token)?.slice(1).join("");
    if (text !== undefined) mask.push({ text });
    else if (token === "0") mask.push(token);
    // Spacing, colours, conditions and locales may stand in a code. Decimals, percent signs and currencies may not.
    else if (!/^(?:[_*].|\[(?:\$-|[a-z<>=]))/i.test(token)) return undefined;
  }
  return mask.filter((part) => part === "0").length > 1 ? mask : undefined;
}

function padded(value: number, mask: Mask): string {
  const digits = [...String(value)];
  const first = mask.indexOf("0");
  return mask.reduceRight<string>((text, part, at) => {
    if (typeof part !== "string") return part.text + text;
    return (digits.splice(at === first ? 0 : -1).join("") || "0") + text;
  }, "");
}

function dateKindOf(tokens: string[]): DateKind | undefined {
  if (tokens.some((token) => /^\[(h+|m+|s+)\]$/i.test(token))) return "duration";
  const symbols = tokens.filter((token) => token.length === 1 || /^general$/i.test(token)).join("");
  if (/[0#?@]|general/i.test(symbols.replace(/s[.,]0+/gi, "s"))) return undefined;
  // Besides years and days: eras, Buddhist years and Japanese weekdays.
  if (/[ydeg]|bb|aaa|mmm/i.test(symbols)) return "date";
  if (/[hs]/i.test(symbols)) return "time";
  return /m/i.test(symbols) ? "date" : undefined;
}

function sectionOf(tokens: string[]): Section {
  const [, signs, limit] = tokens.map((token) => /^\[([<>=]+)(.+)\]$/.exec(token)).find(Boolean) ?? [];
  return {
    applies: (value) => !signs || signs.includes(value < Number(limit) ? "<" : value > Number(limit) ? ">" : "="),
    date: dateKindOf(tokens),
    mask: maskOf(tokens),
  };
}

export function parseFormat(code: string): NumberFormat {
  const sections: string[][] = [[]];
  // Excel allows 255 characters.
  for (const token of code.slice(0, 1000).match(TOKENS) ?? []) {
    if (token === ";") sections.push([]);
    else sections.at(-1)?.push(token);
  }
  return { sections: sections.map(sectionOf), isAmount: /[0#][.,%]|\p{Sc}(?!-)/u.test(code) };
}

export const GENERAL = parseFormat("General");

/** A date or a zero-padded code as text, or else the number to the 15 digits that a spreadsheet keeps. */
export function numberCell(stored: number, { sections }: NumberFormat, is1904: boolean): Cell {
  const { date, mask } = sections.find((section) => section.applies(stored)) ?? {};
  const dateText = date && serialText(stored, date, is1904);
  if (dateText) return dateText;
  const value = Number.isSafeInteger(stored) ? stored : Number(stored.toPrecision(15));
  const code = mask && Number.isSafeInteger(value) && value >= 0 ? padded(value, mask) : undefined;
  return code === undefined || code === String(value) ? value : code;
}
