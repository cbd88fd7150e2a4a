import type { Token } from "markdown-it";
import type { ReportFormat, Source } from "../../../../../shared/task/schema.ts";
import type { JsonObject } from "../../../../../shared/util/json.ts";
import { typeColumn } from "./cells.ts";
import { createDataBlocks } from "./data-blocks.ts";
import { badReport } from "./datasets.ts";
import { createInlineReader } from "./inline.ts";
import { languageOf, writesDecimalComma } from "./language.ts";
import {
  type Block,
  type Cell,
  type Column,
  cleanText,
  type Note,
  plainText,
  type Report,
  type Table,
} from "./model.ts";
import { tokensOf } from "./tokens.ts";
import { cellsKey, placeUnused } from "./unused.ts";
import { wordsOf } from "./words.ts";

type Input = {
  title: string;
  markdown: string;
  data: JsonObject;
  sources: Source[];
  format?: ReportFormat;
  dataNotes?: string[];
};

/** Takes off a heading that stands for the whole document, and numbers the other levels from 1. */
function levelHeadings(blocks: Block[], title: string): string | undefined {
  const headings = blocks.filter((block) => block.type === "heading");
  const [first, ...rest] = headings;
  const text =
    first && first === blocks[0] && !first.spans.some(({ href, cite }) => href || cite) ? plainText(first.spans) : "";
  const isTitle = text.toLowerCase() === title.toLowerCase();
  const isSubtitle =
    !isTitle && text !== "" && first?.level === 1 && rest.length > 0 && rest.every(({ level }) => level > 1);
  if (isTitle || isSubtitle) blocks.shift();
  const kept = isTitle || isSubtitle ? rest : headings;
  const levels = [...new Set(kept.map(({ level }) => level))].sort();
  for (const heading of kept) heading.level = levels.indexOf(heading.level) + 1;
  return isSubtitle ? text : undefined;
}

/** Leaves out a chart's rows when another table or chart has the very same. */
function distinct(tables: Table[]): Table[] {
  const keyOf = (table: Table): string => JSON.stringify(table.columns.map(({ name }) => name)) + cellsKey(table);
  if (!tables.some(({ chartOnly }) => chartOnly)) return tables;
  const holders = new Map<string, Table>();
  for (const table of tables.toSorted((a, b) => Number(!!a.chartOnly) - Number(!!b.chartOnly))) {
    const key = keyOf(table);
    if (!holders.has(key)) holders.set(key, table);
    else if (table.chartOnly) table.sameAs = holders.get(key);
  }
  return tables.filter(({ sameAs }) => !sameAs);
}

/** A spreadsheet holds each number's value, and the other formats its text. */
function noteNumbers({ name, columns, chartOnly }: Table, format: ReportFormat, note: Note): void {
  const named = (flag: "rounded" | "assumesThousands"): string =>
    columns.flatMap((column) => (column[flag] ? [`"${column.name}"`] : [])).join(", ");
  const [rounded, grouped] = [named("rounded"), named("assumesThousands")];
  if (format === "xlsx") {
    if (grouped) note(`The table "${name}" reads a comma as a thousands mark in ${grouped}.`);
  } else if (rounded && format !== "csv" && (!chartOnly || format === "md")) {
    note(`The table "${name}" shows ${rounded} rounded. Ask for xlsx or csv to keep the digits.`);
  }
}

