import { notesIn } from "../../../../shared/answer/basis.ts";
import { checkCitations, notesOnLinks } from "../../../../shared/answer/citations.ts";
import { urlsIn } from "../../../../shared/answer/links.ts";
import type { Theme } from "../../../../shared/config/theme.ts";
import type { FileRef } from "../../../../shared/config/tool.ts";
import type { ReportFormat } from "../../../../shared/task/schema.ts";
import { safeFileName } from "../../../../shared/util/file-name.ts";
import { isObject } from "../../../../shared/util/json.ts";
import { uniqueName } from "../../../../shared/util/unique-name.ts";
import type { BuiltinContext } from "../builtin.ts";
import type { Report } from "./document/model.ts";
import { parseReport } from "./document/parse.ts";
import { unwrapped } from "./document/unwrap.ts";
import { proseAsCsv, tableAsCsv } from "./formats/csv.ts";
import { type Style, styleOf } from "./formats/style.ts";
import type { ReportArguments } from "./index.ts";

type Renderer = { render(report: Report, style: Style): Promise<Uint8Array | string> | string };

/** `tableRows` is the most rows of one table that anyone would page through. Longer tables also get a CSV file. */
const FORMATS: Record<Exclude<ReportFormat, "csv">, { tableRows: number; load(): Promise<Renderer> }> = {
  html: { tableRows: 5000, load: () => import("./formats/html.ts") },
  md: { tableRows: 5000, load: () => import("./formats/markdown.ts") },
  pptx: { tableRows: 120, load: () => import("./formats/pptx.ts") },
  docx: { tableRows: 1000, load: () => import("./formats/docx.ts") },
  xlsx: { tableRows: 1_048_575, load: () => import("./formats/xlsx.ts") },
};

/** A note may say how to read its file another way, which a report's reader cannot do. */
const ADVICE = / (?:load_table can|If letters look wrong,) [^.]*\./g;

function stemOf(text: string): string {
  const words = text.replace(/\.(?:html|md|pptx|docx|xlsx|csv)$/i, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? ["report"];
  return [...words.join("-")].slice(0, 60).join("").replace(/-$/, "");
}

/** Gives each file of one call a name of its own. */
function createWriter(title: string, { files }: BuiltinContext) {
  const used = new Set<string>();
  return (extension: string, content: Uint8Array | string, part?: { name: string }): Promise<FileRef> => {
    const stem = stemOf(part ? `${[...title].slice(0, 30).join("")} ${part.name}` : title);
    const name = uniqueName(`${stem}.${extension}`, used, (copy) => `${stem}-${copy}.${extension}`);
    return files.write(safeFileName(name), content);
  };
}

async function writeCsv(report: Report, context: BuiltinContext): Promise<FileRef> {
  const write = createWriter(report.title, context);
  const [first, ...others] = report.tables;
  if (!first) {
    context.note("The report has no table, so the CSV file holds its text, one paragraph to a row.");
    return write("csv", proseAsCsv(report, context.note));
  }
  const file = await write("csv", tableAsCsv(first, report, context.note), others.length ? first : undefined);
  const names = [file.name];
  for (const table of others) names.push((await write("csv", tableAsCsv(table, report, context.note), table)).name);
  if (others.length) context.note(`A CSV file holds one table, so each has its own: ${names.join(", ")}.`);
  if (report.blocks.some(({ type }) => type !== "table" && type !== "heading")) {
    context.note("CSV holds only the report's tables. Ask for xlsx to keep its text too.");
  }
  if (report.notes.length) {
    const { name } = await write("txt", `${report.notes.join("\n")}\n`, { name: report.words.notes });
    context.note(`A CSV file has no place for notes, so those on its figures are in ${name}.`);
  }
  return file;
}

/** A list of references may come as rows of data. */
function urlsInTables({ tables }: Report): string[] {
  return tables.flatMap(({ rows }) =>
    rows.flat().flatMap(({ value }) => (typeof value === "string" ? urlsIn(value) : [])),
  );
}

export async function makeReport(args: ReportArguments, theme: Theme, context: BuiltinContext): Promise<FileRef> {
  const { title, markdown, format = "html", data = {} } = args;
  const evidence = await context.evidence();
  const checked = checkCitations(unwrapped(markdown, context.note), evidence);
  const results = Object.values(data).filter((each) => isObject(each) && Array.isArray(each.rows));
  const dataNotes = [...((await evidence.notesBehind?.(args)) ?? []), ...results.flatMap(notesIn)].map((note) =>
    note.replace(ADVICE, ""),
  );
  const { report, notes } = parseReport({
    title,
    markdown: checked.markdown,
    data,
    format,
    sources: evidence.sources,
    dataNotes,
  });
  const onData = notesOnLinks(urlsInTables(report), evidence);
  for (const note of [...checked.notes, ...onData, ...notes]) context.note(note);
  if (format === "csv") return writeCsv(report, context);

  const { tableRows, load } = FORMATS[format];
  const [{ render }, style] = await Promise.all([load(), styleOf(theme, report.language)]);
  const write = createWriter(report.title, context);
  for (const table of report.tables) {
    if (table.rows.length <= tableRows || (table.chartOnly && format !== "xlsx")) continue;
    const whole = await write("csv", tableAsCsv(table, report, context.note), table);
    const [shown, total] = [tableRows.toLocaleString("en"), table.rows.length.toLocaleString("en")];
    table.remark = report.words.firstRows
      .replace("{shown}", shown)
      .replace("{total}", total)
      .replace("{file}", whole.name);
    table.rows = table.rows.slice(0, tableRows);
    context.note(`The table "${table.name}" shows its first ${shown} rows. All ${total} are in ${whole.name}.`);
  }
  const file = await write(format, await render(report, style));
  for (const table of report.leftOut) {
    const { name } = await write("csv", tableAsCsv(table, report, context.note), table);
    context.note(`No chart or table of ${file.name} uses the data "${table.name}". Its rows are in ${name}.`);
  }
  return file;
}
