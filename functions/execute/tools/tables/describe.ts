import type { FileInfo, TaskFiles } from "../../../../shared/config/tool.ts";
import { counted } from "../../../../shared/util/text.ts";
import { clipToLine } from "../../formats/file/wording.ts";
import { withLoader } from "./cache.ts";
import { type NamedTable, openCatalog } from "./catalog.ts";
import { identifier, withDatabase } from "./duckdb.ts";
import { tableFiles } from "./names.ts";

type Spelling = (name: string) => string;

const TABLES_IN_FULL = 5;
let keywords: Set<string> | undefined;

/** Gives a name as it must be written in SQL. */
export async function sqlSpelling(): Promise<Spelling> {
  keywords ??= await withDatabase(undefined, async (db) => {
    const sql = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'";
    return new Set((await db.rows<[string]>(sql)).flat());
  });
  return (name) => (/^[a-z_]\w*$/i.test(name) && !keywords?.has(name.toLowerCase()) ? name : identifier(name));
}

/** As many items as fit in `room` characters. */
export function within(items: string[], room: number, separator = ", "): string {
  let used = 0;
  const kept = items.filter((item) => {
    used += item.length + separator.length;
    return used <= room;
  });
  const rest = items.length - kept.length;
  return [...kept, ...(rest ? [`… ${rest} more`] : [])].join(separator);
}

export function columnList({ columns }: NamedTable, spell: Spelling, room: number): string {
  const typed = columns.map(({ name, type }) => `${spell(name)} ${clipToLine(type, 120)}`);
  return within(typed, room);
}

/** `earlier` are the tables that have been described. */
function profileTable(table: NamedTable, earlier: NamedTable[], spell: Spelling): string {
  const { names, sheet, rowCount, columns, sample } = table;
  const twin = table.notes.length > 0 && earlier.find((other) => other.notes.join() === table.notes.join());
  const notes = twin ? [`as for ${spell(twin.names[0] ?? "")}`] : table.notes;
  const size = `${counted(rowCount, "row")}, ${counted(columns.length, "column")}`;
  const heading = `  table ${spell(names[0] ?? "")}${sheet ? ` (sheet ${sheet})` : ""}: ${size}`;
  const clipped = notes.map((note) => clipToLine(note, 260));
  const noted = notes.length ? [`    notes: ${within(clipped, 400, " ")}`] : [];
  // Columns matter most to a planner, so they take the room that notes leave, and rows get the rest.
  const room = 1100 - heading.length - noted.join("").length;
  const listing = `    columns: ${columnList(table, spell, room - 240)}`;
  const cells = sample.map((row) => row.map((value) => JSON.stringify(value)));
  const rows = cells.map((row) => `    [${within(row, (room - listing.length) / 3)}]`);
  return [heading, listing, ...rows, ...noted].join("\n");
}

/** Gives nothing for a file with no tables. */
export async function profileTables(
  file: FileInfo,
  files: TaskFiles,
  signal: AbortSignal,
): Promise<string | undefined> {
  const all = tableFiles(files.list());
  const source = all.find((candidate) => candidate.file.id === file.id);
  if (!source) return `${file.name}: replaced by a later file of the same name.`;
  const { tables, failures } = await withLoader(files, signal, (load) => openCatalog([source], all, load));
  if (failures[0]) throw failures[0].error;
  if (tables.length === 0) return undefined;
  const spell = await sqlSpelling();
  const others = tables
    .slice(TABLES_IN_FULL)
    .map(({ names, rowCount }) => `${spell(names[0] ?? "")} (${counted(rowCount, "row")})`);
  return [
    `${file.name}: for sql`,
    ...tables.slice(0, TABLES_IN_FULL).map((table, at) => profileTable(table, tables.slice(0, at), spell)),
    ...(others.length ? [`  more tables (see DESCRIBE and SHOW TABLES): ${within(others, 800)}`] : []),
  ].join("\n");
}
