import type { Attributes, Visitor } from "../office/xml-walk.ts";
import { GENERAL, type NumberFormat, parseFormat } from "../text/number-formats.ts";
import type { Font } from "./fonts.ts";

export type Styles = Required<Visitor> & {
  formatOf(cellStyle: string | undefined): NumberFormat;
  /** Only what the style itself says, since the rest is inherited. */
  fontOf(style: string | undefined): Font | undefined;
  isHidden(tableStyle: string | undefined): boolean;
};

/** For these, only the kind of format matters. */
const CODES = new Map([
  ["currency-style", "0.00"],
  ["percentage-style", "0%"],
  ["date-style", "yyyy-mm-dd"],
  ["time-style", "[h]:mm"],
]);
const MAX_DIGITS = 100;
const MAX_PARENTS = 20;

function describedFont(attributes: Attributes): Font {
  const { "font-name": name, "text-position": position } = attributes;
  const line = attributes["text-line-through-style"] ?? attributes["text-line-through-type"];
  const rise = Number.parseFloat(position?.replace("super", "1").replace("sub", "-1") ?? "");
  return {
    ...(name && { name: name.replace(/(?<=[a-z])\d+$/, "") }),
    ...(line && { struck: line !== "none" }),
    ...(position && { superscript: rise > 0, subscript: rise < 0 }),
  };
}

/** Gathers the styles of an OpenDocument file, with each number style as the code that Excel would have for it. */
export function odsStyles(): Styles {
  const styles = new Map<string | undefined, Attributes>();
  const formats = new Map<string | undefined, NumberFormat>();
  const fonts = new Map<string | undefined, Font>();
  const hidden = new Set<string | undefined>();
  let current: string | undefined;
  let code = "";
  let digits: string[] = [];
  let literal: { text: string; position: number } | undefined;
  return {
    open(name, attributes) {
      if (name === "style" || name === "number-style") {
        current = attributes.name;
        code = "";
        if (name === "style") styles.set(current, attributes);
      } else if (CODES.has(name)) {
        current = attributes.name;
        formats.set(current, parseFormat(CODES.get(name) ?? ""));
      } else if (name === "default-style") current = "";
      else if (name === "text-properties" && styles.has(current)) fonts.set(current, describedFont(attributes));
      else if (name === "table-properties" && attributes.display === "false") hidden.add(current);
      else if (name === "text" || name === "embedded-text")
        literal = { text: "", position: Number(attributes.position) };
      else if (name === "number") {
        const fewest = Number.parseInt(attributes["min-integer-digits"] ?? "", 10) || 1;
        digits = Array(Math.min(fewest, MAX_DIGITS)).fill("0");
        if (Number(attributes["decimal-places"]) > 0 || attributes.grouping === "true") digits = ["0.0"];
      }
    },
    text(text) {
      if (literal) literal.text += text.replaceAll('"', "");
    },
    close(name) {
      if (name === "number") code += digits.join("");
      else if (name === "number-style") formats.set(current, parseFormat(code));
      else if (name === "text" && literal) code += `"${literal.text}"`;
      else if (name === "embedded-text" && literal) {
        const at = Math.max(0, digits.length - literal.position);
        digits[at] = `"${literal.text}"${digits[at] ?? ""}`;
      }
      literal = undefined;
    },
    formatOf(cellStyle) {
      let style = styles.get(cellStyle);
      for (let step = 0; style && !style["data-style-name"] && step < MAX_PARENTS; step++) {
        style = styles.get(style["parent-style-name"]);
      }
      return formats.get(style?.["data-style-name"]) ?? GENERAL;
    },
    fontOf: (style) => fonts.get(style),
    isHidden: (tableStyle) => hidden.has(tableStyle),
  };
}
