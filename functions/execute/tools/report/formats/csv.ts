import { withoutNoise } from "../document/cells.ts";
import { type Cell, type Note, plainText, type Report, type Table } from "../document/model.ts";
import { allBlocks, flatten, markerOf, sheetOf, spelledOut } from "./flatten.ts";

/** Without it, Excel reads the file in the system's code page. */
const BYTE_ORDER_MARK = "\ufeff";
const FORMULA = /^\s*[=+\-@＝＋－＠]|^\t/;
const HARMLESS = /^[-+]?[$€£¥]?[\d.,]*(?:e[-+]?\d+)?%?$/i;

function field(value: string, note: Note): string {
  // Where the list separator is a semicolon, Excel starts a new cell after one, even inside these quotes.
  const inner = value.replace(/([;\t]"*)(?=[=@]|[-+][^\d\s])/g, "$1'");
  const text = FORMULA.test(inner) && !HARMLESS.test(inner) ? `'${inner}` : inner;
  if (text !== value) note("In the CSV file, text that a spreadsheet would run as a formula has a ' before it.");
  return /[",;\t\n]|^\s|\s$|^ID$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function textOf(cell: Cell): string {
  if (typeof cell.value !== "number") return String(cell.value ?? "");
  if (cell.verbatim) return cell.verbatim;
  return cell.spans ? plainText(cell.spans).replace("−", "-") : String(withoutNoise(cell.value));
}

function csvOf(rows: string[][], note: Note): string {
  return (
    BYTE_ORDER_MARK + rows.map((row) => `${row.map((value) => field(value, note)).join(",") || '""'}\r\n`).join("")
  );
}

export function tableAsCsv(table: Table, report: Report, note: Note): string {
  const { header, rows } = sheetOf(table, report);
  return csvOf([header, ...rows.map((row) => row.map(textOf))], note);
}

export function proseAsCsv(report: Report, note: Note): string {
  const lines = flatten(allBlocks(report)).flatMap((flat) => {
    if ("spans" in flat.block) return [markerOf(flat) + spelledOut(flat.block.spans)];
    return flat.block.type === "code" ? [flat.block.text] : [];
  });
  const rows = [report.title, ...(report.subtitle ? [report.subtitle] : []), ...lines].map((line) => [line]);
  return csvOf(rows, note);
}
