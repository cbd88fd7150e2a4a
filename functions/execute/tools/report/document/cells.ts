import type { Cell, Column, NumberFormat, Span } from "./model.ts";

const IDENTIFIER =
  /(?:^|[\s_-])(?:id|no|code|zip|postcode|phone|sku|isbn|version|#)\.?$|^id[\s_-]|(?:order|account|invoice|phone|serial|part)[\s_-]num|编号|代码|编码|邮编|电话|单号|工号|序号|版本/i;
const AMOUNT =
  /total|sum(?!m|er)|(?<!ac)count(?!r|y)|amount|revenue|sales|cost|price|qty|quantity|units|value|[额量数价]|收入/i;
const PERIOD =
  /^(?:(?:fiscal.?)?year|fy|month|quarter|week|day|hour|date|period|rank|年[份度]?|月份?|季度|周|日期|排名)$/i;
const WRITTEN_NUMBER = /^([-+−]?)([$€£¥]?)(-?)((?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.(\d+))?) ?(%?)$/;
const LOOKS_NUMERIC =
  /^[-+−~≈<>(约]? ?[$€£¥]?-?\d[\d.,\s]*(?:%|k|m|bn?|x|pp|[万亿元辆台人个倍]{1,3})?\)?(?: ?[(（][^)）]*[)）])?$/i;
const TIMESTAMP = /^\d{4}-\d\d-\d\d[T ]\d/;
const MIDNIGHT = /^\d{4}-\d\d-\d\d[T ]00:00(?::00(?:\.0+)?)?(?:Z|\+00(?::?00)?)?$/;
const BLANK = /^(?:|[-–—]|n\/?a)$/i;

const formatters = new Map<string, Intl.NumberFormat>();

export function formatNumber(value: number, { decimals, grouped, percent, currency = "" }: NumberFormat): string {
  const key = `${decimals} ${grouped} ${percent}`;
  const formatter =
    formatters.get(key) ??
    new Intl.NumberFormat("en", {
      style: percent ? "percent" : "decimal",
      useGrouping: grouped,
      minimumFractionDigits: decimals,
      maximumFractionDigits: decimals,
    });
  formatters.set(key, formatter);
  const digits = formatter.format(Math.abs(value));
  // A small value beside large ones must not read as nothing.
  if (!percent && Math.abs(value) > 1e-12 && !/[1-9]/.test(digits)) return String(Number(value.toPrecision(2)));
  return `${value < 0 && /[1-9]/.test(digits) ? "-" : ""}${currency}${digits}`;
}

/** The same format, as Office writes it. */
export function formatCode({ decimals, grouped, percent, currency, plus }: NumberFormat): string {
  const fraction = decimals ? `.${"0".repeat(decimals)}` : "";
  const code = `${currency ? `\\${currency}` : ""}${grouped ? "#,##0" : "0"}${fraction}${percent ? "%" : ""}`;
  return plus ? `+${code};-${code};${code}` : code;
}

/** 0.1 + 0.2 is 0.3. A number that uses all its digits keeps them. */
export function withoutNoise(value: number): number {
  // From here up, the sixteenth digit may be a cent.
  if (Math.abs(value) >= 1e12) return value;
  const short = Number(value.toPrecision(12));
  return !Number.isInteger(value) && short === Number(value.toPrecision(15)) ? short : value;
}

/** Whether that many decimals show all of each number, apart from what arithmetic in binary left behind. */
function areExactAt(numbers: number[], { decimals, percent }: Omit<NumberFormat, "grouped">): boolean {
  const scale = 10 ** (decimals + (percent ? 2 : 0));
  return numbers.every((value) => {
    const error = Math.abs(value * scale - Math.round(value * scale));
    return (
      error <= Math.min(1e-3, Math.max(1e-12, Math.abs(value) * 1e-13) * scale) ||
      (!percent && Number(value.toFixed(decimals)) === value)
    );
  });
}

/** One number of decimals for a whole column: those that the values have, up to `mostExact`, or else enough for three digits. */
export function formatFor(numbers: number[], percent = false, mostExact = 8): NumberFormat {
  const sizes = Float64Array.from(numbers, (value) => Math.abs(percent ? value * 100 : value))
    .filter(Boolean)
    .sort();
  const median = sizes[sizes.length >> 1] ?? 1;
  const rounded = Math.min(10, Math.max(percent ? 1 : 2, 2 - Math.floor(Math.log10(median))));
  const exact = [...Array(mostExact + 1).keys()].find((decimals) => areExactAt(numbers, { decimals, percent }));
  return { decimals: exact ?? rounded, grouped: true, percent };
}

export function spansOf({ value, format, spans }: Cell): Span[] {
  return spans ?? [{ text: typeof value === "number" && format ? formatNumber(value, format) : String(value ?? "") }];
}

export function numbersIn(cells: (Cell | undefined)[]): number[] {
  return cells.map((cell) => cell?.value).filter((value) => typeof value === "number");
}

/** "-$1,200.50" or "12%" as a value and a format. Leading zeros stay text. */
function readNumber(text: string): Pick<Cell, "value" | "format" | "verbatim"> | undefined {
  const [, sign, currency, minus, digits, fraction = "", percent] = WRITTEN_NUMBER.exec(text) ?? [];
  if (!digits || (sign === "+" && /^\d{8,}$/.test(digits))) return undefined;
  const value = Number(
    `${minus || (sign && sign !== "+") ? "-" : ""}${digits.replaceAll(",", "")}${percent ? "e-2" : ""}`,
  );
  if (!Number.isFinite(value)) return undefined;
  const significant = digits
    .replace(/(\.\d*?)0+$/, "$1")
    .replace(/\D/g, "")
    .replace(/^0+/, "");
  return {
    value,
    format: {
      decimals: fraction.length,
      grouped: digits.includes(","),
      percent: !!percent,
      currency,
      plus: sign === "+",
    },
    verbatim: significant.length > 15 ? text : undefined,
  };
}

