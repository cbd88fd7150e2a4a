import { chunksOf, neighbours } from "../document/lists.ts";
import { wrap } from "../document/measure.ts";
import { type Chart, inBold, type Span, type Table } from "../document/model.ts";
import { barsPerCategory, chartParts, leastWidth, type Panel, panelsOf } from "./fit.ts";
import type { FlatBlock } from "./flatten.ts";

/** A slide is 960 by 540. All lengths are in points. */
export const BODY = { left: 54, top: 108, width: 852, height: 388 };
export const LIST_INDENT = 26;
export const CELL_MARGIN = { across: 8, down: 5 };
export const INSET = 12;
const LEAST_CHART_HEIGHT = { usual: 250, compact: 140 };

type TextLook = "body" | "subheading" | "caption" | "remark" | "quote" | "code";

export type TextPiece = {
  type: "text";
  look: TextLook;
  spans: Span[];
  size: number;
  depth: number;
  item?: FlatBlock["item"];
};
export type RowPiece = { type: "row"; panel: Panel; cells: Span[][]; size: number; headerHeight: number };

/** The smallest thing that moves to the next slide whole. `gap` is the space above it. */
export type Piece = (TextPiece | RowPiece | { type: "chart"; chart: Chart }) & {
  height: number;
  gap: number;
  keepWithNext?: boolean;
};

/** Line spacing is fixed in points, so that heights do not depend on the reader's fonts. */
export function lineHeight(size: number): number {
  return Math.round(size * 1.35);
}

/** Lines as whole runs again, since the reader's program does its own wrapping. */
function joined(lines: Span[][]): Span[] {
  const runs = neighbours(lines.flat(), (span) => JSON.stringify({ ...span, text: "" }));
  const spans = runs.map((run) => ({ ...run[0], text: run.map(({ text }) => text).join("") }));
  const last = spans.at(-1);
  if (last) last.text = last.text.replace(/\n$/, "");
  return spans;
}

export function isBoxed(look: TextLook): boolean {
  return look === "quote" || look === "code";
}

function textPieces(
  spans: Span[],
  look: TextLook,
  size: number,
  { depth = 0, item }: Partial<FlatBlock> = {},
): Piece[] {
  const level = isBoxed(look) ? 0 : Math.min(depth, 6);
  const inset = isBoxed(look) ? 2 * INSET : 0;
  const isLabel = look === "subheading" || look === "caption";
  const styled = spans.map((span) => ({
    ...span,
    bold: span.bold || (isLabel && !span.cite),
    code: span.code || look === "code",
  }));
  const lines = wrap(styled, (BODY.width - level * LIST_INDENT - inset) / size);
  return chunksOf(lines, Math.floor((BODY.height - 50 - inset) / lineHeight(size))).map((part, at) => ({
    type: "text",
    look,
    spans: joined(part),
    size,
    depth: level,
    item: at ? undefined : item,
    height: part.length * lineHeight(size) + inset,
    gap: Math.round(size * (isLabel || isBoxed(look) ? 1 : level > 1 ? 0.3 : 0.6)),
    keepWithNext: isLabel || /[:：]$/.test(spans.at(-1)?.text ?? ""),
  }));
}

function rowPieces(table: Table, largest: number): Piece[] {
  const padding = (size: number): number => (2 * CELL_MARGIN.across) / size;
  const size = [largest, 12].find((each) => leastWidth(table, padding(each)) * each <= BODY.width) ?? 11;
  const heightOf = (lines: number): number => lines * lineHeight(size) + 2 * CELL_MARGIN.down;
  return panelsOf(table, BODY.width / size, padding(size)).flatMap((panel) => {
    const wrapCells = (cells: Span[][]): Span[][][] =>
      cells.map((spans, at) => wrap(spans, (panel.widths[at] ?? 0) - padding(size) + 0.01));
    const tallest = (cells: Span[][][]): number => Math.max(1, ...cells.map((lines) => lines.length));
    const headerHeight = heightOf(tallest(wrapCells(panel.columns.map(({ label }) => inBold(label)))));
    const mostLines = Math.max(1, Math.floor((BODY.height - 60 - headerHeight) / lineHeight(size)));
    return (panel.rows.length ? panel.rows : [panel.columns.map(() => [])]).map(wrapCells).flatMap((cells) =>
      // A row taller than a slide carries on in further rows.
      Array.from({ length: Math.ceil(tallest(cells) / mostLines) }, (_, at): Piece => {
        const part = cells.map((lines) => lines.slice(at * mostLines, (at + 1) * mostLines));
        return {
          type: "row",
          panel,
          cells: part.map(joined),
          size,
          headerHeight,
          height: heightOf(tallest(part)),
          gap: 16,
        };
      }),
    );
  });
}

/** `size` is that of body text. A `compact` chart gives up height to share its slide. */
export function piecesOf(flat: FlatBlock, size: number, compact: boolean): Piece[] {
  const { block, quoted, depth } = flat;
  const caption = (title: Span[]): Piece[] => (title.length ? textPieces(title, "caption", 15) : []);
  switch (block.type) {
    case "heading":
      return textPieces(block.spans, "subheading", size + 1);
    case "paragraph":
      return textPieces(block.spans, quoted && !depth ? "quote" : "body", size, flat);
    case "code":
      return textPieces([{ text: block.text.replaceAll("\t", "    ") }], "code", 13);
    case "rule":
      return [];
    case "table": {
      const rows = rowPieces(block, size >= 18 ? 14 : 12);
      // Neither the first rows nor the last are left on a slide by themselves.
      for (const row of [...rows.slice(0, Math.min(2, rows.length - 1)), ...rows.slice(-3, -1)])
        row.keepWithNext = true;
      return [
        ...caption(block.title),
        ...rows,
        ...(block.remark ? textPieces([{ text: block.remark }], "remark", 12) : []),
      ];
    }
    case "chart":
      return chartParts(block, 15).flatMap((chart): Piece[] => {
        const bars = chart.horizontal ? chart.categories.length * barsPerCategory(chart) : 0;
        const least = LEAST_CHART_HEIGHT[compact ? "compact" : "usual"];
        const height = Math.min(BODY.height - 50, Math.max(least, bars * 19 + 55));
        return [...caption(block.title), { type: "chart", chart, height, gap: 6 }];
      });
  }
}
