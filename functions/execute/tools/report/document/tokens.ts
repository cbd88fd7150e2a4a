import type { Token } from "markdown-it";
import type { Source } from "../../../../../shared/task/schema.ts";
import { createMarkdown } from "../../../../../shared/util/markdown.ts";
import { badReport } from "./datasets.ts";

type Environment = { sources: Source[]; references?: Record<string, { href: string; title: string }> };

const parser = createMarkdown();
const showingDefinitions = createMarkdown().disable("reference");
/** markdown-it drops whatever is nested deeper than this. */
const DEEPEST = (parser.options.maxNesting ?? 100) - 2;

/** `[1]: https://…` shows nowhere if nothing links to it, though it may be the text's list of references. */
function hasUnusedDefinition(tokens: Token[], { references = {} }: Environment): boolean {
  const inline = tokens.flatMap(({ children }) => children ?? []);
  const linked = new Set(inline.map((token) => token.attrGet("href") ?? token.attrGet("src")));
  return Object.values(references).some(({ href }) => !linked.has(href));
}

/** markdown-it drops the cells that a row has beyond its header's, so they join its last cell. */
function restoreCells(tokens: Token[], lines: string[], environment: Environment): void {
  let line = "";
  let cells: Token[] = [];
  for (const token of tokens) {
    if (token.type === "tr_open") [line, cells] = [lines[token.map?.[0] ?? -1] ?? "", []];
    if (token.type === "inline") cells.push(token);
    const last = cells.at(-1);
    if (token.type !== "tr_close" || !last) continue;
    const written = line
      .trimEnd()
      .replace(/^[\s>]*(?:(?:[-*+]|\d+[.)]) +(?=\|))?\|?|(?<!\\)\|$/g, "")
      .split(/(?<!\\)\|/);
    if (written.length <= cells.length) continue;
    const text = written
      .slice(cells.length - 1)
      .join("|")
      .trim();
    last.children = parser.parseInline(text, environment)[0]?.children ?? [];
  }
}

/** The text as tokens, with nothing in it lost. */
export function tokensOf(markdown: string, sources: Source[]): Token[] {
  const environment: Environment = { sources };
  let tokens = parser.parse(markdown, environment);
  if (tokens.some(({ level }) => level >= DEEPEST)) throw badReport("The Markdown nests lists or quotes too deeply.");
  if (hasUnusedDefinition(tokens, environment)) tokens = showingDefinitions.parse(markdown, environment);
  restoreCells(tokens, markdown.split("\n"), environment);
  return tokens;
}
