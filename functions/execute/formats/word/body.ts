import { officeMath } from "../office/equations.ts";
import { graphicText, pictureText } from "../office/graphics.ts";
import type { Part } from "../office/package.ts";
import { child, descendants, isOn, property, textOf, type XmlNode } from "../office/xml.ts";
import { type Cell, gridOf, innerTable, markdownTable } from "../text/markdown-table.ts";
import { inFont, joinSpans, type Marks, type Span } from "../text/marks.ts";
import { type Field, fieldValue, linkOf, withAnchor } from "./fields.ts";
import type { ListItem } from "./numbering.ts";
import { headingLevel, nearest, type Styles } from "./styles.ts";

/** What the body, the headers and the notes of one document share. */
export type WordContext = {
  styles: Styles;
  listItem(holders: XmlNode[]): ListItem | undefined;
  /** The label for a reference to a footnote, an endnote or a comment. */
  refer(reference: XmlNode): string;
};

/** A paragraph being read. `floating` has its text boxes and charts, which follow it. */
type Line = { spans: Span[]; floating: string[]; holders: XmlNode[] };

const CHARACTERS = new Map(Object.entries({ tab: "\t", ptab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" }));

/** In half-points. Smaller shifts only tidy a line. */
const LEAST_SHIFT = 4;

/** Some programs write a superscript as a run that is raised above the rest of its paragraph. */
function shiftOf(run: XmlNode, paragraph: XmlNode | undefined): string | undefined {
  const own = property(run, "rPr", "position");
  if (!own) return undefined;
  const shift = Number(own) - Number(property(paragraph, "pPr", "rPr", "position") ?? 0);
  if (shift >= LEAST_SHIFT) return "superscript";
  return shift <= -LEAST_SHIFT ? "subscript" : undefined;
}

/** Reads running text: the body, a header, or a note. */
export class BodyReader {
  readonly #part: Part;
  readonly #context: WordContext;
  /** The fields that are open, which may span paragraphs. */
  readonly #fields: Field[] = [];
  #cellDepth = 0;

  constructor(part: Part, context: WordContext) {
    this.#part = part;
    this.#context = context;
  }

  blocks(parent: XmlNode, marks: Marks = {}): string[] {
    return parent.children.flatMap((node) => {
      if (node.name === "p") return this.#paragraph(node, marks);
      if (node.name === "tbl") return this.#table(node, marks);
      if (node.name.startsWith("oMath")) return officeMath(node);
      if (node.name === "altChunk") this.#part.omissions.add("object");
      return node.name.endsWith("Pr") ? [] : this.blocks(node, this.#within(node, marks));
    });
  }

  /** The marks that an element gives to all that it holds. */
  #within(node: XmlNode, marks: Marks): Marks {
    const { name, attributes } = node;
    if (name === "hyperlink")
      return { ...marks, link: withAnchor(this.#part.address(attributes.id), attributes.anchor) };
    if (name === "fldSimple") return { ...marks, link: linkOf(attributes.instr ?? "") ?? marks.link };
    if (name === "sdt") return { ...marks, placeholder: isOn(child(node, "sdtPr", "showingPlcHdr")) };
    if (!/^(ins|del|moveFrom|moveTo)$/.test(name)) return marks;
    this.#part.omissions.remark("Tracked changes are shown as ~~deleted~~ and <ins>inserted</ins>.");
    return name === "ins" || name === "moveTo" ? { ...marks, inserted: true } : { ...marks, struck: true };
  }

  #paragraph(node: XmlNode, marks: Marks): string[] {
    const holders = this.#context.styles.behind(node);
    const line: Line = { spans: [], floating: [], holders };
    // A paragraph whose end is deleted or hidden runs into the next, and takes no number.
    const ending = child(node, "pPr", "rPr");
    const runsOn =
      child(ending, "del") ||
      child(ending, "moveFrom") ||
      (isOn(child(ending, "vanish")) && !child(ending, "specVanish"));
    const isBreak = child(node, "pPr", "sectPr") && !child(node, "r");
    const item = runsOn || isBreak ? undefined : this.#context.listItem(holders);
    this.#inline(node, marks, line);
    // A code that is never closed must not swallow the rest of the document.
    while (this.#fields.at(-1)?.hasResult === false) this.#fields.pop();
    const text = joinSpans(line.spans).trim();
    if (!text && (!item?.label || item.label === "-")) return line.floating;
    const level = this.#cellDepth ? 0 : headingLevel(holders);
    const opening = level ? `${"#".repeat(level)} ` : "  ".repeat(item?.level ?? 0);
    return [opening + [item?.label, text].filter(Boolean).join(" "), ...line.floating];
  }

  #inline(parent: XmlNode, marks: Marks, line: Line): void {
    for (const node of parent.children) {
      if (node.name === "r") this.#run(node, marks, line);
      else if (node.name.startsWith("oMath")) line.spans.push({ text: officeMath(node), marks });
      else if (node.name === "subDoc") this.#part.omissions.add("object");
      else if (!node.name.endsWith("Pr")) this.#inline(node, this.#within(node, marks), line);
    }
  }

  #run(run: XmlNode, outer: Marks, line: Line): void {
    const own = child(run, "rPr");
    const holders = [run, ...this.#context.styles.chain(property(own, "rStyle")), ...line.holders.slice(1)];
    const format = (name: string): XmlNode | undefined => nearest(holders, "rPr", name);
    const position = property(format("vertAlign")) ?? shiftOf(run, line.holders[0]);
    const plain = {
      ...outer,
      hidden: isOn(format("vanish")),
      struck: outer.struck || isOn(format("strike")) || isOn(format("dstrike")),
    };
    const styled = {
      ...plain,
      bold: isOn(child(own, "b")),
      italic: isOn(child(own, "i")),
      superscript: position === "superscript",
      subscript: position === "subscript",
    };
    const font = format("rFonts")?.attributes.ascii;
    for (const node of run.children) {
      if (node === own) continue;
      const text = this.#content(node, font, plain, line);
      if (!text) continue;
      const field = this.#fields.at(-1);
      if (field && !field.hasResult) field.code += text;
      if (this.#fields.some(({ hasResult }) => !hasResult)) continue;
      const marks = /^(t|delText|sym|noBreakHyphen)$/.test(node.name) ? styled : plain;
      line.spans.push({ text, marks: field?.link ? { ...marks, link: field.link } : marks });
    }
  }

  #content(node: XmlNode, font: string | undefined, marks: Marks, line: Line): string {
    const { name, attributes } = node;
    switch (name) {
      case "t":
      case "delText":
        return inFont(node.text, font);
      case "instrText":
      case "delInstrText":
        return this.#fields.length ? node.text : "";
      case "sym":
        return inFont(String.fromCharCode(Number.parseInt(attributes.char ?? "", 16) || 0xfffd), attributes.font);
      case "symEx":
        return String.fromCodePoint(Number.parseInt(attributes.char ?? "", 16) || 0xfffd);
      case "fldChar":
        return this.#fieldMark(node);
      case "footnoteReference":
      case "endnoteReference":
      case "commentReference":
        return this.#context.refer(node);
      case "ruby":
        return `${textOf(child(node, "rubyBase"), "t")}(${textOf(child(node, "rt"), "t")})`;
      case "drawing":
      case "pict":
      case "object":
      case "contentPart":
        return this.#drawing(node, undefined, marks, line);
      default:
        return CHARACTERS.get(name) ?? node.children.map((each) => this.#content(each, font, marks, line)).join("");
    }
  }

  #fieldMark(node: XmlNode): string {
    const kind = node.attributes.fldCharType;
    if (kind === "begin") this.#fields.push({ code: "", form: child(node, "ffData"), hasResult: false });
    if (this.#fields.length > 100) throw new Error("its fields are never closed");
    const field = this.#fields.at(-1);
    if (!field || kind === "begin") return "";
    if (kind === "end") {
      this.#fields.pop();
      return fieldValue(field, this.#part.omissions);
    }
    // A drop-down's choice is in its form data, with nothing after the separator.
    field.hasResult = !child(field.form, "ddList");
    field.link = linkOf(field.code) ?? this.#fields.at(-2)?.link;
    return "";
  }

  /** Gives what belongs in the line, and adds the rest to what follows it. */
  #drawing(node: XmlNode, frame: XmlNode | undefined, marks: Marks, line: Line): string {
    const part = this.#part;
    if (child(node, "OLEObject") || child(node, "control") || node.name === "object" || node.name === "model3d") {
      part.omissions.add("object");
      return "";
    }
    if (node.name === "pic") return pictureText([frame, child(node, "nvPicPr", "cNvPr")], part);
    if (node.name === "contentPart" || child(node, "imagedata")) return pictureText([frame, node], part);
    if (node.name === "textpath") return node.attributes.string ?? "";
    const graphic = node.name === "txbxContent" ? this.blocks(node, marks).join("\n\n") : graphicText(node, part);
    if (graphic) line.floating.push(graphic);
    if (graphic !== undefined) return "";
    // A group's description is not that of each picture in it.
    const described = node.name === "wgp" || node.name === "wpc" ? undefined : (child(node, "docPr") ?? frame);
    return node.children
      .map((each) => this.#drawing(each, described, marks, line))
      .filter(Boolean)
      .join(" ");
  }

  #table(table: XmlNode, marks: Marks): string[] {
    const lines = descendants(table, "tr").map((row) => ({ row, cells: descendants(row, "tc") }));
    // A table one column wide is a frame around text.
    if (lines.every(({ cells }) => cells.length < 2)) return this.blocks(table, marks);
    this.#cellDepth++;
    const above = new Map<number, Cell>();
    const rows = lines.map(({ row, cells }) => {
      let left = Number(property(row, "trPr", "gridBefore") ?? 0);
      const placed: Cell[] = left ? [{ text: "", columns: left }] : [];
      const isHeading = isOn(child(row, "trPr", "tblHeader")) || undefined;
      const deletion = child(row, "trPr", "del");
      const rowMarks = deletion ? this.#within(deletion, marks) : marks;
      for (const node of cells) {
        const columns = Number(property(node, "tcPr", "gridSpan") ?? 1);
        const text = this.blocks(node, rowMarks).join(" ");
        const merge = child(node, "tcPr", "vMerge");
        const start = merge && property(merge) !== "restart" && !text ? above.get(left) : undefined;
        if (start) start.rows = (start.rows ?? 1) + 1;
        else {
          const cell = { text, columns, isHeading };
          placed.push(cell);
          above.set(left, cell);
        }
        left += columns;
      }
      return placed;
    });
    this.#cellDepth--;
    return [(this.#cellDepth ? innerTable : markdownTable)(gridOf(rows))];
  }
}
