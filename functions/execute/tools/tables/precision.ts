import { significantDigits } from "./result.ts";
import { type Body, cellsOf, type Fit, type Survey } from "./survey.ts";
import { PLAIN_NUMBER, type ValueFormat } from "./value-formats.ts";

/** The most digits that a column's numbers have before the decimal mark, after it, and in all. */
export type Digits = { whole: number; scale: number; significant: number; scales: Set<number>; hasExponent: boolean };

/** Money, rates and coordinates have no more decimals than this. More come of a measurement or a division. */
const MOST_EXACT_SCALE = 10;
/** A program that prints a DOUBLE writes up to this many digits. */
const DOUBLE_DIGITS = 17;

export function digitsOf(texts: string[], { convention }: ValueFormat): Digits {
  const digits: Digits = { whole: 0, scale: 0, significant: 0, scales: new Set(), hasExponent: false };
  for (const written of texts) {
    const text = written.normalize("NFKC");
    const [whole = "", fraction = ""] = text
      .split(convention === "decimal comma" ? "," : ".")
      .map((part) => part.replace(/\D/g, ""));
    digits.hasExponent ||= /\de[-+]?\d/i.test(text);
    digits.whole = Math.max(digits.whole, whole.length);
    digits.scale = Math.max(digits.scale, fraction.length);
    if (text.length > DOUBLE_DIGITS) {
      digits.significant = Math.max(digits.significant, significantDigits(whole + fraction).length);
    }
    digits.scales.add(fraction.length);
  }
  return digits;
}

/** With under 19 digits DuckDB multiplies in 64 bits, which two amounts can overflow. With 38, it has none to spare. */
export function decimalType(whole: number, scale: number): string {
  return `DECIMAL(${Math.min(38, Math.max(19, whole + scale))},${scale})`;
}

/** Nothing, if no type holds every digit. */
export function numberType({ whole, scale, significant, hasExponent }: Digits): string | undefined {
  if (hasExponent || (scale > MOST_EXACT_SCALE && significant <= DOUBLE_DIGITS)) return "DOUBLE";
  if (scale === 0 && whole <= 18) return "BIGINT";
  return whole + scale <= 38 ? decimalType(whole, scale) : undefined;
}

/** For each column of numbers that may have a fraction. Of a long table, one cell of each shape is looked at. */
export async function measureDigits(body: Body, fits: Map<Survey, Fit>): Promise<Map<Survey, Digits>> {
  const numbers = [...fits].filter(([, { reading }]) => reading.kind === "number" && reading.convention);
  const shapes = new Map<number, string[]>();
  for (const isPlain of body.isLong ? [true, false] : []) {
    const columns = numbers.flatMap(([column, { reading }]) => ((reading === PLAIN_NUMBER) === isPlain ? column : []));
    if (columns.length === 0) continue;
    const shape = isPlain
      ? "strlen(cell), instr(cell, '.'), contains(cell, 'e') OR contains(cell, 'E'), if(strlen(cell) > 17, strlen(trim(cell, '-0.')), 0)"
      : "translate(cell, '123456789１２３４５６７８９', '000000000000000000')";
    const found = await body.db.rows<[number, string[]]>(`
      SELECT place, list(cell) FROM (
        SELECT place, max(cell) AS cell FROM ${cellsOf(body.rows, columns)} GROUP BY place, ${shape}
      ) GROUP BY place`);
    for (const [place, cells] of found) shapes.set(place, cells);
  }
  return new Map(
    numbers.map(([column, { reading }]) => {
      const texts = shapes.get(column.index)?.filter((text) => !body.isMissing(text)) ?? column.sample;
      return [column, digitsOf(texts, reading)];
    }),
  );
}
