import { posix } from "node:path";
import { buffer } from "node:stream/consumers";
import { zipSync } from "fflate";
import { DOMParser } from "linkedom";
import yauzl from "yauzl";
import { MAX_UNZIPPED_BYTES, type OpenedFile, UNZIPPED_LIMIT } from "./format.ts";
import { encrypted, tooLarge } from "./wording.ts";

/** The XML parts of an Office file, by path. */
export type Parts = Map<string, Buffer>;

/** Pictures are never unzipped. yauzl stops an entry that outgrows its declared size. */
export async function unzipParts({ bytes, name }: OpenedFile): Promise<Parts> {
  const zip = await yauzl.fromBufferPromise(bytes);
  const parts: Parts = new Map();
  let size = 0;
  for await (const entry of zip.eachEntry()) {
    if (entry.isEncrypted()) throw encrypted(name);
    if (!/\.(xml|rels)$/i.test(entry.fileName)) continue;
    size += entry.uncompressedSize;
    if (size > MAX_UNZIPPED_BYTES) throw tooLarge(name, UNZIPPED_LIMIT);
    parts.set(entry.fileName, await buffer(await zip.openReadStreamPromise(entry)));
  }
  return parts;
}

/** For libraries that unzip by themselves, with no cap. */
export function zipParts(parts: Parts): Buffer {
  const zipped = zipSync(Object.fromEntries(parts), { level: 0 });
  return Buffer.from(zipped.buffer, zipped.byteOffset, zipped.length);
}

export function xmlPart(parts: Parts, path: string): Element {
  const part = parts.get(path);
  if (!part) throw new Error(`it has no ${path}`);
  return new DOMParser().parseFromString(part.toString(), "text/xml").documentElement as unknown as Element;
}

/** Descendants by local name, since each program picks its own namespace prefixes. */
export function elements(parent: Element, localName: string): Element[] {
  return [...parent.querySelectorAll("*")].filter(({ tagName }) => tagName.split(":").at(-1) === localName);
}

/** For attributes that hold users' text, in which `getAttribute` would leave & as &amp;. */
export function attributeText(element: Element, name: string): string {
  return element.getAttributeNode(name)?.value ?? "";
}

/** The paths that a part refers to, by relationship id. */
export function relatedParts(parts: Parts, path: string): Map<string | null, string> {
  const folder = posix.dirname(path);
  const listing = `${folder}/_rels/${posix.basename(path)}.rels`;
  const relationships = parts.has(listing) ? elements(xmlPart(parts, listing), "Relationship") : [];
  return new Map(
    relationships.map((link) => [
      link.getAttribute("Id"),
      posix.resolve("/", folder, link.getAttribute("Target") ?? "").slice(1),
    ]),
  );
}
