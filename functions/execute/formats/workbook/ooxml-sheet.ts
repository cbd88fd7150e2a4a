import type { Relation } from "../office/archive.ts";
import { type Attributes, isTrue, walk, withoutPrefixes } from "../office/xml-walk.ts";
import { isoText } from "../text/dates.ts";
import { GENERAL, type NumberFormat } from "../text/number-formats.ts";
import type { Draft } from "./draft.ts";
import type { Font, RichText } from "./fonts.ts";
import { richText, unescaped } from "./ooxml-text.ts";

/** What a workbook's sheets share. */
export type Book = {
  strings: RichText[];
  fonts: (Font | undefined)[];
  formats: NumberFormat[];
  is1904: boolean;
  /** The formulas saved as 0, for as long as they may all be placeholders. */
  zeros?: { draft: Draft; row: number; column: number }[];
};

function columnOf(address: string): number {
  let column = 0;
  for (let at = 0; at < address.length; at++) {
    const letter = address.charCodeAt(at) | 32;
    if (letter >= 97) column = column * 26 + letter - 96;
  }
  return column - 1;
}

function rowOf(address: string): number {
  return Number(/\d+$/.exec(address.slice(-12))?.[0]) - 1;
}

export function readSheet(xml: Buffer, book: Book, relations: Relation[], draft: Draft): void {
  const targets = new Map(relations.map(({ id, target }) => [id, target]));
  const hiddenColumns: Attributes[] = [];
  const inline = richText();
  let row = -1;
  let column = -1;
  let isHiddenRow = false;
  let cell: Attributes | undefined;
  let value: string | undefined;
  let inValue = false;
  let hasFormula = false;

  function store({ t: type = "n", s: style, vm }: Attributes): void {
    const text = inline.takeRich();
    const stored = value?.trim() ?? "";
    if (hasFormula && stored === "0") book.zeros?.push({ draft, row, column });
    else if (hasFormula && stored) book.zeros = undefined;
    if (!text && !stored) {
      if (hasFormula && !(type === "str" && value !== undefined)) draft.uncomputed++;
      return;
    }
    if (isHiddenRow) draft.hasHiddenRows = true;
    const format = book.formats[Number(style ?? 0)] ?? GENERAL;
    const font = book.fonts[Number(style ?? 0)];
    const isText = type === "s" || type === "inlineStr" || type === "str" || !stored;
    if (font?.struck && !isText) draft.strike(row, column);
    if (type === "s" && stored) {
      const shared = book.strings[Number(stored)];
      if (shared === undefined) throw new Error(`the sheet ${draft.name} refers to text that is missing`);
      draft.setText(row, column, shared, font);
    } else if (isText) draft.setText(row, column, text || unescaped(value ?? ""), font);
    else if (type === "b") draft.set(row, column, isTrue(stored));
    else if (type === "d") draft.set(row, column, isoText(stored, format.sections[0]?.date));
    // The error is only what older programs show in its place.
    else if (type === "e" && vm && stored === "#VALUE!") draft.omit("in-cell picture or data type");
    else if (Number.isNaN(Number(stored)) || isLongId(stored)) draft.set(row, column, stored);
    else draft.setNumber(row, column, Number(stored), format, book.is1904);
  }

  walk(xml, {
    open(name, attributes) {
      if (cell) {
        inValue = name === "v";
        if (inValue) value = "";
        else if (name === "f") hasFormula = true;
        else inline.open(name, attributes);
      } else if (name === "c") {
        cell = attributes;
        value = undefined;
        hasFormula = false;
        column = cell.r ? columnOf(cell.r) : column + 1;
        if (cell.r) row = rowOf(cell.r);
      } else if (name === "row") {
        row = attributes.r ? Number(attributes.r) - 1 : row + 1;
        column = -1;
        isHiddenRow = isTrue(attributes.hidden);
      } else if (name === "col" && isTrue(attributes.hidden)) hiddenColumns.push(attributes);
      else if (name === "mergeCell") {
        const [from = "", to = from] = attributes.ref?.split(":") ?? [];
        draft.merges.push({ top: rowOf(from), left: columnOf(from), bottom: rowOf(to), right: columnOf(to) });
      } else if (name === "hyperlink") {
        const { id = "", ref, location } = withoutPrefixes(attributes);
        if (targets.has(id)) draft.annotate("link", targets.get(id) + (location ? `#${location}` : ""), ref);
      }
    },
    text(text) {
      if (inValue) value += text;
      else inline.text(text);
    },
    close(name) {
      inValue = false;
      inline.close(name);
      if (name !== "c" || !cell) return;
      store(cell);
      cell = undefined;
    },
  });
  draft.hasHiddenColumns = hiddenColumns.some(({ min }) => Number(min) <= draft.width);
}

/** Programs other than spreadsheets write ids with more digits than a number holds. */
function isLongId(stored: string): boolean {
  return /^-?\d{16,}$/.test(stored) && !Number.isSafeInteger(Number(stored)) && /[1-9]/.test(stored.slice(15));
}
