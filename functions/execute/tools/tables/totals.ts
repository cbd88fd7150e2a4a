import type { TypedColumn } from "./columns.ts";
import { type Database, literal } from "./duckdb.ts";
import { CELLS, lastRowId } from "./grid.ts";
import type { Row } from "./header.ts";

/** A row that may sum the others. Without a label, it is a last row whose first cell is blank. */
export type Candidate = { id: number; label?: string; cells: Row };

const WORDS = "(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:summe)?|totale|totaal|итого|[合总總小][计計]|汇总";
const LABEL = `(?:${WORDS})(?:[ :：(].*)?|.+ (?:sub)?total|.+(?:[合总總小][计計]|汇总)`;
const MOST_CANDIDATES = 2000;

export async function findCandidates(db: Database, columns: number[]): Promise<Candidate[]> {
  const label = `coalesce(${columns.slice(0, 3).map((index) => `c${index}`)})`;
  const isLabelled = `regexp_full_match(${label}, ${literal(LABEL)}, 'i')`;
  const rows = await db.rows<[number, string | null, ...Row]>(`
    SELECT rowid::DOUBLE, if(${isLabelled}, ${label}, NULL), ${CELLS} FROM grid
    WHERE ${isLabelled} OR (c${columns[0]} IS NULL AND rowid = ${await lastRowId(db)})
    LIMIT ${MOST_CANDIDATES + 1}`);
  return rows.map(([id, text, ...cells]) => ({ id, label: text ?? undefined, cells }));
}

/** In a financial statement "Total revenue" and "Total costs" are the very rows that people ask for. */
function areLineItems(candidates: Candidate[]): boolean {
  return candidates.length > 1 && candidates.some(({ label = "" }) => /^total \p{L}/iu.test(label));
}

/** The candidates whose numbers are the sums of the rows above, of those since the last total, or of all rows. */
export async function provenTotals(
  db: Database,
  candidates: Candidate[],
  columns: TypedColumn[],
): Promise<Candidate[]> {
  const values = columns.filter(({ isNumber }) => isNumber).map(({ value }) => `(${value})::DOUBLE`);
  if (values.length === 0 || candidates.length > MOST_CANDIDATES || areLineItems(candidates)) return [];
  const isCandidate = `(rowid IN (${candidates.map(({ id }) => id)}))::INTEGER`;
  // Odd parts are the candidates, and even parts the rows between them. The first figure of each list counts rows.
  const parts = new Map(
    await db.rows<[number, (number | null)[]]>(`
      SELECT part::DOUBLE, [count(*)::DOUBLE, ${values.map((value) => `sum(${value})`)}]
      FROM (SELECT 2 * sum(${isCandidate}) OVER (ROWS UNBOUNDED PRECEDING) - ${isCandidate} AS part, * FROM grid)
      GROUP BY part`),
  );
  const plus = (sums: number[], at: number): number[] =>
    sums.map((sum, column) => sum + (parts.get(2 * at)?.[column] ?? 0));
  const zeros: number[] = Array(values.length + 1).fill(0);
  const all = [...candidates.keys(), candidates.length].reduce(plus, zeros);
  let above = zeros;

  return candidates.filter(({ label }, at) => {
    const own = [null, ...(parts.get(2 * at + 1)?.slice(1) ?? [])];
    const sinceLast = plus(zeros, at);
    above = plus(above, at);
    const stated = own.filter(Boolean).length;
    // Formulas with no saved result leave a bare label.
    if (stated === 0) return label !== undefined && own.every((value) => value === null) && above[0] === all[0];
    // Published totals are often sums of unrounded figures; and some cells of a total row are averages.
    const tolerance = label ? 1e-3 : 1e-9;
    const agrees = (sum: number[]): boolean =>
      own.filter((value, column) => value && Math.abs(value - (sum[column] ?? 0)) <= Math.abs(value) * tolerance)
        .length >= (label ? stated / 3 : stated);
    const fewestRows = label ? (candidates.length > 1 ? 1 : 2) : 3;
    return [above, sinceLast, all].some((sum) => (sum[0] ?? 0) >= fewestRows && agrees(sum));
  });
}
