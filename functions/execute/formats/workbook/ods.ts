import { type Cell, MAX_COLUMNS } from "../file/cells.ts";
import { type Attributes, isTrue, walk, withoutPrefixes } from "../office/xml-walk.ts";
import { isoText } from "../text/dates.ts";
import { addressOf, type Budget, Draft } from "./draft.ts";
import { type Font, markedText, type RichText, type Run } from "./fonts.ts";
import { odsStyles } from "./ods-styles.ts";

/** What paragraphs belong to: a cell, a comment or a shape. */
type Holder = { name: string; depth: number; runs: Run[] };

const CELL = /^(covered-)?table-cell$/;
const SHAPE = /^(annotation|frame|custom-shape|rect|ellipse|caption|line|connector|polygon|path)$/;
const OMITTED = new Map([
  ["image", "picture"],
  ["object", "chart"],
  ["object-ole", "embedded file"],
  ["control", "form control"],
]);
const SPACES = new Map([
  ["s", " "],
  ["tab", "\t"],
  ["line-break", "\n"],
]);

function countOf(attribute: string | undefined): number {
  return Math.max(1, Math.floor(Number(attribute)) || 1);
}

function contentOf(cell: Attributes, text: string): Cell {
  // LibreOffice's own value-type follows the standard one, and marks errors.
  switch (cell["value-type"]) {
    case "float":
    case "currency":
    case "percentage":
      // LibreOffice saves some formulas' truth values as numbers.
      if (text === "TRUE" || text === "FALSE") return text === "TRUE";
      return cell.value ? Number(cell.value) : text;
    case "date":
      return isoText(cell["date-value"] ?? text);
    case "time":
      return isoText(cell["time-value"] ?? text);
    case "boolean":
      return isTrue(cell["boolean-value"]);
    default:
      return cell["string-value"] || text;
  }
}

