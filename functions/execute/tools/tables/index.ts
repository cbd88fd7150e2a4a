import * as z from "zod";
import { jsonObjectSchema } from "../../../../shared/validation.ts";
import type { BuiltinGroup, Tool } from "../builtin.ts";

const parameters = z.object({ query: z.string().min(1) });
const returns = z.object({ columns: z.array(z.string()), rows: z.array(jsonObjectSchema), notes: z.array(z.string()) });
export type SqlResult = z.infer<typeof returns>;

const sql: Tool<z.infer<typeof parameters>> = {
  name: "sql",
  description: "Runs one DuckDB SELECT over the CSV, Excel, JSON and Parquet files, each a table named by its stem.",
  parameters,
  returns,
  effect: "read",
  concurrency: 4,
  run: async ({ query }, context) => (await import("./query.ts")).runQuery(query, context),
};

export const tableTools: BuiltinGroup = () => [sql];