/** Digits that no JavaScript number holds, shown like the rest of their column. */
function formatDigits(text: string, { decimals, grouped }: NumberFormat): string {
  const [, sign, whole, fraction = ""] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(text) ?? [];
  if (!whole) return text;
  const padded = fraction.padEnd(decimals, "0");
  return `${sign}${grouped ? BigInt(whole).toLocaleString("en") : whole}${padded && `.${padded}`}`;
}

/** A column whose times are all midnight holds dates. */
function dropMidnights(cells: Cell[]): void {
  const stamped = cells.filter(({ value }) => typeof value === "string" && TIMESTAMP.test(value));
  if (!stamped.every(({ value }) => MIDNIGHT.test(String(value)))) return;
  for (const cell of stamped) {
    const [stamp, day] = [String(cell.value), String(cell.value).slice(0, 10)];
    cell.value = day;
    cell.spans &&= cell.spans.map((span) => ({ ...span, text: span.text.replace(stamp, day) }));
  }
}

/** `commaGroups` says to read "1,234" as over a thousand even where its column does not show that it is. */
type ColumnHints = { percent?: boolean; commaGroups?: boolean };

function hasDecimalComma(texts: string[]): boolean {
  return texts.some((text) => /\d,(?:\d{1,2}|\d{4,}) ?[%€]?$|\d\.\d{3}[.,]\d|^\D?0,\d/.test(text));
}

/** The numbers with a mark, if each could be read two ways, as "1,234" and "1.234" can. */
function twoWayNumbers(texts: string[]): string[] {
  const marked = texts.filter((text) => /\d[.,]\d/.test(text));
  return marked.every((text) => /^[-+−]?(?:[$€£¥]?-?[1-9]\d{0,2}\.|€?-?[1-9]\d{0,2},)\d{3} ?%?$/.test(text))
    ? marked
    : [];
}

/** Decides what a column holds, and gives its cells their values and formats in place. */
export function typeColumn(name: string, cells: Cell[], hints: ColumnHints): Omit<Column, "name" | "label"> {
  dropMidnights(cells);
  const isIdentifier = IDENTIFIER.test(name.replace(/([a-z])([A-Z])/g, "$1 $2"));
  const given = numbersIn(cells);
  const written = cells.filter(({ value }) => typeof value === "string" && !BLANK.test(value));
  const texts = written.map(({ value }) => String(value));
  const isMost = (count: number): boolean => count > 0 && count * 2 >= given.length + texts.length;

  const hasAmounts = AMOUNT.test(name) || given.length > 0 || texts.some((text) => /^-|\./.test(text));
  const hasCodes = texts.some((text) => /^0\d+$/.test(text) || (!hasAmounts && /^\d{16,}$/.test(text)));
  const twoWay = twoWayNumbers(texts);
  const isUnsure = hasDecimalComma(texts) || twoWay.some((text) => !hints.commaGroups || text.includes("."));
  const read = hasCodes || isIdentifier || isUnsure ? [] : texts.map(readNumber);
  const isNumeric = isMost(given.length + read.filter(Boolean).length);

  const areYears =
    given.length > 0 &&
    !AMOUNT.test(name) &&
    given.every((value) => Number.isInteger(value) && value >= 1900 && value <= 2100);
  const isLabel = areYears || ((isIdentifier || PERIOD.test(name)) && given.every(Number.isInteger));
  const longDecimals = read.reduce((most, each) => Math.max(most, (each?.verbatim && each.format?.decimals) || 0), 0);
  // A whole number may be an id, which marks would make hard to search for or copy.
  const grouped = !isLabel && (AMOUNT.test(name) || !given.every(Number.isInteger) || longDecimals > 0);
  const format = { ...formatFor(given, hints.percent), grouped };
  if (!hints.percent && longDecimals <= 8) format.decimals = Math.max(format.decimals, longDecimals);
  for (const cell of cells) if (typeof cell.value === "number") cell.format = format;
  if (isNumeric) {
    // "+44" may be a dialling code, unless its column also falls.
    const hasFalls = [...given, ...read.map((each) => Number(each?.value))].some((value) => value < 0);
    const percentFormat = given.length || !hints.percent ? format : formatFor(numbersIn(read), true);
    for (const [index, cell] of written.entries()) {
      const [number, text = ""] = [read[index], texts[index]];
      if (!number) continue;
      if (hints.percent && number.verbatim && !number.format?.percent) {
        Object.assign(cell, number, { format: percentFormat });
        continue;
      }
      const spans = cell.spans ?? [{ text: number.verbatim ? formatDigits(text, format) : text }];
      Object.assign(cell, number, { spans }, !hasFalls && /^\+\d+$/.test(text) && { verbatim: text });
    }
  }
  const looksNumeric =
    !hasCodes && isMost(given.length + texts.filter((text) => text.length < 42 && LOOKS_NUMERIC.test(text)).length);
  return {
    align: looksNumeric && !isLabel ? "right" : "left",
    measure: isNumeric && !isLabel,
    rounded: !areExactAt(given, format),
    assumesThousands: isNumeric && !isUnsure && twoWay.length > 0,
  };
}