/** Reads an OpenDocument spreadsheet from its XML parts, styles first. */
export function readOds(parts: (Buffer | undefined)[], budget: Budget): Draft[] {
  const styles = odsStyles();
  const drafts: Draft[] = [];
  const holders: Holder[] = [];
  const spans: Font[] = [];
  let draft: Draft | undefined;
  let columns: { start: number; end: number; attributes: Attributes }[] = [];
  let columnStyles: (string | undefined)[] = [];
  let rowAttributes: Attributes = {};
  let cell: Attributes = {};
  let [row, column, depth, paragraphs] = [0, 0, 0, 0];
  let inSpreadsheet = false;
  let is1904 = false;
  /** The depth of an element whose content is passed over. */
  let skipped: number | undefined;

  function append(text: string): void {
    if (paragraphs > 0) holders.at(-1)?.runs.push({ text, font: spans.at(-1) });
  }

  function styleAt(at: number): string | undefined {
    return cell["style-name"] ?? rowAttributes["default-cell-style-name"] ?? columnStyles[at];
  }

  function store(sheet: Draft, runs: Run[]): void {
    const text = runs.map((run) => run.text).join("");
    const [down, across] = [countOf(rowAttributes["number-rows-repeated"]), countOf(cell["number-columns-repeated"])];
    const [tall, wide] = [countOf(cell["number-rows-spanned"]), countOf(cell["number-columns-spanned"])];
    const content = contentOf(cell, text);
    const rich: RichText = runs.some(({ font }) => font) ? runs : text;
    const left = column;
    column += across;
    if (content === "") return;
    sheet.reach(row + down - 1, column - 1);
    if (tall * wide > 1) sheet.merges.push({ top: row, left, bottom: row + tall - 1, right: left + wide - 1 });
    if ((rowAttributes.visibility ?? "visible") !== "visible") sheet.hasHiddenRows = true;
    for (let at = left; at < column; at++) {
      const format = styles.formatOf(styleAt(at));
      const font = styles.fontOf(styleAt(at));
      for (let line = row; line < row + down; line++) {
        if (font?.struck && content !== text) sheet.strike(line, at);
        if (content === text) sheet.setText(line, at, rich, font);
        else if (typeof content === "number") sheet.setNumber(line, at, content, format, is1904);
        else sheet.set(line, at, content);
      }
    }
  }

  function openInTable(sheet: Draft, name: string, attributes: Attributes): void {
    if (name === "p" || name === "h") {
      const runs = holders.at(-1)?.runs;
      runs?.push({ text: runs.length > 0 ? "\n" : "" });
      paragraphs++;
    } else if (name === "span") {
      const inherited = spans.at(-1) ?? (CELL.test(holders.at(-1)?.name ?? "") ? styles.fontOf(styleAt(column)) : {});
      spans.push({ ...inherited, ...styles.fontOf(attributes["style-name"]) });
    } else if (CELL.test(name)) {
      cell = attributes;
      holders.push({ name, depth, runs: [] });
    } else if (name === "table-row") {
      rowAttributes = attributes;
      column = 0;
    } else if (name === "table-column") {
      const start = columns.at(-1)?.end ?? 0;
      const end = start + countOf(attributes["number-columns-repeated"]);
      columns.push({ start, end, attributes });
      for (let at = start; at < Math.min(end, MAX_COLUMNS); at++)
        columnStyles[at] = attributes["default-cell-style-name"];
    } else if (SHAPE.test(name)) holders.push({ name, depth, runs: [] });
    else if (SPACES.has(name)) {
      budget.spend("characters", countOf(attributes.c));
      append(SPACES.get(name)?.repeat(countOf(attributes.c)) ?? "");
    } else if (name === "a" && attributes.href && !attributes.href.startsWith("#")) {
      sheet.annotate("link", attributes.href, addressOf(row, column));
    } else if (name === "ruby-text") skipped = depth;
    else if (OMITTED.has(name)) {
      sheet.omit(OMITTED.get(name) ?? name);
      // The rest of the frame is the same thing again, as a picture.
      skipped = holders.at(-1)?.name === "frame" ? holders.pop()?.depth : depth;
    }
  }

  function closeInTable(sheet: Draft, name: string): void {
    const holder = holders.at(-1)?.depth === depth ? holders.pop() : undefined;
    if (holder) {
      if (name === "annotation") sheet.annotate("comment", markedText(holder.runs), addressOf(row, column));
      else if (!CELL.test(name)) sheet.annotate("text box", markedText(holder.runs));
      else {
        if (cell.formula && !cell["value-type"] && holder.runs.length === 0) sheet.uncomputed++;
        store(sheet, holder.runs);
      }
    } else if (name === "p" || name === "h") paragraphs--;
    else if (name === "span") spans.pop();
    else if (name === "table-row") row += countOf(rowAttributes["number-rows-repeated"]);
    else if (name === "table") {
      sheet.hasHiddenColumns = columns.some(
        ({ start, attributes }) => start < sheet.width && attributes.visibility === "collapse",
      );
      draft = undefined;
    }
  }

  for (const part of parts) {
    walk(part, {
      open(name, prefixed) {
        depth++;
        if (skipped !== undefined) return;
        const attributes = withoutPrefixes(prefixed);
        if (draft) openInTable(draft, name, attributes);
        else if (name === "spreadsheet") inSpreadsheet = true;
        else if (!inSpreadsheet) styles.open(name, attributes);
        else if (name === "null-date") is1904 = attributes["date-value"]?.startsWith("1904") ?? false;
        // These hold tables of their own, which are copies.
        else if (name === "dde-links" || name === "tracked-changes") skipped = depth;
        else if (name === "table") {
          draft = new Draft(attributes.name ?? `Sheet${drafts.length + 1}`, budget);
          draft.hidden = styles.isHidden(attributes["style-name"]);
          drafts.push(draft);
          [row, columns, columnStyles] = [0, [], []];
        }
      },
      text(text) {
        if (!inSpreadsheet) styles.text(text);
        else if (skipped === undefined) append(text);
      },
      close(name) {
        if (skipped === depth) skipped = undefined;
        else if (!inSpreadsheet) styles.close(name);
        else if (draft && skipped === undefined) closeInTable(draft, name);
        depth--;
      },
    });
  }
  return drafts;
}
