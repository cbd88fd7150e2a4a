import { inFont, joinSpans, meaningfulBullet, type Span } from "../text/marks.ts";
import { numeral } from "../text/numerals.ts";
import { officeMath } from "./equations.ts";
import type { Part } from "./package.ts";
import { child, children, type XmlNode } from "./xml.ts";

function spansOf(node: XmlNode, part: Part, defaults: XmlNode["attributes"]): Span[] {
  if (node.name === "br") return [{ text: "\n", marks: {} }];
  if (node.name.startsWith("oMath")) return [{ text: officeMath(node), marks: {} }];
  if (node.attributes.type === "slidenum") return [];
  const stored = child(node, "t")?.text;
  if (stored === undefined) return node.children.flatMap((each) => spansOf(each, part, defaults));
  const format = child(node, "rPr");
  const { strike = "noStrike", baseline = "0" } = { ...defaults, ...format?.attributes };
  const font = (name: string): string | undefined => child(format, name)?.attributes.typeface;
  const text = stored.replace(/[\uf020-\uf0ff]/g, (letter) => inFont(letter, font("sym")));
  const marks = {
    struck: strike !== "noStrike",
    superscript: Number.parseFloat(baseline) > 0,
    subscript: Number.parseFloat(baseline) < 0,
    link: part.address(child(format, "hlinkClick")?.attributes.id),
  };
  return [{ text: inFont(text, font("latin")), marks }];
}

/** A scheme such as alphaLcParenR is a format, then its punctuation. */
function autoNumber(count: number, scheme: string, part: Part): string {
  const [, format = scheme, punctuation = ""] = /^(.+?)(ParenBoth|ParenR|Period|Plain|Minus)$/.exec(scheme) ?? [];
  const text = numeral(count, format, part.omissions);
  return { ParenBoth: `(${text})`, ParenR: `${text})`, Period: `${text}.`, Minus: `${text}-` }[punctuation] ?? text;
}

/** The paragraphs of a shape or a cell. `inherited` has the list styles behind its own, nearest first. */
export function drawingParagraphs(
  body: XmlNode | undefined,
  part: Part,
  inherited: (XmlNode | undefined)[] = [],
): string[] {
  const styles = [child(body, "lstStyle"), ...inherited];
  const lists: ({ kind: string; count: number } | undefined)[] = [];
  return children(body, "p").flatMap((paragraph) => {
    const own = child(paragraph, "pPr");
    const level = Math.min(Math.max(Number.parseInt(own?.attributes.lvl ?? "", 10) || 0, 0), 8);
    const formats = [own, ...styles.map((style) => child(style, `lvl${level + 1}pPr`))].flatMap(
      (each) => each?.children ?? [],
    );
    const text = joinSpans(spansOf(paragraph, part, formats.find(({ name }) => name === "defRPr")?.attributes ?? {}));
    if (!text.trim()) return [];

    const bullet = formats.find(({ name }) => /^bu(None|AutoNum|Char|Blip)$/.test(name));
    const { type = "", startAt = "1", char = "" } = bullet?.attributes ?? {};
    const previous = lists[level];
    lists.length = level;
    let label = meaningfulBullet(inFont(char, formats.find(({ name }) => name === "buFont")?.attributes.typeface));
    if (bullet?.name === "buAutoNum") {
      const kind = `${type} ${startAt}`;
      const count = previous?.kind === kind ? previous.count + 1 : Number(startAt);
      lists[level] = { kind, count };
      label = autoNumber(count, type, part);
    }
    return "  ".repeat(level) + (label ? `${label} ${text}` : text);
  });
}
