import { ErrandError, messageOf } from "../../../../shared/util/errors.ts";
import type { BuiltinContext } from "../builtin.ts";
import { withLoader } from "./cache.ts";
import { type Catalog, mayOwn, openCatalog } from "./catalog.ts";
import { columnList, sqlSpelling, within } from "./describe.ts";
import { withDatabase } from "./duckdb.ts";
import type { SqlResult } from "./index.ts";
import { currentLoads } from "./load-table.ts";
import { type TableFile, tableFiles } from "./names.ts";
import { notesOn } from "./notes.ts";
import { parseStatement } from "./statement.ts";
import { runOnViews } from "./views.ts";

/** Says what exists, so that a model can repair its query. */
async function explain(error: unknown, catalog: Catalog): Promise<ErrandError> {
  const spell = await sqlSpelling();
  const room = Math.max(300, 3000 / catalog.tables.length);
  const tables = catalog.tables.map((table) => `${spell(table.names[0] ?? "")}(${columnList(table, spell, room)})`);
  const cause = messageOf(error)
    .replace(/\nDid you mean "[^\n]*"\?/, "")
    .replace(/\s*Candidate functions:(\s*\w+\(.*)+/, "")
    .slice(0, 1000);
  // A column that was kept as text is the usual cause of a wrong type, and only its note says why it was.
  const notes = notesOn(catalog);
  const lines = [
    cause,
    ...notes.filter((note) => / as text: /.test(note)).slice(0, 5),
    ...(/"rowid"/.test(cause) ? ["Rows are in the file's order: number them with row_number() OVER ()."] : []),
    ...(/file system operations/i.test(cause) ? ["Name a table, not a file: FROM sales, not FROM sales.csv."] : []),
    tables.length
      ? `Tables:\n${within(tables, 4000, "\n")}`
      : "There are no tables: no readable CSV, XLSX, JSON or Parquet file is attached.",
    ...catalog.failures.slice(0, 5).map((failure) => messageOf(failure.error)),
  ];
  return new ErrandError("bad_query", lines.join("\n"));
}

export async function runQuery(query: string, context: BuiltinContext): Promise<SqlResult> {
  const { files, signal, note } = context;
  const all = tableFiles(files.list());
  const loads = await currentLoads(context, all);
  return withLoader(files, signal, (load) =>
    withDatabase(signal, async (db) => {
      let catalog: Catalog | undefined;
      try {
        const statement = await parseStatement(db, query);
        const isWanted = (source: TableFile): boolean =>
          statement.listsTables || statement.tables.some((name) => mayOwn(source, name));
        const told = loads.filter(({ source, table }) => isWanted(source) || isWanted({ ...source, stem: table }));
        const opened = await openCatalog(all.filter(isWanted), all, load, told);
        const used = statement.tables.flatMap((name) => {
          const table = opened.tables.find(({ names }) => names.some((known) => known.toLowerCase() === name));
          const failure = opened.failures.find(({ source }) => mayOwn(source, name));
          if (!table && failure) throw failure.error;
          return table ? [{ table, name }] : [];
        });
        if (used.length > 0) catalog = opened;
        const needed = statement.listsTables ? opened.tables : used.map(({ table }) => table);
        const result = await runOnViews(db, needed, query, statement);
        const notes = [...notesOn(opened, used), ...result.notes];
        for (const text of notes) note(text);
        return { ...result, notes };
      } catch (error) {
        signal.throwIfAborted();
        // DuckDB's errors are plain. Any other has its own message, or is a storage fault that may be retried.
        if ((error as Error).name !== "Error" || "code" in (error as Error)) throw error;
        const lacksTable = messageOf(error).startsWith("Catalog Error: Table");
        throw await explain(error, catalog && !lacksTable ? catalog : await openCatalog(all, all, load, loads));
      }
    }),
  );
}