export function parseReport({ title, markdown, data, sources, format = "html", dataNotes = [] }: Input): {
  report: Report;
  notes: string[];
} {
  const notes = new Set<string>();
  const note = (text: string): void => void notes.add(text);
  const tokens = tokensOf(markdown, sources);
  const prose = tokens.filter(({ type }) => type === "inline").map(({ content }) => content);
  const language = languageOf(`${title} ${prose.join(" ")}`);
  const words = wordsOf(language);
  const inline = createInlineReader(sources, format === "html" || format === "md", note);
  const dataBlocks = createDataBlocks(data, inline.citedText, note);
  const tables: Table[] = [];
  let at = 0;
  let section = "";

  function kept<Shown extends Block>(block: Shown): Shown {
    const table = block.type === "chart" ? block.table : block;
    if (table.type !== "table") return block;
    if (!table.rows.length) table.remark = words.noRows;
    tables.push(table);
    return block;
  }

  function readTable(): Table {
    const grid: Cell[][] = [];
    const aligned: (Column["align"] | undefined)[] = [];
    for (let token = tokens[at++]; token && token.type !== "table_close"; token = tokens[at++]) {
      if (token.type === "tr_open") grid.push([]);
      if (token.type === "th_open")
        aligned.push((["center", "right"] as const).find((side) => String(token.attrGet("style")).endsWith(side)));
      if (token.type !== "inline") continue;
      const spans = inline.spans(token);
      grid.at(-1)?.push({ value: plainText(spans), spans });
    }
    const [header = [], ...rows] = grid;
    const columns = header.map(({ value, spans = [] }, index): Column => {
      const name = String(value);
      const cells = rows.map((row) => row[index] as Cell);
      const typed = typeColumn(name, cells, { commaGroups: !writesDecimalComma(language) });
      return { name, label: spans, ...typed, align: aligned[index] ?? typed.align };
    });
    return { type: "table", name: section || `${words.table} ${tables.length + 1}`, title: [], columns, rows };
  }

  function readBlock(token: Token): Block {
    if (token.type === "heading_open" || token.type === "paragraph_open") {
      const spans = inline.spans(tokens[at]);
      at += 2;
      if (token.type === "paragraph_open") return { type: "paragraph", spans };
      section = plainText(spans);
      return { type: "heading", level: Number(token.tag.slice(1)), spans };
    }
    if (token.type.endsWith("list_open")) {
      const items: Block[][] = [];
      while (tokens[at++]?.type === "list_item_open") items.push(readBlocks());
      return { type: "list", items, start: token.tag === "ol" ? Number(token.attrGet("start") ?? 1) : undefined };
    }
    if (token.type === "blockquote_open") return { type: "quote", blocks: readBlocks() };
    if (token.type === "table_open") return kept(readTable());
    if (token.type === "hr") return { type: "rule" };
    const [, kind = "", argument = ""] = /^\s*([\w+#-]*)[\s:]*(.*)/.exec(token.info) ?? [];
    if (!/^(?:chart|table)$/i.test(kind))
      return { type: "code", text: cleanText(token.content).trimEnd(), language: kind };
    const onFence = argument.startsWith("{");
    return kept(
      dataBlocks.read(kind.toLowerCase(), onFence ? "" : argument.trim(), (onFence ? argument : "") + token.content),
    );
  }

  /** Reads up to and including the token that closes the current container. */
  function readBlocks(): Block[] {
    const blocks: Block[] = [];
    for (let token = tokens[at++]; token && token.nesting >= 0; token = tokens[at++]) blocks.push(readBlock(token));
    return blocks;
  }

  const heading = plainText(inline.citedText(title.replace(/\s+/g, " "))) || words.text;
  const blocks = readBlocks();
  const subtitle = levelHeadings(blocks, heading);
  const unused = dataBlocks.unused();
  const anyUsed = unused.length < Object.keys(data).length;
  const { appended, leftOut } = placeUnused({ unused, shown: tables, anyUsed, hasText: blocks.length > 0, format });
  if (appended.length && blocks.some(({ type }) => type === "heading")) {
    blocks.push({ type: "heading", level: 1, spans: [{ text: words.appendix }] });
  }
  blocks.push(...appended.map(kept));
  if (!blocks.length && !markdown.trim()) throw badReport("The report would be empty. Give it markdown or data.");
  for (const table of tables) noteNumbers(table, format, note);
  return {
    report: {
      title: heading,
      subtitle,
      language,
      words,
      blocks,
      tables: distinct(tables),
      leftOut,
      notes: [...new Set(dataNotes)].filter((text) => !markdown.includes(text)).map(cleanText),
      sources: inline.cited,
    },
    notes: [...notes],
  };
}
