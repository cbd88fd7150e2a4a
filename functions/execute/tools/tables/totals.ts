import type { TypedColumn } from "./columns.ts";
import type { Database } from "./duckdb.ts";
import type { Grid } from "./grid.ts";
import { filled } from "./header.ts";
import { digitsOf } from "./precision.ts";
import { significantDigits } from "./result.ts";
import { type Candidate, MOST_CANDIDATES } from "./total-labels.ts";
import { formattedNumber, isReadBy, type ValueFormat } from "./value-formats.ts";

type Metrics = { sum: number; min: number; max: number; count: number };
/** Some rows, by their figures in each column of numbers. `words` are the cells of the first and the last. */
type Span = { rows: number; figures: (Metrics | undefined)[]; words: string[] };
type NumberColumn = TypedColumn & { reading: ValueFormat };
/** `digits` counts those of the figures that add up, which says how unlikely a coincidence is. */
type Proof = { digits: number; rows: number; namesGroup: boolean };

const NO_ROWS: Span = { rows: 0, figures: [], words: [] };

function joined(a: Span, b: Span): Span {
  if (a.rows === 0 || b.rows === 0) return a.rows ? a : b;
  const figures = a.figures.map((x, at) => {
    const y = b.figures[at];
    if (!x || !y) return x ?? y;
    return { sum: x.sum + y.sum, min: Math.min(x.min, y.min), max: Math.max(x.max, y.max), count: x.count + y.count };
  });
  return { rows: a.rows + b.rows, figures, words: b.words };
}

/** A total may be written with a currency sign or more decimals than the rows that it sums. */
function anyNumber(cell: string, reading: ValueFormat): string {
  const by = (each: ValueFormat): string => `CASE WHEN ${isReadBy(each, cell)} THEN ${each.convert(cell)} END`;
  if (reading.note || reading.hasUnits) return by(reading);
  return `coalesce(try_cast(${cell} AS DOUBLE), ${by(formattedNumber("decimal point"))}, ${by(formattedNumber("decimal comma"))})`;
}

/** Odd parts are the candidates, and even parts the rows between them. */
async function partsOf(
  db: Database,
  candidates: Candidate[],
  columns: TypedColumn[],
  numbers: NumberColumn[],
): Promise<Map<number, Span>> {
  const isCandidate = `(rowid IN (${candidates.map(({ id }) => id)}))::INTEGER`;
  const parted = `(SELECT 2 * sum(${isCandidate}) OVER (ROWS UNBOUNDED PRECEDING) - ${isCandidate} AS part, rowid AS id, * FROM grid)`;
  const cells = `[${columns.map(({ index }) => `c${index}`)}]`;
  const spans = await db.rows<[number, number, (string | null)[]]>(`
    SELECT part::DOUBLE, count(*)::DOUBLE, arg_min(${cells}, id) || arg_max(${cells}, id) FROM ${parted} GROUP BY part`);
  const parts = new Map<number, Span>(
    spans.map(([part, rows, words]) => [part, { rows, figures: numbers.map(() => undefined), words: filled(words) }]),
  );
  // One query for each way of reading, as an expression for each column would make a wide table slow.
  for (const reading of new Set(numbers.map((column) => column.reading))) {
    const places = numbers.flatMap((column, at) => (column.reading === reading ? [{ at, index: column.index }] : []));
    const found = await db.rows<[number, number, Metrics]>(`
      SELECT part::DOUBLE, place, {sum: fsum(x), min: min(x), max: max(x), count: count(*)::DOUBLE} FROM (
        SELECT part, place, ${anyNumber("cell", reading)} AS x FROM (
          SELECT part, unnest([${places.map(({ at }) => at)}]) AS place, unnest([${places.map(({ index }) => `c${index}`)}]) AS cell
          FROM ${parted}))
      WHERE isfinite(x) GROUP BY part, place`);
    for (const [part, at, figures] of found) (parts.get(part) as Span).figures[at] = figures;
  }
  return parts;
}

