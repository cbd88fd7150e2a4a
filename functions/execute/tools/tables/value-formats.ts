import { literal } from "./duckdb.ts";

export type Convention = "decimal point" | "decimal comma" | "day first" | "month first";

/** One way to read a column of text as typed values. */
export type ValueFormat = {
  kind: "number" | "date" | "other";
  /** Matches a whole value, ignoring case, in both JavaScript and DuckDB. */
  pattern: string;
  /**
   * SQL for the value. It gives NULL for text that fits the pattern yet is not valid, such as 31 February. A number
   * that may have a fraction takes `type`, which is DOUBLE unless given.
   */
  convert(cell: string, type?: string): string;
  /** Whether all text that fits the pattern is valid. */
  isSure?: boolean;
  isDateOnly?: boolean;
  convention?: Convention;
  /** Whether values may carry currency and percent signs. */
  hasUnits?: boolean;
  /** What the user is told. A reading with no note is the only one that the text allows. */
  note?: string;
};

export const RIVALS: Record<Convention, Convention> = {
  "decimal point": "decimal comma",
  "decimal comma": "decimal point",
  "day first": "month first",
  "month first": "day first",
};

const r = String.raw;
const cast = (type: string) => (cell: string) => `try_cast(${cell} AS ${type})`;
const castNumber = (cell: string, type = "DOUBLE"): string => cast(type)(cell);

// No pattern takes a leading zero, or more digits than its type holds exactly: those are codes, not amounts.
const WHOLE = r`(?:0|[1-9]\d{0,27})`;
export const CURRENCY = r`(?:[A-Z]{0,2}\$|[€£¥￥₹₩₽₺₪฿]|USD|EUR|GBP|CNY|RMB|JPY|CHF|INR|CAD|AUD)`;

/** `isTold` means that the column is known to hold numbers, so that nothing in it is taken for a code. */
export function formattedNumber(convention: Convention, isTold = false): ValueFormat {
  const [decimal, thousands] = convention === "decimal comma" ? ",." : ".,";
  const grouped = r`[1-9]\d{0,2}(?:[${thousands} '’]\d{3}){1,4}|[1-9]\d?(?:[${thousands}]\d\d){1,5}[${thousands}]\d{3}`;
  const digits = r`(?:(?:${isTold ? r`\d+` : WHOLE}|${grouped})(?:[${decimal}]\d+)?|[${decimal}]\d+)`;
  const before = `(?:${CURRENCY} ?)?`;
  const after = `(?: ?(?:${CURRENCY}|[%％元円]|zł|kr))?`;
  return {
    kind: "number",
    pattern: r`(?:[-+−–]${before}|${before}[-−–]?)${digits}${after}|${before}\(${before}${digits}${after}\)${after}|${digits}-`,
    convert(cell, type) {
      const plain = r`if(regexp_matches(${cell}, '[-−–(]'), '-', '')
        || replace(regexp_replace(${cell}, '[^\d${decimal}]+', '', 'g'), ',', '.')`;
      const value = castNumber(plain, type);
      // A plus before eight or more digits is a telephone number.
      return isTold ? value : r`CASE WHEN NOT regexp_full_match(${cell}, '\+[\d ]{8,}') THEN ${value} END`;
    },
    convention,
    hasUnits: true,
    note: "as numbers",
  };
}

/** Each format, after a LIKE pattern that picks it: a format that fails costs ten times one that fits. */
const TIMES = [
  ["%:%:%m", "%I:%M:%S %p"],
  ["%:%m", "%I:%M %p"],
  ["%:%.%", "%H:%M:%S %f"],
  ["%:%:%", "%H:%M:%S"],
  ["%:%", "%H:%M"],
];
const TIME = r`,? \d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: [AP]M)?`;

/** A reading for dates alone, then one for dates with times. */
export function dates(pattern: string, formats: string[], facts: Partial<ValueFormat> = {}): ValueFormat[] {
  const parse = (cell: string, time = ""): string =>
    `try_strptime(translate(${cell}, '-/.,年月日', '       '), [${formats.map((format) => literal(`${format} ${time}`.trim()))}])`;
  const withTime = (cell: string): string => {
    const cases = TIMES.map(([shape, time]) => `WHEN ${cell} ILIKE '${shape}' THEN ${parse(cell, time)}`);
    return `CASE ${cases.join(" ")} ELSE ${parse(cell)} END`;
  };
  return [
    { kind: "date", pattern, convert: (cell) => `${parse(cell)}::DATE`, isDateOnly: true, ...facts },
    { kind: "date", pattern: `(?:${pattern})(?:${TIME})?`, convert: withTime, ...facts },
  ];
}

