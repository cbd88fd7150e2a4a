/** `scale` is 0.01 for "12%", 10,000 for "3.5万", and 1 with no such word. */
type Figure = { start: number; end: number; digits: string; value?: number; scale: number };

const SCALES: [string, number][] = [
  ["%|％|percentage points?|per ?cent|pct|pp|个百分点|Prozent|por ciento|pour cent", 0.01],
  ["‰", 0.001],
  ["bps|basis points?|个基点", 0.0001],
  ["trillion|tn|万亿|萬億|兆|조", 1e12],
  ["千亿|千億", 1e11],
  ["百亿|百億", 1e10],
  ["billions?|bn|b|十亿|Mrd|Milliarden?|milliards?|mil millones|bilh(?:ão|ões)|млрд", 1e9],
  ["亿|億|억", 1e8],
  ["千万|千萬|crores?", 1e7],
  ["millions?|mn|mm|m|百万|百萬|Mio|Millionen|mill(?:ón|ones)|milh(?:ão|ões)|млн", 1e6],
  ["lakhs?", 1e5],
  ["万|萬|만", 1e4],
  ["thousand|k|千(?![克米瓦卡])|тыс", 1e3],
];
const SCALE_WORDS = SCALES.map(([words]) => `(${words})`).join("|");
const DIGITS = String.raw`\d{1,3}(?:[ \u00a0\u202f'’]\d{3}(?!\d)){1,6}(?:[.,]\d+)?|\d+(?:[.,]\d+){0,8}|(?<![\w.])\.\d+`;
const FIGURE = new RegExp(String.raw`(${DIGITS})(?:[多余]?[ \u00a0-]?(?:${SCALE_WORDS})(?!(?<=[a-z])[a-z]))?`, "gi");
const RANGE_JOINER = /^ ?(?:[-–—~至到]|to|and) ?[$€£¥]?$/;

/** "1,234" is over a thousand. A comma is a decimal mark only where it can be nothing else. */
function numberOf(digits: string): number | undefined {
  const pointed = /^(\d*|\d{1,3}(?:[,\s'’]\d{2,3})*[,\s'’]\d{3})(?:\.(\d+))?$/.exec(digits);
  const withComma = /^(\d+|[1-9]\d{0,2}(?:[.\s]\d{3})+)(?:,(\d+))?$/.exec(digits);
  const match = pointed ?? withComma;
  return match ? Number(`${match[1]?.replace(/\D/g, "") || 0}.${match[2] ?? 0}`) : undefined;
}

export function figuresIn(text: string): Figure[] {
  const narrow = text.replace(/[０-９]|(?<=[０-９])．/g, (wide) => wide.normalize("NFKC"));
  const figures: Figure[] = [];
  for (const match of narrow.matchAll(FIGURE)) {
    const digits = match[1] ?? "";
    const scale = SCALES.find((_, index) => match[index + 2])?.[1] ?? 1;
    const previous = figures.at(-1);
    // In "20 to 30 million" the scale belongs to both.
    if (scale !== 1 && previous?.scale === 1 && previous.digits.length < 4) {
      if (RANGE_JOINER.test(narrow.slice(previous.end, match.index))) previous.scale = scale;
    }
    figures.push({
      start: match.index,
      end: match.index + match[0].length,
      digits,
      value: numberOf(digits),
      scale,
    });
  }
  return figures;
}
