import TurndownService from "turndown";
import type { Extracted } from "../file/format.ts";
import { webMath } from "../office/equations.ts";
import type { XmlNode } from "../office/xml.ts";
import { oneLine } from "../text/markdown-table.ts";
import { checkBox, marked } from "../text/marks.ts";
import { Omissions } from "../text/omissions.ts";
import { listLabeller } from "./lists.ts";
import { marksOf, type StyleOf } from "./styles.ts";
import { tableRules } from "./tables.ts";

function linkTarget(href: string, base?: string): string | undefined {
  if (!URL.canParse(href, base)) return href;
  const url = new URL(href, base);
  return /^(https?|ftp|mailto|tel):$/.test(url.protocol) ? url.href : undefined;
}

function xmlOf(element: Element): XmlNode {
  const children = Array.from(element.children).map(xmlOf);
  return {
    name: element.localName.replace(/^.*:/, ""),
    attributes: Object.fromEntries(Array.from(element.attributes).map(({ name, value }) => [name, value])),
    children,
    text: children.length ? "" : (element.textContent ?? ""),
  };
}

function inputText(input: Element): string {
  const type = input.getAttribute("type")?.toLowerCase() ?? "text";
  if (type === "checkbox" || type === "radio") return `${checkBox(input.hasAttribute("checked"))} `;
  const value = /^(hidden|password|submit|reset|button|image)$/.test(type) ? "" : input.getAttribute("value");
  return value ? `[${value}]` : "";
}

function selectText(select: Element): string {
  const options = Array.from(select.querySelectorAll("option"));
  const chosen = options.filter((option) => option.hasAttribute("selected"));
  const shown = select.hasAttribute("multiple") ? chosen : [chosen.at(-1) ?? options[0]];
  const names = (list: (Element | undefined)[]): string =>
    list.map((option) => oneLine(option?.textContent ?? "")).join(", ");
  return chosen.length ? `[${names(shown)}]` : `[choice of: ${names(options)}]`;
}

/** Markdown for a model to read, with links resolved against `base`. */
export function htmlToMarkdown(html: string, styleOf: StyleOf, base?: string): Extracted {
  const omissions = new Omissions();
  const labelOf = listLabeller(styleOf, omissions);
  const withMarks = (content: string, node: Element): string =>
    marksOf(node, styleOf).reduce((text, mark) => marked(text, mark), content);
  const isBlock = (node: Element): boolean => Boolean((node as { isBlock?: boolean }).isBlock);
  const rules: Record<string, TurndownService.Rule> = {
    ...tableRules(withMarks),
    image: {
      filter: "img",
      replacement(_, node) {
        if (node.getAttribute("aria-hidden") === "true") return "";
        if (!node.hasAttribute("alt")) omissions.add("picture");
        return node.getAttribute("alt") ?? "";
      },
    },
    object: {
      filter: ["iframe", "embed", "object", "video", "audio"],
      replacement(content) {
        omissions.add("object");
        return content;
      },
    },
    link: {
      filter: "a",
      replacement(content, node) {
        const href = node.getAttribute("href");
        const target = href && !href.startsWith("#") && linkTarget(href, base);
        return withMarks(target ? marked(oneLine(content), "link", target) : content, node);
      },
    },
    item: {
      filter: "li",
      replacement(content, node) {
        const label = labelOf(node);
        return `${label} ${withMarks(content.trim(), node).replaceAll("\n", `\n${" ".repeat(label.length + 1)}`)}\n`;
      },
    },
    input: { filter: "input", replacement: (_, node) => inputText(node) },
    select: { filter: "select", replacement: (_, node) => selectText(node) },
    reading: {
      filter: "rt",
      replacement: (content, node) => (node.previousElementSibling?.nodeName === "RP" ? content : `(${content})`),
    },
    math: { filter: (node) => /^(\w+:)?math$/.test(node.localName), replacement: (_, node) => webMath(xmlOf(node)) },
    // KaTeX draws each equation again beside its MathML.
    drawnMath: { filter: (node) => node.getAttribute("class") === "katex-html", replacement: () => "" },
    unseen: {
      filter: (node) => /^(script|style|title|template|datalist)$/.test(node.localName),
      replacement: () => "",
    },
  };

  const turndown = new TurndownService({ headingStyle: "atx", codeBlockStyle: "fenced" });
  // Backslashes before "_" and "1." would spoil quotations and searches.
  turndown.escape = (text) => text;
  // Rules that are added later come first, so those above win over this one and apply marks themselves.
  turndown.addRule("marks", {
    filter: (node) => marksOf(node, styleOf).length > 0,
    replacement: (content, node) => (isBlock(node) ? `\n\n${withMarks(content, node)}\n\n` : withMarks(content, node)),
  });
  for (const [name, rule] of Object.entries(rules)) turndown.addRule(name, rule);
  return { text: turndown.turndown(html).replace(/\n{3,}/g, "\n\n"), notes: omissions.notes() };
}