export const ISO_DATE = r`\d{4}-\d\d-\d\d`;
export const ISO_TIME = r`[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?`;
const YEAR_LAST = r`\d\d?[-/.]\d\d?[-/.]\d{4}`;
export const MONTH = r`(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?`;

export const SHORT_YEAR_DATE = new RegExp(r`^(?:\d\d?([-/.])\d\d?\1\d\d|\d\d?-${MONTH}-\d\d)(?:${TIME})?$`, "i");

export const PLAIN_NUMBER: ValueFormat = {
  kind: "number",
  pattern: r`-?(?:${WHOLE}\.?|(?:0|[1-9]\d*)?\.\d+|\d(?:\.\d+)?e[-+]?[0-2]?\d?\d)`,
  convert: castNumber,
  convention: "decimal point",
  isSure: true,
};

const matchers = new WeakMap<ValueFormat, RegExp>();

export function matches(reading: ValueFormat, text: string): boolean {
  const matcher = matchers.get(reading) ?? new RegExp(`^(?:${reading.pattern})$`, "i");
  matchers.set(reading, matcher);
  return matcher.test(text);
}

/** SQL for whether the reading gives the cell a value. */
export function isReadBy(reading: ValueFormat, cell: string): string {
  const fits = `regexp_full_match(${cell}, ${literal(reading.pattern)}, 'i')`;
  return reading.isSure ? fits : `(${fits} AND ${reading.convert(cell)} IS NOT NULL)`;
}

/** A column takes the first reading that fits all of its values. */
export const VALUE_FORMATS: ValueFormat[] = [
  { kind: "number", pattern: r`-?(?:0|[1-9]\d{0,17})`, convert: cast("BIGINT"), isSure: true },
  { kind: "number", pattern: r`-?(?:0|[1-9]\d{0,37})`, convert: cast("HUGEINT") },
  PLAIN_NUMBER,
  formattedNumber("decimal point"),
  formattedNumber("decimal comma"),
  // As Chinese and Japanese keyboards type them.
  {
    kind: "number",
    pattern: "[-－]?(?:[0０]|[1-9１-９][0-9０-９]{0,14})(?:[.．][0-9０-９]+)?",
    convert: (cell, type) => castNumber(`translate(${cell}, '０１２３４５６７８９．－', '0123456789.-')`, type),
    convention: "decimal point",
    note: "as numbers",
  },
  { kind: "other", pattern: "true|false", convert: cast("BOOLEAN"), isSure: true },
  { kind: "date", pattern: ISO_DATE, convert: cast("DATE"), isDateOnly: true },
  { kind: "date", pattern: `${ISO_DATE}(?:${ISO_TIME})?`, convert: cast("TIMESTAMP") },
  { kind: "date", pattern: `${ISO_DATE}${ISO_TIME}(?:Z| UTC|[+]00(?::?00)?)`, convert: cast("TIMESTAMPTZ") },
  {
    kind: "date",
    pattern: r`${ISO_DATE}${ISO_TIME}(?:Z|[-+]\d\d(?::?\d\d)?)`,
    convert: cast("TIMESTAMPTZ"),
    note: "as times in UTC",
  },
  ...dates(r`[12]\d{3}[-/.年]\d\d?[-/.月]\d\d?日?`, ["%Y %m %d"]),
  ...dates(YEAR_LAST, ["%d %m %Y"], { convention: "day first", note: "as dates with the day first" }),
  ...dates(YEAR_LAST, ["%m %d %Y"], { convention: "month first", note: "as dates with the month first" }),
  ...dates(r`\d\d?[- ]${MONTH}[- ]\d{4}|${MONTH} \d\d?,? \d{4}`, ["%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"]),
  // How exports stop Excel from dropping leading zeros.
  { kind: "other", pattern: '="[^"]*"', convert: (cell) => `${cell}[3:-2]`, note: "as text" },
];
