import type { Block, Cell, Report, Span, Table } from "../document/model.ts";

type Leaf = Exclude<Block, { type: "list" | "quote" }>;

/** A block with its place among lists and quotes, for formats that cannot nest. */
export type FlatBlock = {
  block: Leaf;
  depth: number;
  quoted: boolean;
  /** On an item's first paragraph. `list` is the same object for all the items of one list. */
  item?: { number?: number; list: { start?: number } };
};

/** The text, then its notes and sources. */
export function allBlocks(report: Report): Block[] {
  return [...report.blocks, ...noteBlocks(report), ...sourceBlocks(report)];
}

export function flatten(blocks: Block[], depth = 0, quoted = false): FlatBlock[] {
  return blocks.flatMap((block): FlatBlock[] => {
    if (block.type === "quote") return flatten(block.blocks, depth, true);
    if (block.type !== "list") return [{ block, depth, quoted }];
    return block.items.flatMap((content, index) => {
      const opened: Block[] =
        content[0]?.type === "paragraph" ? content : [{ type: "paragraph", spans: [] }, ...content];
      const item = { number: block.start === undefined ? undefined : block.start + index, list: block };
      return flatten(opened, depth + 1, quoted).map((flat, at) => (at ? flat : { ...flat, item }));
    });
  });
}

/** Text for a place that holds no links, so their addresses are written out. */
export function spelledOut(spans: Span[]): string {
  return spans
    .map(({ text, href }, at) =>
      href && href !== spans[at + 1]?.href && !href.endsWith(text) ? `${text} (${href})` : text,
    )
    .join("");
}

export function markerOf({ item }: FlatBlock): string {
  return item ? (item.number === undefined ? "• " : `${item.number}. `) : "";
}

/** A table's cells for a spreadsheet. Citations move to a column of their own, so that numbers stay numbers. */
export function sheetOf({ columns, rows }: Table, { sources, words }: Report): { header: string[]; rows: Cell[][] } {
  const header = columns.map(({ name }) => name);
  const linked = (cell: Cell): Cell =>
    typeof cell.value === "string" && cell.spans?.some(({ href }) => href)
      ? { value: spelledOut(cell.spans.filter(({ cite }) => !cite)) }
      : cell;
  const citedIn = (row: Cell[]): string => {
    const numbers = new Set(row.flatMap(({ spans = [] }) => spans.flatMap(({ cite }) => cite ?? [])));
    return [...numbers].map((cite) => `[${cite}] ${sources[cite - 1]?.url ?? sources[cite - 1]?.title}`).join("\n");
  };
  if (!rows.some((row) => row.some(({ spans }) => spans?.some(({ cite }) => cite))))
    return { header, rows: rows.map((row) => row.map(linked)) };
  return { header: [...header, words.sources], rows: rows.map((row) => [...row.map(linked), { value: citedIn(row) }]) };
}

/** The notes as a heading and a list. */
export function noteBlocks({ notes, words }: Report): Block[] {
  if (!notes.length) return [];
  return [
    { type: "heading", level: 1, spans: [{ text: words.notes }] },
    { type: "list", items: notes.map((text) => [{ type: "paragraph", spans: [{ text }] }]) },
  ];
}

/** The sources as a heading and a numbered list. */
export function sourceBlocks({ sources, words }: Report): Block[] {
  if (!sources.length) return [];
  const items = sources.map(({ title, url }): Block[] => {
    const link = url ? [{ text: url, href: url }] : [];
    return [{ type: "paragraph", spans: title === url ? link : [{ text: url ? `${title} — ` : title }, ...link] }];
  });
  return [
    { type: "heading", level: 1, spans: [{ text: words.sources }] },
    { type: "list", start: 1, items },
  ];
}
