import type { Token } from "markdown-it";
import { createMarkdown } from "../util/markdown.ts";

const CODE_SPAN = /(?<!`)(`+)(?!`).+?(?<!`)\1(?!`)/gs;
/** Backticks around nothing but a URL are one more way to list it. */
const ONLY_URL = /^`https?:\/\/[^\s[]+`$/;

const parser = createMarkdown().disable("reference");

/** A quote ends a URL, and opens nothing. */
function hide(code: string): string {
  return '"'.repeat(code.length);
}

/** The text with its code hidden, and every other character where it was. */
export function withoutCode(markdown: string): string {
  const blocks: Token[] = [];
  parser.block.parse(markdown.replaceAll("\r", " "), parser, {}, blocks);
  const lines = markdown.split("\n");
  for (const { type, map } of blocks) {
    const isCode = type === "fence" || type === "code_block";
    if (!map || !(isCode || type === "inline" || type === "tr_open")) continue;
    const text = lines.slice(...map).join("\n");
    const prose = isCode ? hide(text) : text.replace(CODE_SPAN, (span) => (ONLY_URL.test(span) ? span : hide(span)));
    for (let line = map[0], at = 0; line < Math.min(map[1], lines.length); line++) {
      const end = at + (lines[line]?.length ?? 0);
      lines[line] = prose.slice(at, end);
      at = end + 1;
    }
  }
  return lines.join("\n");
}