/** Whether the candidate's figures are the span's sums. Its other figures must be such as a total row has. */
function proofBy(span: Span, { label, cells }: Candidate, own: Span, numbers: NumberColumn[]): Proof | undefined {
  const count = { sums: 0, digits: 0, within: 0, wrong: 0 };
  for (const [at, { index, reading }] of numbers.entries()) {
    const value = own.figures[at]?.sum;
    if (value === undefined) continue;
    const { sum, min, max, count: terms } = span.figures[at] ?? { sum: 0, min: 0, max: 0, count: 0 };
    const half = 10 ** -digitsOf([cells[index] ?? ""], reading).scale / 2;
    const noise = Math.max(-min, max) * 1e-12 * terms;
    // Published totals are often sums of unrounded figures.
    const rounding = label ? Math.min(half * (terms + 1), Math.abs(value) * 1e-3) : 0;
    if (Math.abs(value - sum) <= noise + rounding) {
      if (min === 0 && max === 0) continue;
      count.sums++;
      count.digits += Math.max(significantDigits(String(value)).length, String(Math.trunc(Math.abs(value))).length);
    } else if (value < min || value > max) count.wrong++;
    // What is neither the group's key nor its mean may be a rate, or just another row's figure.
    else if (Math.abs(value - sum / terms) > half || !label) count.within++;
  }
  const { sums, digits, within, wrong } = count;
  const subject = label?.subject?.toLowerCase();
  const namesGroup = span.words.some((word) => word.toLowerCase() === subject);
  const isPlain = label?.form === "bare" || namesGroup;
  const fits = isPlain
    ? (wrong === 0 || (sums > wrong && digits > 3)) && (within === 0 || digits > 2 || namesGroup)
    : wrong === 0 && (within === 0 || (label !== undefined && digits > 3));
  return sums > 0 && fits ? { digits, rows: span.rows, namesGroup } : undefined;
}

/** Whether a row that adds up is a total beyond doubt. `peers` counts the rows that add up with a label of its form. */
function convinces({ label, isLast, cells }: Candidate, proof: Proof, peers: number, columns: TypedColumn[]): boolean {
  if (!label) {
    return proof.rows > 2 && columns.every(({ index, reading }) => reading?.kind === "number" || cells[index] === null);
  }
  if (proof.namesGroup && (proof.rows > 1 || peers > 1)) return true;
  // In a financial statement "Total revenue" and "Total costs" are the very rows that people ask for.
  if (label.form === "after") return isLast && peers === 1 && proof.rows > 1 && proof.digits > 1;
  return peers > 1 || (proof.rows > 1 && (isLast || proof.digits > (label.form === "bare" ? 1 : 2)));
}

/** The candidates whose figures are the sums of their group, of the groups above, or of all rows. */
export async function provenTotals(
  db: Database,
  grid: Grid,
  candidates: Candidate[],
  columns: TypedColumn[],
): Promise<Candidate[]> {
  const numbers = columns.filter((column): column is NumberColumn => column.reading?.kind === "number");
  if (numbers.length === 0 || candidates.length >= MOST_CANDIDATES - 1) return [];
  const parts = await partsOf(db, candidates, columns, numbers);
  const part = (at: number): Span => parts.get(at) ?? NO_ROWS;
  const all = [...parts].reduce((span, [at, each]) => (at % 2 ? span : joined(span, each)), NO_ROWS);
  const proofs = new Map<Candidate, Proof>();
  // The rows since the last total of each level, the lowest first; and all those above, with and without candidates.
  let levels = [NO_ROWS];
  let above = NO_ROWS;
  let plainAbove = NO_ROWS;
  let level = 0;

  for (const [at, candidate] of candidates.entries()) {
    const [before, own, after] = [part(2 * at), part(2 * at + 1), part(2 * at + 2)];
    if (before.rows > 0) level = 0;
    levels = levels.map((span) => joined(span, before));
    above = joined(above, before);
    plainAbove = joined(plainAbove, before);
    // A total may head its rows, but then only a label that leaves no doubt will do.
    const below = candidate.label?.form === "after" ? [] : [after, all];
    const spans = [levels[level] ?? above, before, above, plainAbove, ...(candidate.label ? below : [])];
    const found = spans.flatMap((span) => proofBy(span, candidate, own, numbers) ?? []);
    const proof = found.find(({ namesGroup }) => namesGroup) ?? found.find(({ rows }) => rows > 1) ?? found[0];
    if (proof) proofs.set(candidate, proof);
    if (proof && (candidate.label?.form !== "after" || proof.namesGroup)) {
      levels = [...Array<Span>(level + 1).fill(NO_ROWS), ...levels.slice(level + 1)];
      level = Math.min(level + 1, 8);
      if (levels.length === level) levels.push(above);
    } else {
      levels = levels.map((span) => joined(span, own));
      above = joined(above, own);
    }
  }

  const forms = [...proofs.keys()].map(({ label }) => label?.form);
  const afters = forms.filter((form) => form === "after").length;
  return candidates.filter((candidate) => {
    const { label, isLast, cells } = candidate;
    const proof = proofs.get(candidate);
    // In a sheet, formulas with no saved result leave a bare label.
    if (!proof) return !!grid.numberColumns && isLast && label?.form === "bare" && filled(cells).length === 1;
    const peers = label?.form === "after" ? afters : forms.length - (proof.namesGroup ? 0 : afters);
    return convinces(candidate, proof, peers, columns);
  });
}
