import type { BuiltinContext } from "../../functions/execute/tools/builtin.ts";
import { fileTools, type ReadArguments, type ReadResult } from "../../functions/execute/tools/files/index.ts";
import {
  type LoadArguments,
  type LoadResult,
  type SqlResult,
  tableTools,
} from "../../functions/execute/tools/tables/index.ts";
import type { Config } from "../../shared/config/config.ts";
import type { FileRef } from "../../shared/config/tool.ts";
import { toolContext } from "../support/tool-context.ts";

const tools = [...fileTools({} as Config), ...tableTools({} as Config)];

async function call<Result>(name: string, args: unknown, context: BuiltinContext): Promise<Result> {
  return (await tools.find((tool) => tool.name === name)?.run(args, context)) as Result;
}

export const sql = (context: BuiltinContext, query: string) => call<SqlResult>("sql", { query }, context);
export const readFile = (context: BuiltinContext, args: ReadArguments) => call<ReadResult>("read_file", args, context);
export const writeFile = (context: BuiltinContext, name: string, text: string) =>
  call<FileRef>("write_file", { name, text }, context);

/** Later queries in the context see the table, as they would through the journal. */
export async function loadTable(context: BuiltinContext, args: LoadArguments) {
  const result = await call<LoadResult>("load_table", args, context);
  const loads = [...(await context.tableLoads()), { args, result }];
  context.tableLoads = async () => loads;
  return result;
}

/** Everything in one file, with rows as lists and the notes as one text. */
export async function tableOf(content: Uint8Array | string, extension = "csv", query = "FROM t") {
  const { columns, rows, notes } = await sql(toolContext({ files: { [`t.${extension}`]: content } }), query);
  return { columns, rows: rows.map((row) => columns.map((name) => row[name])), notes: notes.join("\n") };
}
