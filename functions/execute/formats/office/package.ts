import { MAX_UNZIPPED_BYTES, type OpenedFile, UNZIPPED_LIMIT } from "../file/format.ts";
import { tooLarge } from "../file/wording.ts";
import { Omissions } from "../text/omissions.ts";
import { openArchive, type Relation, relationsOf } from "./archive.ts";
import { type XmlNode, xmlParser } from "./xml.ts";

/** One XML part of a Word document or a deck, and the way to those that it refers to. */
export type Part = {
  root: XmlNode;
  omissions: Omissions;
  byId(id: string | undefined): Part | undefined;
  /** By the last word of the relationship's type, such as "styles". */
  byType(type: string): Part | undefined;
  /** Where a link leads, if that is outside the file. */
  address(id: string | undefined): string | undefined;
};

/** Opens the main part. Others are parsed when first asked for. */
export async function openPackage(file: OpenedFile, usualPath: string): Promise<Part> {
  const archive = await openArchive(file);
  const parse = xmlParser(file.name);
  const omissions = new Omissions();
  const opened = new Map<string, { part: Part; size: number }>();
  let used = 0;

  function linksOf(path: string): Omit<Part, "root" | "omissions"> {
    const all = relationsOf(archive, path);
    const ids = new Map<string | undefined, Relation>(all.map((link) => [link.id, link]));
    return {
      byId: (id) => open(ids.get(id)?.path, true),
      byType: (type) => open(all.find((link) => link.type === type)?.path),
      address: (id) => (ids.get(id)?.isExternal ? ids.get(id)?.target : undefined),
    };
  }

  function open(path = "", isCounted = false): Part | undefined {
    const key = path.toLowerCase();
    const bytes = key.endsWith(".xml") && !opened.has(key) && archive.read(path);
    if (bytes) opened.set(key, { part: { root: parse(bytes), omissions, ...linksOf(path) }, size: bytes.length });
    // A part counts each time it is used, or a small file could show one chart without end.
    if (isCounted) used += opened.get(key)?.size ?? 0;
    if (used > MAX_UNZIPPED_BYTES) throw tooLarge(file.name, UNZIPPED_LIMIT);
    return opened.get(key)?.part;
  }

  const main = linksOf("").byType("officeDocument") ?? open(usualPath);
  if (!main) throw new Error(`it has no ${usualPath}`);
  return main;
}
