import { getOrInsert } from "../../../../shared/util/maps.ts";
import { oneLine } from "../text/markdown-table.ts";
import { marked } from "../text/marks.ts";
import { chartText } from "./charts.ts";
import { drawingParagraphs } from "./drawing-text.ts";
import type { Part } from "./package.ts";
import { child, descendants, indexBy, isOn, type XmlNode } from "./xml.ts";

/** Some programs fill in alt text with the name of the file, which describes nothing. */
const FILE_NAME = /\.(png|jpe?g|gif|bmp|tiff?|[ew]mf|svg|webp)$/i;

/** SmartArt as an outline, so that what stands under what is kept. */
function diagramText(part: Part): string {
  const unwritten = indexBy(descendants(part.root, "pt"), "modelId");
  const below = new Map<string | undefined, (string | undefined)[]>();
  const links = descendants(part.root, "cxn").map(({ attributes }) => attributes);
  links.sort((a, b) => Number(a.srcOrd) - Number(b.srcOrd));
  for (const { type = "parOf", srcId, destId, parTransId, sibTransId } of links) {
    if (type === "parOf") getOrInsert(below, srcId, () => []).push(parTransId, destId, sibTransId);
  }
  const outline = (id: string | undefined, indent = ""): string[] => {
    const point = unwritten.get(id);
    if (!unwritten.delete(id)) return [];
    const text = oneLine(drawingParagraphs(child(point, "t"), part).join(" "));
    const inner = (below.get(id) ?? []).flatMap((next) => outline(next, text ? `${indent}  ` : indent));
    return text ? [`${indent}- ${text}`, ...inner] : inner;
  };
  const top = [...unwritten].find(([, point]) => point.attributes.type === "doc")?.[0];
  return [top, ...unwritten.keys()].flatMap((id) => outline(id)).join("\n");
}

/** The text of a chart or SmartArt, which Word and slides store alike. Undefined for any other element. */
export function graphicText({ name, attributes }: XmlNode, part: Part): string | undefined {
  if (name !== "chart" && name !== "relIds") return undefined;
  const target = part.byId(attributes.dm ?? attributes.id);
  if (target) return name === "chart" ? chartText(target) : diagramText(target);
  part.omissions.add("object");
  return "";
}

/** A picture's alt text, from the first of its descriptions that has one. */
export function pictureText(descriptions: (XmlNode | undefined)[], part: Part): string {
  const alt = descriptions
    .map((node) => node?.attributes.descr || node?.attributes.alt || node?.attributes.title)
    .find((text) => text && !FILE_NAME.test(text));
  const link = descriptions.map((node) => part.address(child(node, "hlinkClick")?.attributes.id)).find(Boolean);
  if (!alt && !descriptions.some((node) => isOn(descendants(node, "decorative")[0]))) part.omissions.add("picture");
  const text = alt ? `picture: ${oneLine(alt)}` : "";
  if (link) return marked(text || "picture", "link", link);
  return text && `[${text}]`;
}
