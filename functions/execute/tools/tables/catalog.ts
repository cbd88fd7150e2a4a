import { uniqueName } from "../../../../shared/util/unique-name.ts";
import type { LoadedFile, Loader } from "./cache.ts";
import type { LoadOptions } from "./index.ts";
import type { Table } from "./load.ts";
import type { TableFile } from "./names.ts";
import { TOTALS_TABLE } from "./notes.ts";

/** `names` holds every name that the table answers to, the usual one first. */
export type NamedTable = Table & {
  names: string[];
  path: string;
  source: TableFile;
  totalsName?: string;
  /** Whether `load_table` made it. */
  isTold?: boolean;
};
export type Catalog = { tables: NamedTable[]; failures: { source: TableFile; error: unknown }[] };
/** A call of `load_table`. With no `name`, the table has its usual ones. */
export type Load = { source: TableFile; name?: string; options: LoadOptions; notes: string[] };

export function mayOwn({ stem, file }: TableFile, name: string): boolean {
  const wanted = name.toLowerCase();
  return `${wanted}_`.startsWith(`${stem.toLowerCase()}_`) || wanted === file.name.toLowerCase();
}

function usualNames({ suffixes }: Table, { stem, file }: TableFile, taken: Set<string>): string[] {
  const names = suffixes.map((suffix) => (suffix ? uniqueName(stem + suffix, taken) : stem));
  // Models often write FROM 'sales.csv'.
  return suffixes[0] === "" ? [...names, uniqueName(file.name, taken)] : names;
}

/**
 * Loads and names the tables of `loads`, newest first, and then those of `wanted` that they do not replace. A sheet
 * never takes the name of any file in `all`.
 */
export async function openCatalog(
  wanted: TableFile[],
  all: TableFile[],
  load: Loader,
  loads: Load[] = [],
): Promise<Catalog> {
  const taken = new Set(all.map(({ stem }) => stem.toLowerCase()));
  const claimed = new Set<string>();
  const replaced = new Map<TableFile, Set<number>>();
  const complete = new Set<TableFile>();
  const catalog: Catalog = { tables: [], failures: [] };

  const add = ({ path, tables }: LoadedFile, source: TableFile, namesOf: (table: Table) => string[], told?: Load) => {
    const named = tables.map((table) => ({
      ...table,
      names: namesOf(table).filter((name) => !claimed.has(name.toLowerCase())),
    }));
    for (const table of named.filter(({ names }) => names.length > 0)) {
      const totalsName = named.find(({ part, isTotals }) => isTotals && part === table.part)?.names[0];
      const notes = table.notes.map((note) => note.replace(TOTALS_TABLE, () => totalsName ?? "a table of totals"));
      catalog.tables.push({
        ...table,
        path,
        source,
        totalsName,
        isTold: !!told,
        notes: [...(told?.notes ?? []), ...notes],
      });
      for (const name of table.names) claimed.add(name.toLowerCase());
    }
  };
  const addUsual = (loaded: LoadedFile, source: TableFile, told?: Load): void => {
    const parts = replaced.get(source) ?? new Set();
    const tables = loaded.tables.filter(({ part }) => !parts.has(part));
    add({ ...loaded, tables }, source, (table) => usualNames(table, source, taken), told);
    for (const { part } of tables) parts.add(part);
    replaced.set(source, parts);
    if (parts.size === loaded.parts) complete.add(source);
  };

  for (const told of loads) {
    const { source, name } = told;
    // This load has worked before. To go on without it would be to read the table as it was told not to be read.
    const loaded = await load(source.file, told.options);
    const usual = loaded.tables.slice(0, 1).flatMap((table) => usualNames(table, source, new Set()));
    if (name === undefined || usual.some((each) => each.toLowerCase() === name.toLowerCase())) {
      addUsual(loaded, source, told);
    } else add(loaded, source, ({ isTotals }) => [isTotals ? `${name}_totals` : name], told);
  }
  for (const source of wanted.filter((each) => !complete.has(each))) {
    try {
      addUsual(await load(source.file), source);
    } catch (error) {
      catalog.failures.push({ source, error });
    }
  }
  return catalog;
}
