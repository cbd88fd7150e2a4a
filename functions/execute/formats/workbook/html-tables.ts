import { Parser } from "htmlparser2";
import type { Attributes } from "../office/xml-walk.ts";
import { addressOf, type Budget, Draft } from "./draft.ts";
import { type Font, type Run, shown } from "./fonts.ts";

type Table = {
  draft: Draft;
  row: number;
  column: number;
  /** For each column, the first row that no cell above spans. */
  freeFrom: number[];
  cell?: { attributes: Attributes; runs: Run[] };
};

/** The parser slows with depth. Unclosed tags make ordinary pages deep. */
const MAX_DEPTH = 5000;
const UNSEEN = /^(script|style|title|xml)$/;
const BREAKS = /^(br|p|div|li|h\d)$/;
const FONTS = new Map<string, Font>([
  ["sup", { superscript: true }],
  ["sub", { subscript: true }],
  ...["s", "strike", "del"].map((tag): [string, Font] => [tag, { struck: true }]),
]);
/** The most that browsers allow. */
const [MAX_COLSPAN, MAX_ROWSPAN] = [1000, 65_534];

function spanOf(attribute: string | undefined, most: number): number {
  return Math.min(most, Math.max(1, Number.parseInt(attribute ?? "", 10) || 1));
}

function tidied(text: string): string {
  return text
    .replace(/ +/g, " ")
    .replace(/ ?\n ?/g, "\n")
    .trim();
}

function closeCell(table: Table): void {
  if (!table.cell) return;
  const { draft, row, column, cell } = table;
  const [tall, wide] = [spanOf(cell.attributes.rowspan, MAX_ROWSPAN), spanOf(cell.attributes.colspan, MAX_COLSPAN)];
  const { text, isStruck } = shown(cell.runs);
  if (isStruck && text.trim()) draft.strike(row, column);
  // Excel's own pages carry the number behind the rounded text.
  const exact = Number(cell.attributes["x:num"] || Number.NaN);
  const isNumber = Number.isFinite(exact) && /^-?[1-9][\d,]*\.\d+$/.test(text.trim());
  draft.set(row, column, isNumber ? Number(exact.toPrecision(15)) : tidied(text));
  if (tall * wide > 1) draft.merges.push({ top: row, left: column, bottom: row + tall - 1, right: column + wide - 1 });
  if (tall > 1) {
    draft.budget.spend("mergedCells", wide);
    for (let at = column; at < column + wide; at++) table.freeFrom[at] = row + tall;
  }
  table.column += wide;
  table.cell = undefined;
}

/** Many systems export a web page under the name .xls. Each of its tables is a sheet. */
export function readHtmlTables(html: string, budget: Budget): Draft[] {
  const drafts: Draft[] = [];
  const open: Table[] = [];
  const fonts: Font[] = [];
  let outside = "";
  let unseen = 0;
  let depth = 0;
  const append = (text: string): void => {
    const cell = open.at(-1)?.cell;
    if (cell) cell.runs.push({ text, font: fonts.at(-1) });
    else outside += text;
  };
  new Parser({
    onopentag(name, attributes) {
      if (++depth > MAX_DEPTH) throw new Error("its HTML is nested too deeply");
      const table = open.at(-1);
      if (UNSEEN.test(name)) unseen++;
      else if (FONTS.has(name)) fonts.push({ ...fonts.at(-1), ...FONTS.get(name) });
      else if (BREAKS.test(name)) append("\n");
      else if (name === "table") {
        const draft = new Draft(`Sheet${drafts.length + 1}`, budget);
        drafts.push(draft);
        open.push({ draft, row: 0, column: 0, freeFrom: [] });
      } else if (table && (name === "td" || name === "th")) {
        closeCell(table);
        while ((table.freeFrom[table.column] ?? 0) > table.row) table.column++;
        table.cell = { attributes, runs: [] };
      } else if (name === "img") table?.draft.omit("picture");
      else if (name === "a" && attributes.href)
        table?.draft.annotate("link", attributes.href, addressOf(table.row, table.column));
    },
    ontext(text) {
      if (unseen === 0) append(text.replace(/[ \t\r\n]+/g, " "));
    },
    onclosetag(name) {
      depth--;
      const table = open.at(-1);
      if (UNSEEN.test(name)) unseen--;
      else if (FONTS.has(name)) fonts.pop();
      if (!table || !/^(td|th|tr|table)$/.test(name)) return;
      closeCell(table);
      if (name === "table") open.pop();
      else if (name === "tr") [table.row, table.column] = [table.row + 1, 0];
    },
  }).end(html);
  const filled = drafts.filter(({ height }) => height > 0);
  filled[0]?.annotate("caption", tidied(outside));
  return filled;
}
