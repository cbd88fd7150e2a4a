import { isUtf8 } from "node:buffer";
import { parseHTML } from "linkedom";
import { decodeText } from "../file/decode.ts";
import type { Extracted, OpenedFile } from "../file/format.ts";
import type { Mark } from "../text/marks.ts";
import { Omissions } from "../text/omissions.ts";
import { listLabeller, SETTLED_LABEL } from "./lists.ts";
import { htmlToMarkdown } from "./markdown.ts";
import { marksOf, type StyleOf, styleReader } from "./styles.ts";

/** Below this, what was taken for the article is more likely a scrap of an index page or a form. */
const SHORTEST_ARTICLE = 500;
const TAGS: Partial<Record<Mark, string>> = { superscript: "sup", subscript: "sub", struck: "del" };

function metaCharset(bytes: Buffer): string | undefined {
  // A page that was saved again as UTF-8 keeps its old declaration.
  if (isUtf8(bytes)) return undefined;
  return /<meta[^>]+charset\s*=\s*["']?([\w-]+)/i.exec(bytes.toString("latin1", 0, 4096))?.[1];
}

/** defuddle strips styles and most attributes, so what they mean is first put in a form that it keeps. */
function settleMeaning(document: Document, styleOf: StyleOf): void {
  const labelOf = listLabeller(styleOf, new Omissions());
  for (const item of document.querySelectorAll("li")) item.setAttribute(SETTLED_LABEL, labelOf(item));
  for (const element of document.querySelectorAll("span, p, div, li, td, a, b, i, em, strong, small")) {
    for (const tag of marksOf(element, styleOf).flatMap((mark) => TAGS[mark] ?? [])) {
      const wrapper = document.createElement(tag);
      wrapper.append(...element.childNodes);
      element.append(wrapper);
    }
  }
}

/** A file is read whole; a web page is cut down to its article. */
export async function readHtml({ bytes, name }: OpenedFile, charset?: string, url?: string): Promise<Extracted> {
  const { text: html, notes } = decodeText(bytes, name, charset ?? metaCharset(bytes));
  const { document } = parseHTML(html);
  const title = document.querySelector("title")?.textContent?.trim() || undefined;
  const baseHref = document.querySelector("base")?.getAttribute("href");
  const base = baseHref && URL.canParse(baseHref, url) ? new URL(baseHref, url).href : url;
  const styleOf = styleReader([...document.querySelectorAll("style")].map((sheet) => sheet.textContent ?? ""));
  if (url && document.querySelector("html > body")) {
    settleMeaning(document, styleOf);
    const { Defuddle } = await import("defuddle/node");
    // With useAsync, defuddle would call other sites' APIs.
    const article = await Defuddle(document, base ?? url, { useAsync: false });
    const { text } = htmlToMarkdown(article.content, styleReader([]), base);
    if (text.length >= SHORTEST_ARTICLE) return { text, title, notes };
  }
  const whole = htmlToMarkdown(html, styleOf, base);
  // Nearly every web page has pictures and frames, and a note on each would bury those that matter.
  return { text: whole.text, title, notes: url ? notes : [...notes, ...whole.notes] };
}
