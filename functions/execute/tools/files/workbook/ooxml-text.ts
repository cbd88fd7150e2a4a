import { type Visitor, walk } from "../xml-walk.ts";

/** Excel writes characters that XML cannot hold as _x000D_. */
export function unescaped(text: string): string {
  if (!text.includes("_x")) return text;
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
}

/** Gathers plain and rich text, without the phonetic guides that Japanese text carries. `take` starts afresh. */
export function richText(): Required<Visitor> & { take(): string } {
  let gathered = "";
  let inText = false;
  let inPhonetic = false;
  return {
    open(name) {
      if (name === "rPh") inPhonetic = true;
      inText = name === "t" && !inPhonetic;
    },
    text(text) {
      if (inText) gathered += text;
    },
    close(name) {
      if (name === "rPh") inPhonetic = false;
      inText = false;
    },
    take() {
      const text = unescaped(gathered);
      gathered = "";
      return text;
    },
  };
}

export function sharedStrings(xml: Buffer | undefined): string[] {
  const strings: string[] = [];
  const rich = richText();
  walk(xml, {
    ...rich,
    close(name) {
      rich.close(name);
      if (name === "si") strings.push(rich.take());
    },
  });
  return strings;
}
