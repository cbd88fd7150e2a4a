import { attributeText, elements, type Parts, xmlPart } from "./office.ts";

/** A number format split into "0" for each digit, and the text around the digits. */
type Mask = (string | { text: string })[];

const STYLES = "xl/styles.xml";
const NUMBER_CELL = /<((?:\w+:)?c) ([^<>]*)>((?:<(?:\w+:)?f\b[^<>]*(?:\/>|>[^<]*<\/[^<>]*>))?<(?:\w+:)?v>)([^<]+)/g;

/** For a format that pads whole numbers with zeros, such as 00000, 000\-00\-0000 or "A"0000. */
function maskOf(code: string): Mask | undefined {
  const mask: Mask = [];
  for (const [token, quoted, escaped] of code.matchAll(/"([^"]*)"|\\(.)|[_*].|\[(?:\$-|[a-z])[^\]]*\]|./gi)) {
    if (token === ";") break;
    const text = quoted ?? escaped ?? /^[-+()/ ]$/.exec(token)?.[0];
    if (text !== undefined) mask.push({ text });
    else if (token === "0") mask.push(token);
    // Longer tokens are spacing, colours and locales. Others mean decimals, dates, percentages or conditions.
    else if (token.length === 1) return undefined;
  }
  return mask.filter((part) => part === "0").length > 1 ? mask : undefined;
}

function shown(value: number, mask: Mask): string {
  const digits = [...String(value)];
  const first = mask.indexOf("0");
  return mask.reduceRight<string>((text, part, at) => {
    if (typeof part !== "string") return part.text + text;
    return (digits.splice(at === first ? 0 : -1).join("") || "0") + text;
  }, "");
}

/** Gives a function that rewrites a sheet's zero-padded numbers, which are codes, as the text that they show. */
export function codeWriter(parts: Parts): (sheetXml: string) => string {
  const styles = parts.has(STYLES) ? xmlPart(parts, STYLES) : undefined;
  const named = (name: string): Element[] => (styles ? elements(styles, name) : []);
  const formats = new Map(
    named("numFmt")
      // Conditional formats bring number formats of their own.
      .filter(({ parentElement }) => parentElement?.tagName.endsWith("numFmts"))
      .map((format) => [format.getAttribute("numFmtId"), maskOf(attributeText(format, "formatCode"))]),
  );
  const masks = named("cellXfs")
    .flatMap((list) => elements(list, "xf"))
    .map((style) => formats.get(style.getAttribute("numFmtId")));
  if (!masks.some(Boolean)) return (xml) => xml;

  return (xml) =>
    xml.replace(NUMBER_CELL, (cell, tag: string, attributes: string, opening: string, stored: string) => {
      const mask = masks[Number(/\bs="(\d+)"/.exec(attributes)?.[1] ?? 0)];
      const value = Number(stored);
      if (!mask || /\bt="[^n]/.test(attributes) || !Number.isSafeInteger(value) || value < 0) return cell;
      const text = shown(value, mask);
      if (text === String(value)) return cell;
      const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
      return `<${tag} t="str" ${attributes.replace(/\bt="n"/, "")}>${opening}${escaped}`;
    });
}
