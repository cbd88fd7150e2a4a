import type { Extracted, OpenedFile } from "../file/format.ts";
import { listed, unreadable } from "../file/wording.ts";
import { drawingParagraphs } from "../office/drawing-text.ts";
import { graphicText, pictureText } from "../office/graphics.ts";
import { openPackage, type Part } from "../office/package.ts";
import { child, children, descendants, indexBy, type XmlNode } from "../office/xml.ts";
import { isTrue } from "../office/xml-walk.ts";
import { gridOf, markdownTable } from "../text/markdown-table.ts";
import { marked } from "../text/marks.ts";

const placeholderOf = (shape: XmlNode): XmlNode["attributes"] | undefined =>
  child(shape.children[0], "nvPr", "ph")?.attributes;

/** A placeholder takes its numbering from the layout, and then from the master. */
function inheritedStyles(shape: XmlNode, slide: Part): (XmlNode | undefined)[] {
  const own = placeholderOf(shape);
  if (!own) return [];
  const layout = slide.byType("slideLayout");
  const master = layout?.byType("slideMaster");
  const find = (part: Part | undefined, key: string, fallback: string, wanted = fallback): XmlNode | undefined =>
    children(child(part?.root, "cSld", "spTree"), "sp").find((each) => {
      const other = placeholderOf(each);
      return other && (other[key] ?? fallback) === wanted;
    });
  const isBody = /^(body|obj)$/.test(own.type ?? "obj");
  return [
    child(find(layout, "idx", "0", own.idx), "txBody", "lstStyle"),
    child(find(master, "type", "obj", isBody ? "body" : own.type), "txBody", "lstStyle"),
    isBody ? child(master?.root, "txStyles", "bodyStyle") : undefined,
  ];
}

function tableText(table: XmlNode, part: Part): string {
  const rows = children(table, "tr").map((row) =>
    children(row, "tc")
      .filter(({ attributes }) => !isTrue(attributes.hMerge) && !isTrue(attributes.vMerge))
      .map((cell) => ({
        text: drawingParagraphs(child(cell, "txBody"), part).join(" "),
        columns: Number(cell.attributes.gridSpan),
        rows: Number(cell.attributes.rowSpan),
      })),
  );
  return markdownTable(gridOf(rows));
}

function contentOf(node: XmlNode, part: Part, description: XmlNode | undefined): string[] {
  switch (node.name) {
    case "sp": {
      const lines = drawingParagraphs(child(node, "txBody"), part, inheritedStyles(node, part));
      if (!lines.length && child(node, "spPr", "blipFill")) return [pictureText([description], part)];
      const link = part.address(child(description, "hlinkClick")?.attributes.id);
      return link ? [marked(lines.join("\n") || "shape", "link", link)] : lines;
    }
    case "tbl":
      return [tableText(node, part)];
    case "pic":
    case "contentPart":
      return [pictureText([description], part)];
    case "oleObj":
    case "control":
    case "model3d":
      part.omissions.add("object");
      return [];
    default: {
      const graphic = graphicText(node, part);
      return graphic === undefined ? node.children.flatMap((each) => blocks(each, part)) : [graphic];
    }
  }
}

/** Paragraphs, tables and charts, in order. */
function blocks(node: XmlNode | undefined, part: Part): string[] {
  if (!node) return [];
  const description = child(node.children[0], "cNvPr");
  const content = contentOf(node, part, description).filter(Boolean);
  return isTrue(description?.attributes.hidden) && content.length ? [marked(content.join("\n"), "hidden")] : content;
}

/** Text that a layout or master puts on its slides, given with the first slide that shows it. */
function backdrop(front: Part, given: Set<Part | string>): string[] {
  const part = front.byType(front.root.name === "sld" ? "slideLayout" : "slideMaster");
  if (!part || given.has(part) || !isTrue(front.root.attributes.showMasterSp ?? "1")) return [];
  const lines = descendants(part.root, "sp")
    .filter((shape) => !placeholderOf(shape))
    .flatMap((shape) => drawingParagraphs(child(shape, "txBody"), part))
    .filter((line) => !given.has(line));
  for (const each of [part, ...lines]) given.add(each);
  return [...lines, ...backdrop(part, given)];
}

function comments(slide: Part, authors: Map<string | undefined, XmlNode>): string[] {
  const part = slide.byType("comments");
  if (!part) return [];
  return children(part.root, "cm")
    .flatMap((comment) => [comment, ...descendants(comment, "reply")])
    .map((comment) => {
      const author = authors.get(comment.attributes.authorId)?.attributes.name;
      const text = child(comment, "text")?.text ?? drawingParagraphs(child(comment, "txBody"), part).join("\n");
      return `Comment${author ? ` by ${author}` : ""}: ${text}`;
    });
}

function speakerNotes(slide: Part): string[] {
  const part = slide.byType("notesSlide");
  const text = part && blocks(child(part.root, "cSld"), part).join("\n");
  return text ? [`Speaker notes: ${text}`] : [];
}

export async function readPptx(file: OpenedFile): Promise<Extracted> {
  const deck = await openPackage(file, "ppt/presentation.xml");
  if (deck.root.name !== "presentation") throw new Error("it holds no slides");
  const authors = indexBy(
    ["commentAuthors", "authors"].flatMap((type) => deck.byType(type)?.root.children ?? []),
    "id",
  );
  const given = new Set<Part | string>();
  const blank: number[] = [];
  const pages = children(child(deck.root, "sldIdLst"), "sldId").map(({ attributes }, index) => {
    const slide = deck.byId(attributes.id);
    if (!slide) throw new Error(`it has no slide ${index + 1}`);
    const content = blocks(child(slide.root, "cSld"), slide);
    const remarks = [...speakerNotes(slide), ...comments(slide, authors)];
    if (!content.length && !remarks.length) blank.push(index + 1);
    const heading = `## Slide ${index + 1}${isTrue(slide.root.attributes.show ?? "1") ? "" : " (hidden)"}`;
    return [heading, ...content, ...backdrop(slide, given), ...remarks].join("\n\n");
  });
  if (blank.length === pages.length) {
    throw unreadable(file.name, "has no text: its slides are empty, or are pictures that need OCR.");
  }
  if (blank.length) {
    deck.omissions.remark(`Slides with no text, which may be pictures, were not read: ${listed(blank, 20)}.`);
  }
  return { text: pages.join("\n\n"), notes: deck.omissions.notes(), pages };
}
