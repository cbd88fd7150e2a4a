import { type Attributes, isTrue, type Visitor, walk } from "../office/xml-walk.ts";
import { type Font, markedText, type RichText, type Run } from "./fonts.ts";

/** Excel writes characters that XML cannot hold as _x000D_. */
export function unescaped(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Applies one of the elements that describe a font. */
export function describeFont(font: Font, name: string, { val }: Attributes): void {
  if (name === "strike") font.struck = isTrue(val ?? "1");
  else if (name === "name" || name === "rFont") font.name = val;
  else if (name === "vertAlign" && (val === "superscript" || val === "subscript")) font[val] = true;
}

/** Gathers plain and rich text, without the phonetic guides that Japanese text carries. Taking it starts afresh. */
export function richText(): Required<Visitor> & { take(): string; takeRich(): RichText } {
  let runs: Run[] = [];
  let font: Font | undefined;
  let gathered = "";
  let inText = false;
  let inPhonetic = false;
  function endRun(): void {
    if (gathered) runs.push({ text: unescaped(gathered), font });
    gathered = "";
    font = undefined;
  }
  function takeRich(): RichText {
    if (runs.length > 0) endRun();
    const content = runs.length > 0 ? runs : unescaped(gathered);
    runs = [];
    gathered = "";
    return content;
  }
  return {
    open(name, attributes) {
      if (name === "rPh") inPhonetic = true;
      else if (name === "r") endRun();
      else if (name === "rPr") font = {};
      else if (font) describeFont(font, name, attributes);
      inText = name === "t" && !inPhonetic;
    },
    text(text) {
      if (inText) gathered += text;
    },
    close(name) {
      if (name === "rPh") inPhonetic = false;
      else if (name === "r") endRun();
      inText = false;
    },
    takeRich,
    take: () => markedText(takeRich()),
  };
}

export function sharedStrings(xml: Buffer | undefined): RichText[] {
  const strings: RichText[] = [];
  const rich = richText();
  walk(xml, {
    ...rich,
    close(name) {
      rich.close(name);
      if (name === "si") strings.push(rich.takeRich());
    },
  });
  return strings;
}
