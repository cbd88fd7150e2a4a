const MOST_STEPS = 1500;
const DAY = 86_400_000;

/** A way to number the labels of an axis, so that the steps between them can be measured. */
type Scale = { pattern: RegExp; toNumber(label: string): number; toLabel(place: number): string };

const monthNumber = (label: string): number => Number(label.slice(0, 4)) * 12 + Number(label.slice(5, 7)) - 1;
const monthLabel = (place: number): string => `${Math.floor(place / 12)}-${String((place % 12) + 1).padStart(2, "0")}`;

const SCALES: Scale[] = [
  {
    pattern: /^-?(?:0|[1-9]\d{0,8})(?:\.\d{0,2}[1-9])?$/,
    toNumber: (label) => Math.round(Number(label) * 1000),
    toLabel: (place) => String(place / 1000),
  },
  { pattern: /^\d{4}-\d\d(?:-01(?:[T ]00:00:00(?:\.0+)?Z?)?)?$/, toNumber: monthNumber, toLabel: monthLabel },
  {
    pattern: /^\d{4}-\d\d-\d\d(?:[T ]00:00:00(?:\.0+)?Z?)?$/,
    toNumber: (label) => Date.parse(label.slice(0, 10)) / DAY,
    toLabel: (place) => new Date(place * DAY).toISOString().slice(0, 10),
  },
];

function commonDivisor(a: number, b: number): number {
  return b ? commonDivisor(b, a % b) : a;
}

export function looksLikePeriod(label: string): boolean {
  return /^(?:(?:19|20)\d\d(?!\d)|[QH][1-4]\b|FY|\d{1,2}月|(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:uary|ruary|ch|il|e|y|ust|tember|ober|ember)?\b)/.test(
    label,
  );
}

/**
 * Puts numbers or dates in order, with a place for each step that has no row, so that a line's slope is true on an
 * axis of categories. `from` is the label's place among those given. Other labels stay as they are.
 */
export function evenSteps(labels: string[]): { label: string; from?: number }[] {
  const asGiven = labels.map((label, from) => ({ label, from }));
  const scale = SCALES.find(({ pattern }) => labels.every((label) => pattern.test(label)));
  const places = new Map(labels.map((label, from) => [scale?.toNumber(label) ?? Number.NaN, from]));
  if (!scale || places.size < labels.length || places.has(Number.NaN)) return asGiven;

  // "2023-24" is a financial year, and "2026-02-30" no day at all.
  if (!labels.every((label) => label.startsWith(scale.toLabel(scale.toNumber(label))))) return asGiven;

  const sorted = [...places.keys()].sort((a, b) => a - b);
  const first = sorted[0] ?? 0;
  const step = sorted.reduce((divisor, place) => commonDivisor(divisor, place - first), 0) || 1;
  const length = ((sorted.at(-1) ?? 0) - first) / step + 1;
  // 202412 and 202501 are neighbours, and month ends are as even as months.
  const isEven = labels.every((label) => /^(?:19|20)\d\d[01]\d(?:\d\d)?$|-(?:2[89]|3[01])$/.test(label));
  const steps = isEven || length > MOST_STEPS ? sorted : Array.from({ length }, (_, index) => first + index * step);
  return steps.map((place) => ({ label: scale.toLabel(place), from: places.get(place) }));
}
