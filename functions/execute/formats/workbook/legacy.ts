import { type CellObject, CFB, read, SSF, set_cptable, type WorkBook, type WorkSheet } from "@e965/xlsx";
import * as codePages from "@e965/xlsx/dist/cpexcel.full.mjs";
import { encrypted } from "../file/wording.ts";
import { builtInCode, type NumberFormat, parseFormat } from "../text/number-formats.ts";
import { biffStyles, inRuns, type SheetStyles } from "./biff-styles.ts";
import { addressOf, type Budget, Draft } from "./draft.ts";

type Drawn = { cmo?: [id: number, type: number]; TxO?: { t?: string } };

const BUILT_IN_IDS = 164;
const ERRORS: Record<string, string> = {
  0: "#NULL!",
  7: "#DIV/0!",
  15: "#VALUE!",
  23: "#REF!",
  29: "#NAME?",
  36: "#NUM!",
  42: "#N/A",
};
const OMITTED_SHEETS: Record<string, string> = { chart: "chart", macro: "macro sheet", dialog: "dialog" };
const OMITTED_OBJECTS: Record<number, string> = { 5: "chart", 8: "picture", 11: "form control", 12: "form control" };
const COMMENT_OBJECT = 25;

set_cptable(codePages);

function parse(content: Buffer | string, name: string): WorkBook {
  // The library lacks the East Asian formats, and would keep the last workbook's.
  for (let id = 0; id < BUILT_IN_IDS; id++) SSF.load(builtInCode(id), id);
  try {
    const type = typeof content === "string" ? "string" : "buffer";
    return read(content, { type, dense: true, cellNF: true, cellText: false, cellFormula: false, cellHTML: false });
  } catch (error) {
    throw /password|encrypt/i.test(String(error)) ? encrypted(name) : error;
  }
}

function readDrawn(sheet: WorkSheet, draft: Draft): void {
  for (const { cmo: [, type = 0] = [], TxO } of Object.values<Drawn>(sheet["!objects"] ?? [])) {
    const omitted = OMITTED_OBJECTS[type];
    if (omitted) draft.omit(omitted);
    else if (type !== COMMENT_OBJECT) draft.annotate("text box", TxO?.t ?? "");
  }
}

function stylesOf(content: Buffer | string): ((sheet: number) => SheetStyles) | undefined {
  if (typeof content === "string" || content[0] !== 0xd0) return undefined;
  const stream = Buffer.from(CFB.find(CFB.read(content, { type: "buffer" }), "/Workbook")?.content ?? []);
  const isExcel97 = stream[5] === 6;
  return isExcel97 ? biffStyles(stream) : undefined;
}

/** Reads .xls, .xlsb and Excel 2003 XML. */
export function readLegacy(content: Buffer | string, name: string, budget: Budget): Draft[] {
  const book = parse(content, name);
  const is1904 = Boolean(book.Workbook?.WBProps?.date1904);
  const sheetStyles = stylesOf(content);
  const formats = new Map<CellObject["z"], NumberFormat>();

  function store(draft: Draft, row: number, column: number, cell: CellObject, styles?: SheetStyles): void {
    const { t: type, v: value, z: code, w, c, l } = cell;
    const look = styles?.lookOf(row, column);
    if (look?.font.struck && typeof value !== "string") draft.strike(row, column);
    if (type === "e") draft.set(row, column, ERRORS[String(value)] ?? w ?? "#N/A");
    else if (typeof value === "number") {
      // Of the formats that the library lacks, Excel spells out all in an .xlsb but the East Asian dates.
      const format = formats.get(code) ?? parseFormat(String(code ?? (book.bookType === "xlsb" ? "yyyy" : "")));
      formats.set(code, format);
      draft.setNumber(row, column, value, format, is1904);
    } else if (typeof value === "string") draft.setText(row, column, inRuns(value, look?.starts), look?.font);
    else if (typeof value === "boolean") draft.set(row, column, value);
    for (const comment of c ?? []) draft.annotate("comment", comment.t ?? "", addressOf(row, column));
    if (l?.Target && !l.Target.startsWith("#")) draft.annotate("link", l.Target, addressOf(row, column));
  }

  return book.SheetNames.map((sheetName, index) => {
    const draft = new Draft(sheetName, budget);
    const sheet = book.Sheets[sheetName];
    // The library drops a sheet that it cannot read. Its strict mode would also refuse records that it does not know.
    if (!sheet) throw new Error(`the sheet ${sheetName} cannot be read`);
    draft.hidden = Boolean(book.Workbook?.Sheets?.[index]?.Hidden);
    const omitted = OMITTED_SHEETS[sheet["!type"] ?? ""];
    if (omitted) {
      draft.omit(omitted);
      return draft;
    }
    const styles = sheetStyles?.(index);
    // The lists are sparse, and as long as the farthest cell makes them.
    for (const [row, cells] of Object.entries<CellObject[]>(sheet["!data"] ?? [])) {
      for (const [column, cell] of Object.entries(cells)) store(draft, Number(row), Number(column), cell, styles);
      if (sheet["!rows"]?.[Number(row)]?.hidden) draft.hasHiddenRows = true;
    }
    for (const { s, e } of sheet["!merges"] ?? []) draft.merges.push({ top: s.r, left: s.c, bottom: e.r, right: e.c });
    draft.hasHiddenColumns = styles !== undefined && styles.firstHiddenColumn < draft.width;
    readDrawn(sheet, draft);
    return draft;
  });
}
