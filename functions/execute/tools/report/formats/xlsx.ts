import writeXlsxFile, { type CellObject, type Sheet } from "write-excel-file/node";
import { uniqueName } from "../../../../../shared/util/unique-name.ts";
import { formatCode, spansOf, withoutNoise } from "../document/cells.ts";
import { badReport } from "../document/datasets.ts";
import { chunksOf, sum } from "../document/lists.ts";
import { textWidth, wrap } from "../document/measure.ts";
import { type Cell, plainText, type Report, type Table } from "../document/model.ts";
import { allBlocks, flatten, markerOf, sheetOf, spelledOut } from "./flatten.ts";
import { CODE_FONT, fitLogo, MUTED, type Style } from "./style.ts";

const CELL_CHARACTERS = 32_767;
/** Column widths count digits, each of about half an em. */
const DIGITS_PER_EM = 1.9;
const PROSE_DIGITS = 90;
const WIDEST_COLUMN = 60;
const TALLEST_ROW = 409;
const DATE = /^((?:19(?!00)|2\d)\d\d-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.0+)?)?$/;

/** Excel reads `_x000A_` as an escaped character. */
function textCell(text: string): CellObject {
  return { type: String, value: text.replace(/_(?=x[0-9a-f]{4}_)/gi, "_x005F_") };
}

function typedCell({ value, format, verbatim }: Cell, table: Table): CellObject {
  if (verbatim) return textCell(verbatim);
  if (value === null || value === "") return {};
  if (typeof value === "boolean") return { type: Boolean, value };
  if (typeof value === "number") {
    // Excel keeps 15 digits, and would change a longer id.
    if (Number.isSafeInteger(value) && Math.abs(value) >= 1e15) return textCell(String(value));
    return { type: Number, value: withoutNoise(value), format: format && formatCode(format) };
  }
  if (value.length > CELL_CHARACTERS) {
    throw badReport(`A cell of "${table.name}" is longer than Excel's 32,767 characters. Use csv.`);
  }
  const [, day, time] = DATE.exec(value) ?? [];
  if (!day) return textCell(value);
  const date = new Date(`${day}T${time ?? "00:00"}Z`);
  if (date.getUTCDate() !== Number(day.slice(8))) return textCell(value);
  return { type: Date, value: date, format: time ? "yyyy-mm-dd hh:mm:ss" : "yyyy-mm-dd" };
}

function tableSheet(table: Table, sheet: string, report: Report, { accent }: Style): Sheet<Buffer> {
  const { header, rows } = sheetOf(table, report);
  const needed = header.map((name, at) => {
    const widest = rows.reduce(
      (most, row) => Math.max(most, textWidth(plainText(spansOf(row[at] ?? { value: null })))),
      textWidth(name) * 1.1,
    );
    return Math.max(9, Math.ceil(widest * DIGITS_PER_EM) + 3);
  });
  const alignment = header.map((_, at) => ({
    align: table.columns[at]?.align ?? "left",
    alignVertical: "center" as const,
    // Text would otherwise touch the numbers to its left.
    indent: table.columns[at - 1]?.align === "right" && table.columns[at]?.align !== "right" ? 1 : undefined,
    wrap: (needed[at] ?? 0) > WIDEST_COLUMN || rows.some((row) => String(row[at]?.value).includes("\n")),
  }));
  const linesIn = ({ value }: Cell, at: number): number =>
    alignment[at]?.wrap ? wrap([{ text: String(value ?? "") }], WIDEST_COLUMN / DIGITS_PER_EM).length : 1;
  const heading = { fontWeight: "bold", textColor: "#FFFFFF", backgroundColor: `#${accent}`, height: 24 } as const;
  return {
    sheet,
    stickyRowsCount: 1,
    orientation: sum(needed) > 75 ? "landscape" : undefined,
    columns: needed.map((width) => ({ width: Math.min(WIDEST_COLUMN, width) })),
    data: [
      header.map((name, at) => ({ ...textCell(name), ...alignment[at], ...heading })),
      ...rows.map((row) => {
        const height = Math.min(TALLEST_ROW, 4 + 15 * Math.max(1, ...row.map(linesIn)));
        return row.map((cell, at) => Object.assign(typedCell(cell, table), alignment[at], { height }));
      }),
    ],
  };
}

