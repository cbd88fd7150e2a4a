import type { FileInfo } from "../../../../shared/config/tool.ts";
import { isEncoding } from "../../formats/file/decode.ts";
import { splitName } from "../../formats/file/format.ts";
import { badOption, quoted } from "../../formats/file/wording.ts";
import type { BuiltinContext } from "../builtin.ts";
import { withLoader } from "./cache.ts";
import { type Load, type NamedTable, openCatalog } from "./catalog.ts";
import type { LoadArguments, LoadResult } from "./index.ts";
import { type TableFile, tableFiles } from "./names.ts";
import { notesOn } from "./notes.ts";

/** Nothing, if the table's name has passed to a later file of the same name. */
function loadOf(file: FileInfo, { file: _, name, ...options }: LoadArguments, all: TableFile[]): Load | undefined {
  const own = all.find((each) => each.file.id === file.id);
  const later = own ? undefined : all.find((each) => each.file.name === file.name);
  if (later && (name ?? later.stem).toLowerCase() === later.stem.toLowerCase()) return undefined;
  const source = own ?? { file, stem: name ?? splitName(file.name).stem, rivals: [] };
  const notes = later ? [`The table ${name} is from an earlier file of this name.`] : [];
  // In one order, since they are part of the cache's key.
  const sorted = Object.entries(options).sort(([a], [b]) => a.localeCompare(b));
  return { source, name, options: Object.fromEntries(sorted), notes };
}

/** The conversation's calls of `load_table` that still hold, newest first, each with the name that it gave. */
export async function currentLoads(context: BuiltinContext, all: TableFile[]): Promise<(Load & { table: string })[]> {
  const files = context.files.list();
  const latest = new Map<string, Load & { table: string }>();
  for (const { args, result } of (await context.tableLoads()).toReversed()) {
    const file = files.find(({ id }) => id === result.file.id);
    const load = file && loadOf(file, args as LoadArguments, all);
    const key = result.name.toLowerCase();
    if (load && !latest.has(key)) latest.set(key, { ...load, table: result.name });
  }
  return [...latest.values()];
}

/** Only checks and describes the table. The step's record in the journal is what later queries go by. */
export async function loadTable(args: LoadArguments, { files, signal, note }: BuiltinContext): Promise<LoadResult> {
  if (args.encoding !== undefined && !isEncoding(args.encoding)) {
    throw badOption(`${quoted(args.encoding)} is not an encoding. Some that are: utf-8, windows-1252, gbk, shift_jis.`);
  }
  const file = files.find(args.file);
  const all = tableFiles(files.list());
  const load = loadOf(file, args, all);
  if (!load) throw badOption(`A later file is also called ${file.name}, so give this one's table another name.`);
  const catalog = await withLoader(files, signal, (loader) => openCatalog([], all, loader, [load]));
  const table = catalog.tables[0] as NamedTable;
  const notes = notesOn(catalog, [{ table }]);
  for (const text of notes) note(text);
  return {
    name: args.name ?? table.names[0] ?? "",
    file: { id: file.id, name: file.name },
    columns: table.columns.map(({ name }) => name),
    types: Object.fromEntries(table.columns.map(({ name, type }) => [name, type])),
    rowCount: table.rowCount,
    notes,
  };
}
