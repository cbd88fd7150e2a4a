import { posix } from "node:path";
import { crc32, inflateRawSync } from "node:zlib";
import yauzl from "yauzl";
import { MAX_UNZIPPED_BYTES, type OpenedFile, UNZIPPED_LIMIT } from "../file/format.ts";
import { encrypted, tooLarge } from "../file/wording.ts";
import { walk } from "./xml-walk.ts";

/** A zip whose parts are unzipped one at a time, and found whatever their case, as Office finds them. */
export type Archive = { paths: string[]; read(path: string | undefined): Buffer | undefined };
/** `type` is the last word of the relationship's type, which strict and transitional files share. */
export type Relation = { id: string; type: string; target: string; path: string; isExternal: boolean };

const MEDIA = /(^|\/)(media|pictures|embeddings)\//i;

function keyOf(path: string): string {
  return path.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();
}

export async function openArchive({ bytes, name }: OpenedFile): Promise<Archive> {
  // Some programs write wrong sizes or absolute paths. Nothing goes to disk, and what is unzipped is counted.
  const zip = await yauzl.fromBufferPromise(bytes, { validateEntrySizes: false, decodeStrings: false });
  const entries = new Map<string, yauzl.Entry>();
  const paths: string[] = [];
  let declared = 0;
  for await (const entry of zip.eachEntry()) {
    if (entry.isEncrypted()) throw encrypted(name);
    const path = String(entry.fileName);
    if (MEDIA.test(keyOf(path))) continue;
    declared += entry.uncompressedSize;
    if (declared > MAX_UNZIPPED_BYTES) throw tooLarge(name, UNZIPPED_LIMIT);
    entries.set(keyOf(path), entry);
    paths.push(path);
  }
  let room = MAX_UNZIPPED_BYTES;
  const read = (path = ""): Buffer | undefined => {
    const entry = entries.get(keyOf(path)) ?? entries.get(keyOf(path.replace(/(%[\da-f]{2})+/gi, decodeURIComponent)));
    if (!entry) return undefined;
    const header = entry.relativeOffsetOfLocalHeader;
    const start = header + 30 + bytes.readUInt16LE(header + 26) + bytes.readUInt16LE(header + 28);
    const stored = bytes.subarray(start, start + entry.compressedSize);
    try {
      const part = entry.compressionMethod === 0 ? stored : inflateRawSync(stored, { maxOutputLength: room + 1 });
      if (crc32(part) !== entry.crc32) throw new Error(`${path} fails its checksum`);
      room -= part.length;
      if (room >= 0) return part;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
    throw tooLarge(name, UNZIPPED_LIMIT);
  };
  return { paths, read };
}

/** What a part refers to. The empty path stands for the package itself. */
export function relationsOf(archive: Archive, part: string): Relation[] {
  const folder = posix.dirname(part);
  const relations: Relation[] = [];
  walk(archive.read(posix.join(folder, "_rels", `${posix.basename(part)}.rels`)), {
    open(name, { Id: id = "", Type = "", Target: target = "", TargetMode }) {
      if (name !== "Relationship") return;
      const path = posix.resolve("/", folder, target.replaceAll("\\", "/")).slice(1);
      relations.push({ id, type: posix.basename(Type), target, path, isExternal: TargetMode === "External" });
    },
  });
  return relations;
}
