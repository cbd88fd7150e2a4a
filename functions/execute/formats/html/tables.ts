import type TurndownService from "turndown";
import { getOrInsert } from "../../../../shared/util/maps.ts";
import { type Cell, gridOf, innerTable, markdownTable } from "../text/markdown-table.ts";

const childrenOf = (node: Element, names: RegExp): Element[] =>
  Array.from(node.children).filter(({ nodeName }) => names.test(nodeName));

const rowsOf = (section: Element): Element[][] => childrenOf(section, /^TR$/).map((row) => childrenOf(row, /^T[DH]$/));

/** A table is page layout if it is one column wide, or has no headings and is mostly a frame for other tables. */
function isLayout(table: Element): boolean {
  const rows = childrenOf(table, /^T(HEAD|BODY|FOOT)$/).flatMap(rowsOf);
  const wide = rows.filter((row) => row.length > 1);
  if (!wide.length) return true;
  if (!table.querySelector("table") || rows.some((row) => row.some(({ nodeName }) => nodeName === "TH"))) return false;
  return wide.length < 2 || Boolean(wide[0]?.some((cell) => cell.querySelector("table")));
}

export function tableRules(withMarks: (text: string, node: Element) => string): Record<string, TurndownService.Rule> {
  const texts = new Map<Element, string>();
  const layouts = new Map<Element, boolean>();
  const isFrame = (table: Element): boolean => getOrInsert(layouts, table, () => isLayout(table));
  const cellsOf = (section: Element): Cell[][] =>
    rowsOf(section).map((row, top, all) => {
      const isHeading = row.every(({ nodeName }) => nodeName === "TH") || undefined;
      return row.map((cell) => ({
        text: texts.get(cell) ?? "",
        columns: Number(cell.getAttribute("colspan")),
        // A span ends with its group of rows, and 0 means all that are left.
        rows: Math.min(Number(cell.getAttribute("rowspan") || 1) || all.length, all.length - top),
        isHeading,
      }));
    });
  return {
    cell: {
      filter: ["td", "th", "caption"],
      replacement(content, node) {
        const text = withMarks(content, node);
        texts.set(node, node.parentElement?.nodeName === "TR" ? withMarks(text, node.parentElement) : text);
        return "";
      },
    },
    table: {
      filter: "table",
      replacement(_, node) {
        const rows = [/^THEAD$/, /^TBODY$/, /^TFOOT$/].flatMap((name) => childrenOf(node, name)).flatMap(cellsOf);
        const caption = childrenOf(node, /^CAPTION$/).map((each) => texts.get(each));
        const outer = node.parentElement?.closest("table");
        const write = outer && !isFrame(outer) ? innerTable : markdownTable;
        const body = isFrame(node) ? rows.flat().map(({ text }) => text) : [write(gridOf(rows))];
        return `\n\n${withMarks([...caption, ...body].join("\n\n"), node)}\n\n`;
      },
    },
  };
}
