import { posix } from "node:path";
import type { OpenedFile } from "./format.ts";
import { unzipParts } from "./office.ts";
import { Omissions } from "./omissions.ts";
import { children, type XmlNode, xmlParser } from "./xml.ts";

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
  const stored = new Map([...(await unzipParts(file))].map(([path, bytes]) => [path.toLowerCase(), bytes]));
  const parse = xmlParser(file.name);
  const omissions = new Omissions();
  const opened = new Map<string, Part>();

  function relationsOf(path: string): Omit<Part, "root" | "omissions"> {
    const folder = posix.dirname(path);
    const listing = stored.get(posix.join(folder, "_rels", `${posix.basename(path)}.rels`));
    const all = children(listing && parse(listing), "Relationship").map(({ attributes }) => attributes);
    const ids = new Map(all.map((link) => [link.Id, link]));
    const follow = (target?: string): Part | undefined =>
      target === undefined ? undefined : open(posix.resolve("/", folder, target).slice(1).toLowerCase());
    return {
      byId: (id) => follow(ids.get(id)?.Target),
      byType: (type) => follow(all.find((link) => link.Type?.endsWith(`/${type}`))?.Target),
      address: (id) => (ids.get(id)?.TargetMode === "External" ? ids.get(id)?.Target : undefined),
    };
  }

  function open(path: string): Part | undefined {
    const bytes = stored.get(path);
    if (bytes && !opened.has(path)) opened.set(path, { root: parse(bytes), omissions, ...relationsOf(path) });
    return opened.get(path);
  }

  const main = relationsOf("").byType("officeDocument") ?? open(usualPath);
  if (!main) throw new Error(`it has no ${usualPath}`);
  return main;
}
