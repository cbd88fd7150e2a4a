import { counted } from "../../../../shared/util/text.ts";
import { type Cell, csvLine } from "../file/cells.ts";
import type { Extracted, OpenedFile } from "../file/format.ts";
import { listed } from "../file/wording.ts";
import type { Annotation, Draft } from "./draft.ts";
import { applyMerges } from "./merges.ts";
import { readDrafts } from "./read.ts";

export type Sheet = { name: string; hidden: boolean; rows: Cell[][]; notes: string[] };

function countsText(counts: Iterable<[string, number]>): string {
  return Array.from(counts, ([kind, count]) => counted(count, kind).replace(/boxs$/, "boxes")).join(", ");
}

function sheetOf(draft: Draft): Sheet {
  const { name, hidden, uncomputed, omitted, height, width } = draft;
  const notes = [
    ...draft.notes,
    hidden && "The sheet is hidden in the workbook.",
    draft.hasHiddenRows && "Rows that are hidden or filtered out in the workbook are included.",
    draft.hasHiddenColumns && "Columns that are hidden in the workbook are included.",
    draft.struck.length && `Cells that are struck out in the workbook are included: ${listed(draft.struck, 20)}.`,
    ...applyMerges(draft),
    uncomputed &&
      `No result is saved for ${counted(uncomputed, "formula")}, read as empty. Open the workbook and save it again.`,
    omitted.size && `Left out ${countsText(omitted)}.`,
  ];
  // One list stands for every empty row, of which a far cell makes millions.
  const empty: Cell[] = Array(width).fill(null);
  const rows = Array.from({ length: height }, (_, row) => {
    const cells = draft.rows[row];
    draft.rows[row] = undefined;
    return cells ? empty.map((_, column) => cells[column] ?? null) : empty;
  });
  return { name, hidden, rows, notes: notes.filter((note) => typeof note === "string") };
}

/** The cells of any kind of workbook, in rows of equal length. A sheet that is only a chart has no rows. */
export async function readSheets(file: OpenedFile): Promise<Sheet[]> {
  return (await readDrafts(file)).map((draft) => {
    const sheet = sheetOf(draft);
    const counts = new Map<string, number>();
    for (const { kind } of draft.annotations) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    if (counts.size > 0) sheet.notes.push(`The table leaves out ${countsText(counts)}, which read_file gives.`);
    return sheet;
  });
}

function annotationLine({ kind, at, text }: Annotation): string {
  return `[${kind}${at ? ` at ${at}` : ""}: ${text}]\n`;
}

export async function workbookText(file: OpenedFile): Promise<Extracted> {
  const sheets = (await readDrafts(file)).map((draft) => ({ ...sheetOf(draft), annotations: draft.annotations }));
  const sheetsByNote = new Map<string, string[]>();
  for (const { name, notes } of sheets) {
    for (const note of notes) sheetsByNote.get(note)?.push(name) ?? sheetsByNote.set(note, [name]);
  }
  const texts = sheets.map(({ name, rows, annotations }) => {
    const beside = annotations.length > 0 ? `\n${annotations.map(annotationLine).join("")}` : "";
    return `## ${name}\n\n${rows.map(csvLine).join("")}${beside}`;
  });
  return {
    text: texts.join("\n"),
    notes: Array.from(
      sheetsByNote,
      ([note, names]) => `Sheet${names.length > 1 ? "s" : ""} ${names.join(", ")}: ${note}`,
    ),
  };
}
