import readWorkbook from "read-excel-file/node";
import { counted } from "../../../../shared/text.ts";
import { type Cell, csvLine, MAX_CELLS } from "../tables/cells.ts";
import type { Extracted } from "./extract.ts";
import type { OpenedFile } from "./format.ts";
import { codeWriter } from "./number-formats.ts";
import { attributeText, elements, relatedParts, unzipParts, xmlPart, zipParts } from "./office.ts";
import { tooLarge } from "./wording.ts";

export type Sheet = { name: string; hidden: boolean; rows: Cell[][]; notes: string[] };
type Merge = { column: number; top: number; bottom: number };

const WORKBOOK = "xl/workbook.xml";
const DAY_ZERO = Date.UTC(1899, 11, 30);
const FIRST_REAL_DATE = Date.UTC(1900, 2, 1);

function columnIndex(letters: string): number {
  return [...letters].reduce((index, letter) => index * 26 + letter.charCodeAt(0) - 64, 0) - 1;
}

/** A time of day or a duration is stored as a date just after day zero. */
function dateText(date: Date): string {
  const time = Math.round(date.getTime() / 1000) * 1000;
  const iso = new Date(time).toISOString();
  if (time < DAY_ZERO || time >= FIRST_REAL_DATE) return iso.slice(0, 19).replace("T00:00:00", "");
  return String(Math.floor((time - DAY_ZERO) / 3_600_000)).padStart(2, "0") + iso.slice(13, 19);
}

/** The reader fills in the whole rectangle, so one far cell could cost gigabytes. */
function areaOf(xml: string): number {
  let rows = 0;
  let columns = 0;
  for (const [, letters = "", row] of xml.matchAll(/ r="([A-Z]*)(\d+)"/g)) {
    rows = Math.max(rows, Number(row));
    columns = Math.max(columns, columnIndex(letters) + 1);
  }
  return rows * columns;
}

function prepared(xml: string): string {
  return (
    xml
      // Cells and rows that hold only formatting often run to the edge of the sheet.
      .replace(/<(?:\w+:)?c r="[^<>]*\/>/g, "")
      .replace(/<(?:\w+:)?row r="[^<>]*(?:\/>|><\/(?:\w+:)?row>)/g, "")
      .replace(/<(?:\w+:)?dimension [^<>]*\/>/, "")
      // The reader would turn #DIV/0! into an empty cell without a word.
      .replace(/(<(?:\w+:)?c [^<>]*)t="e"/g, '$1t="str"')
  );
}

function verticalMerges(xml: string): Merge[] {
  return [...xml.matchAll(/mergeCell ref="([A-Z]+)(\d+):\1(\d+)"/g)].map(([, letters = "", top, bottom]) => ({
    column: columnIndex(letters),
    top: Number(top) - 1,
    bottom: Number(bottom) - 1,
  }));
}

/** A label merged down several rows belongs to each. A number is left once, or sums would count it again. */
function fillMerges(rows: Cell[][], merges: Merge[]): boolean {
  const labels = merges.filter(({ top, column }) => typeof rows[top]?.[column] === "string");
  for (const { column, top, bottom } of labels) {
    for (const row of rows.slice(top + 1, bottom + 1)) row[column] = rows[top]?.[column] ?? null;
  }
  return labels.length > 0;
}

export async function readSheets(file: OpenedFile): Promise<Sheet[]> {
  const parts = await unzipParts(file);
  const paths = relatedParts(parts, WORKBOOK);
  const withCodes = codeWriter(parts);
  let cells = 0;
  const facts = elements(xmlPart(parts, WORKBOOK), "sheet").map((sheet) => {
    const path = paths.get(sheet.getAttribute("r:id")) ?? "";
    const xml = withCodes(prepared(parts.get(path)?.toString() ?? ""));
    cells += areaOf(xml);
    if (cells > MAX_CELLS) throw tooLarge(file.name, counted(MAX_CELLS, "cell"));
    parts.set(path, Buffer.from(xml));
    return {
      name: attributeText(sheet, "name"),
      hidden: /hidden/i.test(sheet.getAttribute("state") ?? ""),
      merges: verticalMerges(xml),
      hasHiddenRows: /<row [^<>]*hidden="(1|true)"/.test(xml),
      uncomputed: xml.match(/(?<!t="str")><f[^<>]*(?:\/>|>[^<]*<\/f>)(?:<v ?\/>|<v><\/v>)?<\/c>/g)?.length ?? 0,
    };
  });
  return (await readWorkbook(zipParts(parts))).map(({ sheet: name, data }) => {
    const { hidden = false, merges = [], hasHiddenRows, uncomputed } = facts.find((fact) => fact.name === name) ?? {};
    const rows = data.map((row) => row.map((cell) => (cell instanceof Date ? dateText(cell) : (cell as Cell))));
    const notes = [
      hidden && "The sheet is hidden in the workbook.",
      hasHiddenRows && "Rows that are hidden or filtered out in the workbook are included.",
      fillMerges(rows, merges) && "Text in cells that are merged down several rows was repeated in each row.",
      uncomputed &&
        `No result is saved for ${counted(uncomputed, "formula")}, read as empty. Open the workbook and save it again.`,
    ];
    return { name, hidden, rows, notes: notes.filter((note) => typeof note === "string") };
  });
}

export async function workbookText(file: OpenedFile): Promise<Extracted> {
  const sheets = await readSheets(file);
  return {
    text: sheets.map(({ name, rows }) => `## ${name}\n\n${rows.map(csvLine).join("")}`).join("\n"),
    notes: sheets.flatMap(({ name, notes }) => notes.map((note) => `Sheet ${name}: ${note}`)),
  };
}
