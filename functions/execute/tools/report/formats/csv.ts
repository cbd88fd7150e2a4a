import { spansOf, toSheetPrecision } from "../document/cells.ts";
import { type Cell, plainText, type Report, type Table } from "../document/model.ts";
import { flatten, markerOf, sheetOf, sourceBlocks, spelledOut } from "./flatten.ts";

/** Without it, Excel reads the file in the system's code page. */
const BYTE_ORDER_MARK = "\ufeff";
const FORMULA = /^\s*[=+\-@＝＋－＠]|^\t/;
const HARMLESS = /^[-+]?[$€£¥]?[\d.,]*(?:e[-+]?\d+)?%?$/i;

function field(value: string): string {
  // Where the list separator is a semicolon, Excel starts a new cell after one, even inside these quotes.
  const inner = value.replace(/([;\t]"*)(?=[=@]|[-+][^\d\s])/g, "$1'");
  const text = FORMULA.test(inner) && !HARMLESS.test(inner) ? `'${inner}` : inner;
  return /[",;\t\n]|^\s|\s$|^ID$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function textOf(cell: Cell): string {
  if (typeof cell.value !== "number") return String(cell.value ?? "");
  const keepsUnit = cell.spans && (cell.format?.percent || cell.format?.currency);
  return keepsUnit ? plainText(spansOf(cell)).replace("−", "-").replace(" ", "") : String(toSheetPrecision(cell.value));
}

function csvOf(rows: string[][]): string {
  return BYTE_ORDER_MARK + rows.map((row) => `${row.map(field).join(",") || '""'}\r\n`).join("");
}

export function tableAsCsv(table: Table, report: Report): string {
  const { header, rows } = sheetOf(table, report);
  return csvOf([header, ...rows.map((row) => row.map(textOf))]);
}

export function proseAsCsv(report: Report): string {
  const lines = flatten([...report.blocks, ...sourceBlocks(report)]).flatMap((flat) => {
    if ("spans" in flat.block) return [markerOf(flat) + spelledOut(flat.block.spans)];
    return flat.block.type === "code" ? [flat.block.text] : [];
  });
  return csvOf([report.title, ...(report.subtitle ? [report.subtitle] : []), ...lines].map((line) => [line]));
}
