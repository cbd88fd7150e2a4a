import { strToU8, zipSync } from "fflate";
import { toolContext } from "../support/tool-context.ts";
import { readFile } from "./tools.ts";

/** A part's XML, or a link's address, with the parts that it refers to. Each key is both an id and, less its digits, a type. */
export type Related = Record<string, string | [xml: string, related: Related]>;

function officeFile(main: string, related: Related): Uint8Array {
  const files: Record<string, Uint8Array> = {};
  let count = 0;
  const add = (listing: string, parts: Related) => {
    const links = Object.entries(parts).map(([id, part]) => {
      const [xml, inner] = typeof part === "string" ? [part, {}] : part;
      const opening = `<Relationship Id="${id}" Type="http://example.com/${id.replace(/\d+$/, "")}"`;
      if (!xml.startsWith("<")) return `${opening} Target="${xml}" TargetMode="External"/>`;
      const name = `part${count++}.xml`;
      files[`parts/${name}`] = strToU8(xml);
      add(`parts/_rels/${name}.rels`, inner);
      return `${opening} Target="/parts/${name}"/>`;
    });
    files[listing] = strToU8(`<Relationships>${links.join("")}</Relationships>`);
  };
  add("_rels/.rels", { officeDocument: [main, related] });
  return zipSync(files);
}

export const read = (name: string, content: Uint8Array | string) =>
  readFile(toolContext({ files: { [name]: content } }), { name });

export const readWord = (body: string, related: Related = {}) =>
  read("a.docx", officeFile(`<w:document><w:body>${body}</w:body></w:document>`, related));

export function readSlide(shapes: string, related: Related = {}, attributes = "") {
  const slide = `<p:sld ${attributes}><p:cSld><p:spTree>${shapes}</p:spTree></p:cSld></p:sld>`;
  const main = '<p:presentation><p:sldIdLst><p:sldId r:id="slide1" id="256"/></p:sldIdLst></p:presentation>';
  return read("a.pptx", officeFile(main, { slide1: [slide, related] }));
}

export const points = (values: Record<number, unknown>) =>
  Object.entries(values)
    .map(([at, value]) => `<c:pt idx="${at}"><c:v>${value}</c:v></c:pt>`)
    .join("");

export const numbers = (tag: string, values: Record<number, unknown>, code = "General") =>
  `<c:${tag}><c:numRef><c:numCache><c:formatCode>${code}</c:formatCode>${points(values)}</c:numCache></c:numRef></c:${tag}>`;

export const chart = (series: string, settings = "") =>
  `<c:chartSpace>${settings}<c:chart><c:plotArea><c:lineChart><c:ser><c:tx><c:v>kg</c:v></c:tx>${series}</c:ser></c:lineChart></c:plotArea></c:chart></c:chartSpace>`;
