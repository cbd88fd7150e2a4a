import { isSymbolFont } from "../text/marks.ts";
import { type Font, PLAIN, type RichText } from "./fonts.ts";

type RunStart = { at: number; font: Font };
type Look = { font: Font; starts?: RunStart[] };
/** Only a cell whose fonts may matter has a look. */
export type SheetStyles = { firstHiddenColumn: number; lookOf(row: number, column: number): Look | undefined };

const RECORD = {
  eof: 0x0a,
  font: 0x31,
  more: 0x3c,
  column: 0x7d,
  sheet: 0x85,
  numbers: 0xbd,
  style: 0xe0,
  strings: 0xfc,
  string: 0xfd,
};
const SINGLE_CELLS = new Set([0x06, RECORD.string, 0x203, 0x204, 0x205, 0x27e]);

const cellKey = (row: number, column: number): number => row * 65_536 + column;

/** The records from `start` to the next end mark. A chart's own end mark comes after its sheet's cells. */
function* recordsOf(stream: Buffer, start: number): Generator<[type: number, data: Buffer]> {
  for (let at = start; at + 4 <= stream.length && stream.readUInt16LE(at) !== RECORD.eof; ) {
    const end = at + 4 + stream.readUInt16LE(at + 2);
    yield [stream.readUInt16LE(at), stream.subarray(at + 4, end)];
    at = end;
  }
}

function fontOf(data: Buffer): Font {
  const name = data.toString(data[15] ? "utf16le" : "latin1", 16).replace(/\0.*/s, "");
  const font = { name, struck: Boolean((data[2] ?? 0) & 8), superscript: data[8] === 1, subscript: data[8] === 2 };
  return font.struck || data[8] || isSymbolFont(name) ? font : PLAIN;
}

/** Where the font changes in each shared string. The table is cut into records, even in the middle of a string. */
function runStarts(records: Buffer[], fonts: Font[]): Map<number, RunStart[]> {
  const table = Buffer.concat(records);
  const found = new Map<number, RunStart[]>();
  let [at, record, recordEnd] = [8, 0, 0];
  const take = (bytes: number): number => {
    at += bytes;
    return at <= table.length ? table.readUIntLE(at - bytes, bytes) : 0;
  };
  for (let index = 0; at < table.length; index++) {
    let [letters, flags] = [take(2), take(1)];
    const [runs, phonetic] = [flags & 8 ? take(2) : 0, flags & 4 ? take(4) : 0];
    while (letters > 0 && at < table.length) {
      while (recordEnd < at) recordEnd += records[record++]?.length ?? Infinity;
      const width = 1 + (flags & 1);
      const here = Math.min(letters, Math.ceil((recordEnd - at) / width));
      at += here * width;
      letters -= here;
      // Each part of a string says again how wide its letters are.
      if (letters > 0) flags = take(1);
    }
    const starts = Array.from({ length: runs }, () => ({ at: take(2), font: fonts[take(2)] ?? PLAIN }));
    if (runs) found.set(index, starts);
    at += phonetic;
  }
  return found;
}

/** Reads from an Excel 97 workbook's stream what the library passes over: fonts and hidden columns. */
export function biffStyles(stream: Buffer): (sheet: number) => SheetStyles {
  const fonts: Font[] = [];
  const styles: Font[] = [];
  const offsets: number[] = [];
  const strings: Buffer[] = [];
  let inStrings = false;
  for (const [type, data] of recordsOf(stream, 0)) {
    inStrings = type === RECORD.strings || (inStrings && type === RECORD.more);
    if (inStrings) strings.push(data);
    // No font has the number 4.
    else if (type === RECORD.font) fonts[fonts.length === 4 ? 5 : fonts.length] = fontOf(data);
    else if (type === RECORD.style) styles.push(fonts[data.readUInt16LE(0)] ?? PLAIN);
    else if (type === RECORD.sheet) offsets.push(data.readUInt32LE(0));
  }
  const starts = fonts.some((font) => font !== PLAIN) ? runStarts(strings, fonts) : undefined;

  return (sheet) => {
    const looks = new Map<number, Look>();
    let firstHiddenColumn = Infinity;
    const add = (data: Buffer, offset: number, changes?: RunStart[]): void => {
      const font = styles[data.readUInt16LE(4 + 6 * offset)] ?? PLAIN;
      if (font === PLAIN && !changes) return;
      looks.set(cellKey(data.readUInt16LE(0), data.readUInt16LE(2) + offset), { font, starts: changes });
    };
    for (const [type, data] of recordsOf(stream, offsets[sheet] ?? stream.length)) {
      if (data.length < 8) continue;
      if (type === RECORD.column && (data[8] ?? 0) & 1)
        firstHiddenColumn = Math.min(firstHiddenColumn, data.readUInt16LE(0));
      else if (type === RECORD.numbers)
        for (let offset = 0; 12 + 6 * offset <= data.length; offset++) add(data, offset);
      else if (SINGLE_CELLS.has(type))
        add(data, 0, type === RECORD.string ? starts?.get(data.readUInt32LE(6)) : undefined);
    }
    return { firstHiddenColumn, lookOf: (row, column) => looks.get(cellKey(row, column)) };
  };
}

export function inRuns(text: string, starts: RunStart[] | undefined): RichText {
  if (!starts) return text;
  return [{ at: 0, font: undefined }, ...starts].map(({ at, font }, index) => ({
    text: text.slice(at, starts[index]?.at),
    font,
  }));
}