function proseSheet(report: Report, sheetNames: Map<Table, string>, style: Style): Sheet<Buffer> {
  const rows: CellObject[][] = [];
  // Excel does not fit rows to their text on opening, and no row may be taller than TALLEST_ROW.
  const add = (text: string, { fontSize = 11, ...look }: CellObject = {}, gap = 6): void => {
    const lines = wrap(
      [{ text, bold: !!look.fontWeight }],
      ((PROSE_DIGITS - 3 * (look.indent ?? 0)) / DIGITS_PER_EM) * (11 / fontSize),
    );
    for (const part of chunksOf(lines, 20)) {
      const cell = textCell(part.flatMap((line) => line.map((span) => span.text)).join(""));
      const height = part.length * fontSize * 1.45 + gap;
      rows.push([{ ...cell, wrap: true, align: "left", alignVertical: "top", fontSize, height, ...look }]);
    }
  };
  const logo = style.logo && fitLogo(style.logo, 200, 44);
  if (logo) rows.push([{ ...textCell(" "), height: 44 }]);
  add(report.title, { fontSize: 18, fontWeight: "bold" });
  if (report.subtitle) add(report.subtitle, { fontSize: 13, textColor: `#${MUTED}` });
  const heading = { fontWeight: "bold", textColor: `#${style.accent}`, alignVertical: "bottom" } as const;
  for (const flat of flatten(allBlocks(report))) {
    const { block, depth, quoted } = flat;
    if (block.type === "heading") {
      add(spelledOut(block.spans), { ...heading, fontSize: block.level > 1 ? 11 : 14 }, 14);
    } else if (block.type === "paragraph") {
      add(markerOf(flat) + spelledOut(block.spans), {
        indent: Math.min(depth, 8) || undefined,
        fontStyle: quoted ? "italic" : undefined,
      });
    } else if (block.type === "code") add(block.text, { fontFamily: CODE_FONT });
    else if (block.type !== "rule") {
      const table = block.type === "chart" ? block.table : block;
      const sheet = sheetNames.get(table.sameAs ?? table);
      const title = spelledOut(table.title);
      add([title !== sheet && title, `→ ${report.words.table} “${sheet}”`, table.remark].filter(Boolean).join(" "), {
        textColor: `#${MUTED}`,
      });
    }
  }
  const images = style.logo &&
    logo && [
      {
        content: style.logo.bytes,
        contentType: style.logo.type === "png" ? "image/png" : "image/jpeg",
        ...logo,
        dpi: 96,
        anchor: { row: 1, column: 1 },
      },
    ];
  return {
    sheet: report.words.text,
    data: rows,
    columns: [{ width: PROSE_DIGITS }],
    showGridLines: false,
    orientation: "landscape",
    images,
  };
}

function nameSheets({ tables, words }: Report): Map<Table, string> {
  const used = new Set(["history", words.text.toLowerCase()]);
  const names = new Map<Table, string>();
  for (const table of tables) {
    const wanted = table.name.replace(/[\\/?*:[\]'\s]+/g, " ").trim() || words.table;
    const ending = (suffix: string): string =>
      wanted
        .slice(0, 31 - suffix.length)
        .replace(/\p{Cs}$/u, "")
        .trim() + suffix;
    const name = uniqueName(ending(""), used, (copy) => ending(` (${copy})`));
    names.set(table, name);
  }
  return names;
}

export function render(report: Report, style: Style): Promise<Uint8Array> {
  const names = nameSheets(report);
  const tables = [...names].map(([table, name]) => tableSheet(table, name, report, style));
  const prose = proseSheet(report, names, style);
  // With nothing to read, the workbook opens on its data.
  const hasProse = report.blocks.some(({ type }) => type === "paragraph" || type === "list");
  const fontFamily = /^(?:zh|ja|ko)/.test(report.language) ? style.eastAsianFont : style.font;
  return writeXlsxFile(hasProse ? [prose, ...tables] : [...tables, prose], { fontFamily, fontSize: 11 }).toBuffer();
}
