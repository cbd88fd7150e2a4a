import { counted } from "../../../../shared/util/text.ts";
import { listed, quoted } from "../../formats/file/wording.ts";
import type { Catalog, NamedTable } from "./catalog.ts";
import type { Table } from "./load.ts";

/** Reads "VERB COLUMNS HOW: EXAMPLE." Notes that agree in `verb`, `how` and `kind` become one. */
export type ColumnNote = {
  verb: string;
  how: string;
  kind?: string;
  example?: string;
  rows?: number;
  isDoubt?: boolean;
};

/** Stands in a note for the name of the table of totals, which is known only once the file's tables are named. */
export const TOTALS_TABLE = "\0";

function grouped<T>(items: T[], keyOf: (item: T) => unknown): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = JSON.stringify(keyOf(item));
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return [...groups.values()];
}

export function mergeColumnNotes(columns: { name: string; notes: ColumnNote[] }[]): string[] {
  const all = columns.flatMap(({ name, notes }) => notes.map((note) => ({ ...note, name })));
  return grouped(all, ({ verb, how, kind }) => [verb, how, kind]).map((group) => {
    const [{ verb, how, example, isDoubt }] = group;
    const names = group.map(({ name }) => quoted(name));
    const rows = group.reduce((sum, note) => sum + (note.rows ?? 0), 0);
    const count = rows ? ` (${counted(rows, group.length > 1 ? "cell" : "row")})` : "";
    const hint = isDoubt ? " load_table can set the type." : "";
    return `${verb} ${listed(names, 20)} ${how}${count}${example ? `: ${example}` : ""}.${hint}`;
  });
}

/** What was assumed in taking the file's stem to mean this table. */
function namingNotes(table: NamedTable, { tables }: Catalog): string[] {
  const { file, stem, rivals } = table.source;
  const notes = rivals.length ? [`The table ${stem} is ${file.name}, not ${listed(rivals)}.`] : [];
  // Nobody needs telling that the first sheet was used when it is the largest, unless it is all text, as a cover is.
  const size = ({ rowCount, columns }: Table): number => rowCount * columns.length;
  const isText = ({ columns }: Table): boolean => columns.every(({ type }) => type === "VARCHAR");
  const larger = tables.filter(
    (other) => other.source === table.source && (size(other) > size(table) || (isText(table) && !isText(other))),
  );
  if (table.sheet && larger.length) {
    const others = listed(larger.map(({ names }) => names[0] ?? ""));
    notes.push(`${file.name}: The table ${stem} is the first sheet, ${table.sheet}. There is more data in ${others}.`);
  }
  return notes;
}

/** A table, and the name that a query called it by. */
type Use = { table: NamedTable; name?: string };

/** The notes of the tables that were used. What several sheets have in common is said once. */
export function notesOn(catalog: Catalog, used: Use[] = catalog.tables.map((table) => ({ table }))): string[] {
  const all = [...new Set(used.map(({ table }) => table))].flatMap((table) =>
    table.notes.map((text) => ({ table, text })),
  );
  // Notes are alike if they differ only in counts, and in the examples after the colon.
  const gist = ({ table, text }: (typeof all)[number]): unknown => [
    table.source.file.id,
    table.sheet
      ? text.replace(table.totalsName ?? "", "").replace(/: .*|\b\d[\d,]* (row|total row|cell)s?/gs, "")
      : text,
  ];
  const notes = grouped(all, gist).map(([{ table, text }, ...rest]) => {
    const sheets = [table, ...rest.filter((other) => other.text === text).map((other) => other.table)];
    const names = [...new Set(sheets.flatMap(({ sheet }) => sheet ?? []))];
    const where = names.length ? `, ${names.length > 1 ? "sheets" : "sheet"} ${listed(names, 12)}` : "";
    const others = rest.filter((other) => other.text !== text);
    if (others.some((other) => other.table === table)) {
      return [{ table, text }, ...rest].map(
        (each) => `${table.source.file.name}, sheet ${each.table.sheet}: ${each.text}`,
      );
    }
    const places = others.map(({ table: { sheet, totalsName }, text: own }) =>
      totalsName && own.includes(totalsName) ? `${sheet} (to ${totalsName})` : `${sheet}`,
    );
    return `${table.source.file.name}${where}: ${text}${places.length ? ` Likewise in ${listed(places, 12)}.` : ""}`;
  });
  const byStem = used.filter(({ table, name }) => !table.isTold && name === table.source.stem.toLowerCase());
  return [...new Set([...notes.flat(), ...byStem.flatMap(({ table }) => namingNotes(table, catalog))])];
}
