import { getOrInsert } from "../../../../shared/util/maps.ts";
import { type Archive, relationsOf } from "../office/archive.ts";
import { type Attributes, isTrue, walk, withoutPrefixes } from "../office/xml-walk.ts";
import { builtInCode, type NumberFormat, parseFormat } from "../text/number-formats.ts";
import { type Budget, Draft } from "./draft.ts";
import type { Font } from "./fonts.ts";
import { readAnnotations } from "./ooxml-annotations.ts";
import { type Book, readSheet } from "./ooxml-sheet.ts";
import { describeFont, sharedStrings, unescaped } from "./ooxml-text.ts";

/** The number format and font of each cell style. */
function cellStyles(xml: Buffer | undefined): Pick<Book, "formats" | "fonts"> {
  const fonts: Font[] = [];
  const fontIds: number[] = [];
  const byId = new Map<number, NumberFormat>();
  const ids: number[] = [];
  // Conditional formats and named styles have elements of the same names.
  let list = "";
  walk(xml, {
    open(name, attributes) {
      const { numFmtId = "0", fontId = "0", formatCode = "" } = attributes;
      if (name === "numFmts" || name === "cellXfs" || name === "fonts") list = name;
      else if (name === "font" && list === "fonts") fonts.push({});
      else if (list === "fonts") describeFont(fonts.at(-1) ?? {}, name, attributes);
      else if (name === "numFmt" && list === "numFmts") byId.set(Number(numFmtId), parseFormat(formatCode));
      else if (name === "xf" && list === "cellXfs") {
        ids.push(Number(numFmtId));
        fontIds.push(Number(fontId));
      }
    },
    close(name) {
      if (name === list) list = "";
    },
  });
  const formats = ids.map((id) => getOrInsert(byId, id, () => parseFormat(builtInCode(id))));
  return { formats, fonts: fontIds.map((id) => fonts[id]) };
}

/** Reads .xlsx and its kin, transitional or strict. */
export function readOoxml(archive: Archive, path: string, budget: Budget): Draft[] {
  const relations = relationsOf(archive, path);
  const byId = new Map(relations.map((relation) => [relation.id, relation]));
  const part = (type: string): Buffer | undefined =>
    archive.read(relations.find((relation) => relation.type === type)?.path) ?? archive.read(`xl/${type}.xml`);
  const book: Book = {
    strings: sharedStrings(part("sharedStrings")),
    ...cellStyles(part("styles")),
    is1904: false,
  };
  const sheets: Attributes[] = [];
  walk(archive.read(path), {
    open(name, attributes) {
      if (name === "sheet") sheets.push(withoutPrefixes(attributes));
      else if (name === "workbookPr") book.is1904 ||= isTrue(attributes.date1904);
      else if (name === "calcPr" && isTrue(attributes.fullCalcOnLoad)) book.zeros = [];
    },
  });
  const drafts = sheets.map(({ name = "", id = "", state = "" }) => {
    const draft = new Draft(unescaped(name), budget);
    draft.hidden = /hidden/i.test(state);
    const { type = "", path: sheetPath = "" } = byId.get(id) ?? {};
    // Excel lists a macro module as a hidden sheet with no part.
    if (/macrosheet/i.test(type) || (!id && draft.hidden)) draft.omit("macro sheet");
    else if (type === "dialogsheet") draft.omit("dialog");
    else if (type === "chartsheet") draft.omit("chart");
    else {
      const xml = archive.read(sheetPath);
      if (!xml) throw new Error(`the sheet ${draft.name} is missing`);
      const sheetRelations = relationsOf(archive, sheetPath);
      readSheet(xml, book, sheetRelations, draft);
      readAnnotations(archive, sheetRelations, draft);
    }
    return draft;
  });
  // A program that cannot calculate saves 0 for every formula, and asks for them to be calculated on opening.
  for (const { draft, row, column } of book.zeros ?? []) {
    draft.rows[row]?.fill(null, column, column + 1);
    draft.uncomputed++;
  }
  return drafts;
}
