import { createMarkdown } from "../../../../../shared/util/markdown.ts";
import type { Note } from "./model.ts";

const parser = createMarkdown().disable("inline");

/** A template literal carries the indentation of the code around it, which Markdown would take for a code block. */
function dedented(markdown: string, note: Note): string {
  const indent =
    /^(?: *\n)+([ \t]+)\S/.exec(markdown)?.[1] ??
    // When the text starts beside the opening backtick, only the later lines are indented.
    (/\n\S|^[`~]{3}/.test(markdown) ? undefined : /^([ \t]+)#{1,6} /m.exec(markdown)?.[1]);
  if (!indent) return markdown;
  const lines = markdown.split("\n");
  const isShared = lines.every((line) => line.startsWith(indent) || !line.trim());
  if (!isShared && /\t| {4}/.test(indent)) note("The report's indented lines were read as text, and not as code.");
  return lines.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)).join("\n");
}

/** Frees text that only looks like code: a whole document in a fence, or a Markdown table in a `table` block. */
export function unwrapped(given: string, note: Note): string {
  const markdown = dedented(given.replace(/\r\n?/g, "\n"), note);
  const tokens = parser.parse(markdown, {});
  const [first] = tokens;
  if (tokens.length === 1 && /^(?:markdown|md)$/.test(first?.info.trim() ?? "")) {
    note("The report's text was all in one Markdown code block, and is shown as a document.");
    return unwrapped(first?.content ?? "", note);
  }

  const lines = markdown.split("\n");
  for (const { info, content, map, markup } of tokens) {
    if (!map || info.trim() !== "table" || !/^\s*\|/.test(content)) continue;
    for (const at of [map[0], map[1] - 1]) if (lines[at]?.includes(markup)) lines[at] = "";
  }
  return lines.join("\n");
}
