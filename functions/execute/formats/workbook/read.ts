import { isUtf8 } from "node:buffer";
import { isZip, type OpenedFile, openingText } from "../file/format.ts";
import { encrypted, unreadable } from "../file/wording.ts";
import { openArchive, relationsOf } from "../office/archive.ts";
import { Budget, type Draft } from "./draft.ts";
import { readOds } from "./ods.ts";
import { readOoxml } from "./ooxml.ts";

async function readZipped(file: OpenedFile, budget: Budget): Promise<Draft[]> {
  const archive = await openArchive(file);
  if (
    archive.paths.includes("encrypted-package") ||
    archive.read("META-INF/manifest.xml")?.includes("encryption-data")
  ) {
    throw encrypted(file.name);
  }
  if (archive.paths.includes("content.xml")) return readOds(["styles.xml", "content.xml"].map(archive.read), budget);
  const main = relationsOf(archive, "").find(({ type }) => type === "officeDocument")?.path ?? "xl/workbook.xml";
  if (!main.endsWith(".bin")) return readOoxml(archive, main, budget);
  const [{ readLegacy }, { zipSync }] = await Promise.all([import("./legacy.ts"), import("fflate")]);
  // The library unzips with no cap, so it is given parts that have been counted.
  const parts = Object.fromEntries(archive.paths.map((path) => [path, archive.read(path) ?? Buffer.alloc(0)]));
  const zipped = zipSync(parts, { level: 0 });
  return readLegacy(Buffer.from(zipped.buffer, zipped.byteOffset, zipped.length), file.name, budget);
}

async function readMarkup({ bytes, name }: OpenedFile, opening: string, budget: Budget): Promise<Draft[]> {
  if (/<office:document\s/.test(opening)) return readOds([bytes], budget);
  const declared = isUtf8(bytes) ? undefined : /(?:charset|encoding)\s*=\s*["']?(?!utf)([\w-]+)/i.exec(opening)?.[1];
  const { text, notes } = (await import("../file/decode.ts")).decodeText(bytes, name, declared);
  const drafts = /<(\w+:)?Workbook\s/.test(opening)
    ? (await import("./legacy.ts")).readLegacy(text.trimStart(), name, budget)
    : (await import("./html-tables.ts")).readHtmlTables(text, budget);
  if (drafts.length === 0) throw unreadable(name, "is a web page with no table, not a workbook. Save it as .xlsx.");
  for (const draft of drafts) draft.notes.push(...notes);
  return drafts;
}

/** Picks the reader by the file's content, since names are often wrong. */
export async function readDrafts(file: OpenedFile): Promise<Draft[]> {
  const budget = new Budget(file.name);
  const opening = openingText(file.bytes);
  if (opening.startsWith("<")) return readMarkup(file, opening, budget);
  if (opening.startsWith("MIME-Version:")) throw unreadable(file.name, "is a web archive. Save it as .xlsx.");
  // The library would take any other bytes for a table of text.
  const isBinary = /^(d0cf11e0|090[0248])/.test(file.bytes.toString("hex", 0, 4));
  if (isBinary) return (await import("./legacy.ts")).readLegacy(file.bytes, file.name, budget);
  if (!isZip(file.bytes)) throw new Error("it does not begin as a workbook does");
  const drafts = await readZipped(file, budget);
  if (drafts.length === 0) throw unreadable(file.name, "holds no sheets. If it is not a workbook, correct its name.");
  return drafts;
}
