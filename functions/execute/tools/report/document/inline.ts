import type { Token } from "markdown-it";
import { removedMark } from "../../../../../shared/answer/citations.ts";
import type { Source } from "../../../../../shared/task/schema.ts";
import { isWebLink } from "../../../../../shared/util/markdown.ts";
import type { CitedText } from "./datasets.ts";
import { cleanText, type Note, type Span } from "./model.ts";

const SOURCE_ID = /^s[0-9a-f]{6}$/;
const STYLES: Record<string, "bold" | "italic" | "strike"> = { strong: "bold", em: "italic", s: "strike" };

type InlineReader = { spans(inline?: Token): Span[]; citedText: CitedText; cited: Source[] };

/**
 * Reads runs of text, and numbers the sources in the order in which they are first cited. Without `linksLocally`, a link
 * to a neighbouring file has its path written out.
 */
export function createInlineReader(sources: Source[], linksLocally: boolean, note: Note): InlineReader {
  const known = new Map(sources.map((source) => [source.id, source]));
  const numbers = new Map<string, number>();
  const cited: Source[] = [];

  function citation({ id, title, url }: Source): Span {
    const link = url && isWebLink(url) ? URL.parse(url)?.href : undefined;
    const name = cleanText(title).replace(/\s+/g, " ").trim() || link || id;
    const cite = numbers.get(id) ?? cited.push({ id, title: name, url: link });
    numbers.set(id, cite);
    return { text: `[${cite}]`, cite };
  }

  function spans(inline?: Token): Span[] {
    const read: Span[] = [];
    const style: Omit<Span, "text"> = {};
    let path = "";
    for (const token of inline?.children ?? []) {
      const url = String(token.attrGet("href") ?? token.attrGet("src") ?? "");
      const href = url && (linksLocally || isWebLink(url)) ? url : undefined;
      const spelledOut = url && !href ? ` (${url})` : "";
      const styled = STYLES[token.tag];
      const last = read.at(-1);
      if (styled) style[styled] = token.nesting > 0;
      else if (token.tag === "a") {
        if (path) read.push({ text: path });
        [style.href, path] = [href, spelledOut];
      } else if (token.type === "citation") {
        if (last) last.text = last.text.trimEnd();
        read.push(citation((token.meta as { source: Source }).source));
      } else if (token.type === "image")
        read.push({
          ...style,
          text: token.content ? cleanText(token.content) + spelledOut : url,
          href: href ?? style.href,
        });
      // A single line break is kept: "Owner: Ann" above "Due: May" was not meant as one line.
      else if (token.tag === "br") read.push({ text: "\n" });
      else if (token.content) read.push({ ...style, text: cleanText(token.content), code: token.tag === "code" });
    }
    return read.filter(({ text }) => text);
  }

  const citedText: CitedText = (text) =>
    cleanText(text)
      .split(/( ?\[\^s[0-9a-f]{1,6}\])/)
      .flatMap((part, index) => {
        const id = index % 2 ? part.trim().slice(2, -1) : "";
        const source = known.get(id);
        if (source) return [citation(source)];
        if (!SOURCE_ID.test(id)) return part ? [{ text: part }] : [];
        note(removedMark(id));
        return [];
      });

  return { spans, citedText, cited };
}
