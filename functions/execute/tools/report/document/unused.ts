import { isSpreadsheet } from "../../../../../shared/answer/basis.ts";
import type { ReportFormat } from "../../../../../shared/task/schema.ts";
import { loose } from "./datasets.ts";
import type { Table } from "./model.ts";

export function cellsKey({ rows }: Table): string {
  return JSON.stringify(rows.map((row) => row.map(({ value, verbatim }) => verbatim ?? value)));
}

function headerKey({ columns }: Table): string {
  return JSON.stringify(columns.map(({ name }) => loose(name)));
}

/** Under other headings, a single row or column may be equal by chance. */
function repeats(table: Table, shown: Table): boolean {
  const { rows, columns } = table;
  if (shown.chartOnly || rows.length !== shown.rows.length || rows.length === 0) return false;
  const isComparable = (rows.length > 1 && columns.length > 1) || headerKey(table) === headerKey(shown);
  return isComparable && cellsKey(table) === cellsKey(shown);
}

type Given = { unused: Table[]; shown: Table[]; anyUsed: boolean; hasText: boolean; format: ReportFormat };
type Placed = { appended: Table[]; leftOut: Table[] };

/**
 * Sorts the datasets that no block uses. A spreadsheet holds them all. A document shows them only if its text chose
 * none, and with no caption, since a variable's name is not for readers. So their columns must tell them apart.
 */
export function placeUnused({ unused, shown, anyUsed, hasText, format }: Given): Placed {
  const fresh = unused.filter((table) => !shown.some((other) => repeats(table, other)));
  const areDistinct = new Set(fresh.map(headerKey)).size === fresh.length;
  if (isSpreadsheet(format) || (!anyUsed && areDistinct)) return { appended: fresh, leftOut: [] };
  if (hasText) return { appended: [], leftOut: fresh };
  // With no text, and the same columns, their names are all that tells them apart.
  return { appended: fresh.map((table) => ({ ...table, remark: table.name })), leftOut: [] };
}
