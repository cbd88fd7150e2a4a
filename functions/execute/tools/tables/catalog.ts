import { messageOf } from "../../../../shared/errors.ts";
import { listed } from "../files/wording.ts";
import type { LoadedFile } from "./cache.ts";
import { uniqueName } from "./header.ts";
import type { Table } from "./load.ts";
import type { TableFile } from "./names.ts";

/** `names` holds every name that the table answers to, the usual one first. */
export type NamedTable = Table & { names: string[]; path: string; source: TableFile };
export type Catalog = { tables: NamedTable[]; failures: { source: TableFile; error: unknown }[] };

export function mayOwn({ stem, file }: TableFile, name: string): boolean {
  const wanted = name.toLowerCase();
  return `${wanted}_`.startsWith(`${stem.toLowerCase()}_`) || wanted === file.name.toLowerCase();
}

/** Loads and names the tables of `wanted`. A sheet never takes the name of any file in `all`. */
export async function openCatalog(
  wanted: TableFile[],
  all: TableFile[],
  load: (file: TableFile["file"]) => Promise<LoadedFile>,
): Promise<Catalog> {
  const taken = new Set(all.map(({ stem }) => stem.toLowerCase()));
  const catalog: Catalog = { tables: [], failures: [] };
  for (const source of wanted) {
    try {
      const { path, tables } = await load(source.file);
      for (const table of tables) {
        const names = table.suffixes.map((suffix) => (suffix ? uniqueName(source.stem + suffix, taken) : source.stem));
        // Models often write FROM 'sales.csv'.
        if (table.suffixes[0] === "") names.push(uniqueName(source.file.name, taken));
        catalog.tables.push({ ...table, names, path, source });
      }
    } catch (error) {
      catalog.failures.push({ source, error });
    }
  }
  return catalog;
}

export function failureMessages({ failures }: Catalog): string[] {
  return failures.map(({ error }) => messageOf(error));
}

/** What was assumed in reading the table, and in taking `name` to mean it. */
export function notesOn(table: NamedTable, name: string, { tables }: Catalog): string[] {
  const { file, stem, rivals } = table.source;
  const notes = table.notes.map((note) => `${file.name}${table.sheet ? `, sheet ${table.sheet}` : ""}: ${note}`);
  if (name !== stem.toLowerCase()) return notes;
  if (rivals.length) notes.push(`The table ${stem} is ${file.name}, not ${listed(rivals)}.`);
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
