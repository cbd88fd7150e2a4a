import { marked } from "../text/marks.ts";
import { child, children, isOn, property, type XmlNode } from "./xml.ts";

function isBracketed(text: string): boolean {
  let depth = 0;
  const closed = text.split("").findIndex((letter) => {
    depth += Number(letter === "(") - Number(letter === ")");
    return depth === 0;
  });
  return text.startsWith("(") && closed === text.length - 1;
}

/** In brackets, unless it is one number or one letter. */
function term(text: string): string {
  return /^([\d.]*|.[\p{M}\p{No}]*)$/u.test(text) || isBracketed(text) ? text : `(${text})`;
}

function scripts(below: string, above: string): string {
  return marked(below, "subscript") + marked(above, "superscript");
}

/** A name such as log needs no brackets to carry a script. */
const base = (text: string): string => (/^[\p{L}\p{M}]+$|^[[{|⟨].*[\]}|⟩]$/u.test(text) ? text : term(text));
const root = (text: string, degree: string): string => `${marked(degree, "superscript")}√${term(text)}`;
const fraction = (top: string, bottom: string, hasBar: boolean): string =>
  `${term(top)}${hasBar ? "/" : "¦"}${term(bottom)}`;
const matrix = (rows: string[][]): string => `[${rows.map((row) => row.join(", ")).join("; ")}]`;

/** The name of what a node shows, past any wrappers. */
function shownName(node: XmlNode): string {
  const [only, ...others] = node.children.filter(({ name }) => !name.endsWith("Pr"));
  return only && !others.length && /^(mrow|mstyle|mpadded|box|borderBox|e|ins)$/.test(node.name)
    ? shownName(only)
    : node.name;
}

/** Keeps a fraction or a root apart from a factor beside it: 2 and 1/2 must not become 21/2. */
function sequence(nodes: XmlNode[], write: (node: XmlNode) => string): string {
  const items = nodes.map((node) => ({ name: shownName(node), text: write(node) })).filter(({ text }) => text);
  return items
    .map(({ name, text }, at) => {
      const before = items[at - 1]?.text.at(-1) ?? " ";
      const after = items[at + 1]?.text[0] ?? " ";
      if (name === "func") return /[\p{L}\p{N})]/u.test(before) ? ` ${text}` : text;
      if (!/^(f|rad|nary|mfrac|msqrt|mroot)$/.test(name)) return text;
      return /[-+−±=≈≠<>≤≥,;×·⋅*→([\s]/.test(before) && /[-+−±=≈≠<>≤≥,;×·⋅*→)\]\s]/.test(after) ? text : `(${text})`;
    })
    .join("");
}

/** An equation from Word or a slide (OMML), on one line. */
export function officeMath(node: XmlNode): string {
  const part = (name: string): string => sequence(child(node, name)?.children ?? [], officeMath).trim();
  const each = (parent: XmlNode): string[] => children(parent, "e").map(officeMath);
  const setting = (name: string): string | undefined => property(node, `${node.name}Pr`, name);
  switch (node.name) {
    case "t":
    case "delText":
      return node.text;
    case "r": {
      const text = node.children.map(officeMath).join("");
      return children(node, "rPr").some((format) => isOn(child(format, "strike"))) ? marked(text, "struck") : text;
    }
    case "del":
      return marked(sequence(node.children, officeMath), "struck");
    case "f":
      return fraction(part("num"), part("den"), setting("type") !== "noBar");
    case "sSub":
    case "sSup":
    case "sSubSup":
      return base(part("e")) + scripts(part("sub"), part("sup"));
    case "sPre":
      return scripts(part("sub"), part("sup")) + base(part("e"));
    case "limLow":
      return base(part("e")) + scripts(part("lim"), "");
    case "limUpp":
      return base(part("e")) + scripts("", part("lim"));
    case "rad":
      return root(part("e"), part("deg"));
    case "nary":
      return `${setting("chr") ?? "∫"}${scripts(part("sub"), part("sup"))} ${term(part("e"))}`;
    case "d":
      return (setting("begChr") ?? "(") + each(node).join(setting("sepChr") ?? "|") + (setting("endChr") ?? ")");
    case "func":
      return part("fName") + (isBracketed(part("e")) ? part("e") : `(${part("e")})`);
    case "acc":
      return term(part("e")) + (setting("chr") ?? "\u0302");
    case "bar":
      return term(part("e")) + (setting("pos") === "top" ? "\u0305" : "\u0332");
    case "m":
      return matrix(children(node, "mr").map(each));
    case "eqArr":
      return each(node).join("; ");
    case "oMathPara":
      return children(node, "oMath").map(officeMath).join("\n");
    default:
      return sequence(node.children, officeMath);
  }
}

/** An equation from a web page (MathML), on one line. */
export function webMath(node: XmlNode): string {
  const { name, attributes } = node;
  if (/^(annotation|mphantom)/.test(name)) return "";
  if (/^(mrow|math|mstyle|semantics|mtd)$/.test(name) && node.children.length) return sequence(node.children, webMath);
  if (name === "mtable") return matrix(node.children.map((row) => row.children.map(webMath)));
  if (name === "msqrt") return root(sequence(node.children, webMath), "");
  const parts = node.children.map(webMath);
  const [first = "", second = "", third = ""] = parts;
  switch (name) {
    case "mfrac":
      return fraction(first, second, Number.parseFloat(attributes.linethickness ?? "1") !== 0);
    case "msup":
    case "mover":
      return base(first) + scripts("", second);
    case "msub":
    case "munder":
    case "msubsup":
    case "munderover":
      return base(first) + scripts(second, third);
    case "mmultiscripts": {
      const split = node.children.findIndex((each) => each.name === "mprescripts");
      const pairs = (list: string[]): string =>
        list.map((text, at) => marked(text, at % 2 ? "superscript" : "subscript")).join("");
      return split < 0
        ? base(first) + pairs(parts.slice(1))
        : pairs(parts.slice(split + 1)) + base(first) + pairs(parts.slice(1, split));
    }
    case "mroot":
      return root(first, second);
    case "mfenced":
      return (attributes.open ?? "(") + parts.join(attributes.separators?.charAt(0) ?? ",") + (attributes.close ?? ")");
    case "mspace":
      return " ";
    case "mtext":
      return node.text;
    default:
      // These are the invisible signs for applying a function, times, comma and plus.
      return parts.length ? parts.join("") : node.text.trim().replace(/[\u2061-\u2064]/g, " ");
  }
}
