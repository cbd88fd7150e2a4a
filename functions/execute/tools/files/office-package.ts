import { posix } from "node:path";
import { MAX_UNZIPPED_BYTES, type OpenedFile, UNZIPPED_LIMIT } from "./format.ts";
import { unzipParts } from "./office.ts";
import { Omissions } from "./omissions.ts";
import { tooLarge } from "./wording.ts";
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
  let used = 0;

  function relationsOf(path: string): Omit<Part, "root" | "omissions"> {
    const folder = posix.dirname(path);
    const listing = stored.get(posix.join(folder, "_rels", `${posix.basename(path)}.rels`));
    const all = children(listing && parse(listing), "Relationship").map(({ attributes }) => attributes);
    const ids = new Map(all.map((link) => [link.Id, link]));
    const pathOf = (target = ""): string => posix.resolve("/", folder, target).slice(1).toLowerCase();
    return {
      byId(id) {
        const target = pathOf(ids.get(id)?.Target);
        // A part counts each time it is used, or a small file could show one chart without end.
        used += stored.get(target)?.length ?? 0;
        if (used > MAX_UNZIPPED_BYTES) throw tooLarge(file.name, UNZIPPED_LIMIT);
        return open(target);
      },
      byType: (type) => open(pathOf(all.find((link) => link.Type?.endsWith(`/${type}`))?.Target)),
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
