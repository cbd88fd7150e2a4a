import type { PostgresSettings } from "../../../../shared/config/executors.ts";
import { type Connecting, inTransaction } from "./session.ts";
import { accessTo, qualified } from "./tables.ts";

/** `shown` is the name as a statement has to spell it. */
type TableInfo = { schema: string; name: string; shown: string; columns: string[] | null };

const BRIEFING_CHARACTERS = 8000;

const TABLES = `
  SELECT nspname AS schema, relname AS name, c.oid::regclass::text AS shown, (
    SELECT array_agg(concat_ws(' ', quote_ident(attname),
      coalesce(
        (SELECT 'enum(' || string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) || ')'
         FROM pg_enum WHERE enumtypid = atttypid),
        format_type(atttypid, atttypmod)),
      (SELECT string_agg(CASE contype WHEN 'p' THEN 'key' ELSE 'references ' || confrelid::regclass END, ' ')
       FROM pg_constraint WHERE conrelid = c.oid AND contype IN ('p', 'f') AND attnum = ANY(conkey))
    ) ORDER BY attnum)
    FROM pg_attribute
    WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND has_column_privilege(c.oid, attnum, 'SELECT, INSERT')
  ) AS columns
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
    AND (nspname || '.' || relname = ANY($1) OR (nspname || '.*' = ANY($1) AND NOT relispartition))
  ORDER BY 1, 2`;

/** The listed tables that exist, and of which the database role may use some column. */
export async function listTables(settings: PostgresSettings, context: Connecting): Promise<TableInfo[]> {
  const listed = [...settings.read, ...settings.write].map((entry) => qualified(settings, entry));
  const { rows } = await inTransaction(settings, "read", context, (client) =>
    client.query<TableInfo>(TABLES, [listed]),
  );
  return rows.filter(({ columns }) => columns);
}

export async function describeTables(settings: PostgresSettings, context: Connecting): Promise<string> {
  const lines = ["PostgreSQL tables for db_query:"];
  const unshown: string[] = [];
  let left = BRIEFING_CHARACTERS;
  for (const { schema, name, shown, columns } of await listTables(settings, context)) {
    const access = accessTo(settings, schema, name) === "write" ? " -- db_write may change it" : "";
    const line = `${shown}(${columns?.join(", ")})${access}`;
    if (line.length > left) unshown.push(shown);
    else {
      lines.push(line);
      left -= line.length;
    }
  }
  if (unshown.length > 0) lines.push(`Also, with columns that SELECT * … LIMIT 1 shows: ${unshown.join(", ")}`);
  return lines.join("\n");
}
