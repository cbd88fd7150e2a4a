import {
  Document,
  ExternalHyperlink,
  Footer,
  Header,
  ImageRun,
  type IRunOptions,
  Packer,
  PageNumber,
  Paragraph,
  type ParagraphChild,
  Tab,
  TableCell,
  TableRow,
  TextRun,
  Table as WordTable,
} from "docx";
import { lineWidth } from "../document/measure.ts";
import type { Report, Span, Table } from "../document/model.ts";
import { chartRun, withLabelsAtEdge } from "./docx-chart.ts";
import { INDENT, listLevels, stylesOf } from "./docx-styles.ts";
import { chartParts, type Panel, panelsOf } from "./fit.ts";
import { allBlocks, type FlatBlock, flatten } from "./flatten.ts";
import { editParts } from "./office-zip.ts";
import { CODE_FONT, fitLogo, MUTED, RULE, type Style } from "./style.ts";

/** A4, in twips. */
const PAGE = { width: 11_906, height: 16_838, margin: 1250 };
const TEXT_WIDTH = PAGE.width - 2 * PAGE.margin;
const TWIPS_PER_PIXEL = 15;
/** One em of table text. */
const TABLE_EM = 180;
const CELL_MARGIN = 100;
const HEADINGS = ["Heading1", "Heading2", "Heading3", "Heading4", "Heading5", "Heading6"] as const;

function runsOf(spans: Span[], look: IRunOptions = {}): ParagraphChild[] {
  return spans.flatMap(({ text, bold, italic, strike, code, href, cite }): ParagraphChild[] => {
    const runs = text.split("\n").map(
      (line, at) =>
        new TextRun({
          children: line.split("\t").flatMap((part, place) => (place ? [new Tab(), part] : [part])),
          break: at ? 1 : undefined,
          bold: bold || undefined,
          italics: italic || undefined,
          strike: strike || undefined,
          superScript: cite ? true : undefined,
          font: code ? CODE_FONT : undefined,
          style: href && "Hyperlink",
          ...look,
        }),
    );
    return href ? [new ExternalHyperlink({ link: href, children: runs })] : runs;
  });
}

function panelTable({ columns, rows, widths }: Panel, { accent, tint }: Style): WordTable {
  const twips = widths.map((width) => Math.floor(width * TABLE_EM));
  const none = { style: "none", size: 0 } as const;
  const rule = { style: "single", size: 4, color: RULE } as const;
  const rowOf = (cells: Span[][], index: number): TableRow => {
    const isHeader = index === 0;
    // A short table moves to the next page whole, and a long one never leaves its header behind.
    const keepNext = index < (rows.length <= 12 ? rows.length : 2);
    return new TableRow({
      tableHeader: isHeader || undefined,
      // Word clips a row that is taller than the page and may not split.
      cantSplit: cells.every((spans, at) => lineWidth(spans) < 15 * (widths[at] ?? 0) && spans.length < 30),
      children: cells.map(
        (spans, at) =>
          new TableCell({
            width: { size: twips[at] ?? 0, type: "dxa" },
            ...(isHeader && {
              verticalAlign: "bottom",
              shading: { type: "clear", fill: tint },
              borders: { bottom: { ...rule, size: 10, color: accent } },
            }),
            children: [
              new Paragraph({
                style: "TableText",
                keepNext,
                alignment: columns[at]?.align,
                children: runsOf(spans, isHeader ? { bold: true, color: accent } : {}),
              }),
            ],
          }),
      ),
    });
  };
  return new WordTable({
    layout: "fixed",
    width: { size: TEXT_WIDTH, type: "dxa" },
    columnWidths: twips,
    margins: { top: 60, bottom: 60, left: CELL_MARGIN, right: CELL_MARGIN },
    borders: { top: none, left: none, right: none, insideVertical: none, bottom: rule, insideHorizontal: rule },
    rows: [columns.map(({ label }) => label), ...rows].map(rowOf),
  });
}

function caption(title: Span[]): Paragraph[] {
  return title.length ? [new Paragraph({ style: "Caption", children: runsOf(title) })] : [];
}

function tableParts(table: Table, style: Style): (Paragraph | WordTable)[] {
  const panels = panelsOf(table, TEXT_WIDTH / TABLE_EM, (2 * CELL_MARGIN) / TABLE_EM);
  const remark = (text = ""): Paragraph => new Paragraph({ style: "Remark", text });
  // Word joins tables that no paragraph separates.
  const tables = panels.flatMap((panel, at) => [...(at ? [remark()] : []), panelTable(panel, style)]);
  return [...caption(table.title), ...tables, remark(table.remark)];
}

export async function render(report: Report, style: Style): Promise<Uint8Array> {
  /** Each numbered list needs a definition of its own, to count from its own start. */
  const numbered = new Map<{ start?: number }, string>();

  function contentOf({ block, depth, quoted, item }: FlatBlock): (Paragraph | WordTable)[] {
    const indent = depth ? { left: INDENT * Math.min(depth, 9) } : undefined;
    switch (block.type) {
      case "heading":
        return [new Paragraph({ heading: HEADINGS[block.level - 1], children: runsOf(block.spans) })];
      case "paragraph": {
        const children = runsOf(block.spans);
        if (!item) return [new Paragraph({ children, indent, style: quoted ? "Quote" : undefined })];
        if (item.number !== undefined && !numbered.has(item.list)) numbered.set(item.list, `list-${numbered.size}`);
        return [
          new Paragraph({
            children,
            numbering: { reference: numbered.get(item.list) ?? "bullets", level: Math.min(depth, 9) - 1 },
          }),
        ];
      }
      case "code":
        return [new Paragraph({ style: "Code", indent, children: runsOf([block]) })];
      case "rule":
        return [new Paragraph({ border: { bottom: { style: "single", size: 4, color: RULE } } })];
      case "table":
        return tableParts(block, style);
      case "chart":
        return chartParts(block, 26).flatMap((part) => [
          ...caption(block.title),
          new Paragraph({
            style: "Figure",
            children: [chartRun(part, style, Math.floor(TEXT_WIDTH / TWIPS_PER_PIXEL))],
          }),
        ]);
    }
  }

  const children = [
    new Paragraph({ heading: "Title", text: report.title }),
    ...(report.subtitle ? [new Paragraph({ style: "Subtitle", text: report.subtitle })] : []),
    ...flatten(allBlocks(report)).flatMap(contentOf),
  ];
  const { logo } = style;
  const image = logo && new ImageRun({ type: logo.type, data: logo.bytes, transformation: fitLogo(logo, 150, 30) });
  const pageNumber = new TextRun({ children: [PageNumber.CURRENT], size: 17, color: MUTED });
  const { margin, ...size } = PAGE;
  const lists = [...numbered].map(([{ start }, reference]) => ({ reference, levels: listLevels(start) }));
  const file = await Packer.toBuffer(
    new Document({
      title: report.title,
      creator: "Errand",
      lastModifiedBy: "Errand",
      styles: stylesOf(style),
      numbering: { config: [{ reference: "bullets", levels: listLevels() }, ...lists] },
      sections: [
        {
          properties: { page: { size, margin: { left: margin, right: margin, top: 1400, bottom: 1300 } } },
          headers: image && {
            default: new Header({ children: [new Paragraph({ alignment: "right", children: [image] })] }),
          },
          footers: {
            default: new Footer({ children: [new Paragraph({ alignment: "right", children: [pageNumber] })] }),
          },
          children,
        },
      ],
    }),
  );
  return editParts(file, [[/^word\/charts\/[^/]+\.xml$/, withLabelsAtEdge]]);
}
