import type { Omissions } from "./omissions.ts";

type Numeral = (count: number) => string | undefined;

const LATIN = "abcdefghijklmnopqrstuvwxyz";
const words = (text: string): string[] => text.split(" ");
const range = (first: string, length: number): string[] =>
  Array.from({ length }, (_, at) => String.fromCharCode(first.charCodeAt(0) + at));

const upper =
  (numeral: Numeral): Numeral =>
  (count) =>
    numeral(count)?.toUpperCase();
const fixed =
  (signs: string | string[]): Numeral =>
  (count) =>
    signs[count - 1];
const cyclic =
  (signs: string): Numeral =>
  (count) =>
    signs[(count - 1) % signs.length];
const digits =
  (signs: string | string[]): Numeral =>
  (count) =>
    String(count).replace(/\d/g, (digit) => signs[Number(digit)] ?? digit);

/** Office goes on from z with aa, bb. */
const repeating =
  (signs: string): Numeral =>
  (count) =>
    signs[(count - 1) % signs.length]?.repeat(Math.ceil(count / signs.length));

/** Browsers go on from z with aa, ab. */
function alphabetic(signs: string): Numeral {
  const numeral: Numeral = (count) =>
    count > 0 ? (numeral(Math.floor((count - 1) / signs.length)) ?? "") + signs[(count - 1) % signs.length] : undefined;
  return numeral;
}

/** Takes the signs for 1 to 9, for 10 to 90, and so on. */
function additive(...places: (string | string[])[]): Numeral {
  return (count) =>
    count >= 10 ** places.length
      ? undefined
      : places.reduce<string>((text, signs, at) => (signs[(Math.floor(count / 10 ** at) % 10) - 1] ?? "") + text, "");
}

const roman = additive(
  words("i ii iii iv v vi vii viii ix"),
  words("x xx xxx xl l lx lxx lxxx xc"),
  words("c cc ccc cd d dc dcc dccc cm"),
  range("1", 9).map((times) => "m".repeat(Number(times))),
);
const hebrew = additive("אבגדהוזחט", "יכלמנסעפצ", words("ק ר ש ת תק תר תש תת תתק"));

/** Chinese writes a zero for a gap, and Japanese and Korean leave out a one before a unit. */
function counting(signs: string, units: string, style: "chinese" | "legal" | "japanese"): Numeral {
  return (count) => {
    const terms = [...String(count)].map((digit, at, all) => {
      const unit = units[all.length - at - 2] ?? "";
      if (digit === "0") return style === "japanese" ? "" : "0";
      const isBare = digit === "1" && unit && (style === "japanese" || (style === "chinese" && count < 20));
      return (isBare ? "" : signs[Number(digit)]) + unit;
    });
    return terms.join("").replace(/0+$/, "").replace(/0+/g, signs.charAt(0)) || signs[0];
  };
}

function english(small: string[], roundEnding: string): Numeral {
  const tens = words("Twent Thirt Fort Fift Sixt Sevent Eight Ninet");
  return (count) => {
    const ten = tens[Math.floor(count / 10) - 2];
    if (!ten) return small[count - 1];
    return count % 10 ? `${ten}y-${small[(count % 10) - 1]?.toLowerCase()}` : ten + roundEnding;
  };
}

const teens = (ending: string): string[] => words("Thir Four Fif Six Seven Eigh Nine").map((stem) => stem + ending);
const chinese = counting("零一二三四五六七八九", "十百千", "chinese");
const circled = fixed([...range("①", 20), ...range("㉑", 15), ...range("㊱", 15)]);
const russian = repeating("абвгдежзиклмнопрстуфхцчшщыэюя");
const fullWidth = digits(range("０", 10));

/** By their names in Word, then in slides, then in HTML and CSS. */
const FORMATS: [names: string, numeral: Numeral][] = [
  ["decimal decimalHalfWidth arabic 1", String],
  ["decimalZero decimal-leading-zero", (count) => String(count).padStart(2, "0")],
  ["numberInDash", (count) => `- ${count} -`],
  ["lowerLetter alphaLc", repeating(LATIN)],
  ["upperLetter alphaUc", upper(repeating(LATIN))],
  ["a lower-alpha lower-latin", alphabetic(LATIN)],
  ["A upper-alpha upper-latin", upper(alphabetic(LATIN))],
  ["lower-greek", alphabetic("αβγδεζηθικλμνξοπρστυφχψω")],
  ["lowerRoman romanLc i lower-roman", roman],
  ["upperRoman romanUc I upper-roman", upper(roman)],
  ["ordinal", (count) => count + (words("th st nd rd")[Math.floor(count / 10) % 10 === 1 ? 0 : count % 10] ?? "th")],
  [
    "cardinalText",
    english([...words("One Two Three Four Five Six Seven Eight Nine Ten Eleven Twelve"), ...teens("teen")], "y"),
  ],
  [
    "ordinalText",
    english(
      [
        ...words("First Second Third Fourth Fifth Sixth Seventh Eighth Ninth Tenth Eleventh Twelfth"),
        ...teens("teenth"),
      ],
      "ieth",
    ),
  ],
  ["chicago", repeating("*†‡§")],
  ["decimalFullWidth decimalFullWidth2 arabicDb", fullWidth],
  ["decimalEnclosedCircle decimalEnclosedCircleChinese circleNumDb circleNumWdWhite circleNumWdBlack", circled],
  ["decimalEnclosedParen", fixed(range("⑴", 20))],
  ["decimalEnclosedFullstop", fixed(range("⒈", 20))],
  ["ideographEnclosedCircle", fixed(range("㈠", 10))],
  ["chineseCounting chineseCountingThousand taiwaneseCounting taiwaneseCountingThousand ea1Chs ea1Cht", chinese],
  ["cjk-ideographic simp-chinese-informal trad-chinese-informal", chinese],
  ["chineseLegalSimplified simp-chinese-formal", counting("零壹贰叁肆伍陆柒捌玖", "拾佰仟", "legal")],
  ["ideographLegalTraditional trad-chinese-formal", counting("零壹貳參肆伍陸柒捌玖", "拾佰仟", "legal")],
  ["japaneseCounting japanese-informal", counting("〇一二三四五六七八九", "十百千", "japanese")],
  ["koreanCounting", counting("영일이삼사오육칠팔구", "십백천", "japanese")],
  ["koreanDigital", digits("영일이삼사오육칠팔구")],
  [
    "ideographDigital taiwaneseDigital japaneseDigitalTenThousand ea1JpnKor ea1JpnChsDb cjk-decimal",
    digits("〇一二三四五六七八九"),
  ],
  ["ideographTraditional cjk-heavenly-stem", fixed("甲乙丙丁戊己庚辛壬癸")],
  ["ideographZodiac cjk-earthly-branch", fixed("子丑寅卯辰巳午未申酉戌亥")],
  [
    "aiueo aiueoFullWidth katakana",
    cyclic("アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワ"),
  ],
  [
    "iroha irohaFullWidth katakana-iroha",
    cyclic("イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセス"),
  ],
  ["ganada hangul", cyclic("가나다라마바사아자차카타파하")],
  ["chosung hangul-consonant", cyclic("ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ")],
  ["russianLower", russian],
  ["russianUpper", upper(russian)],
  ["hebrew1 hebrew", (count) => hebrew(count)?.replace(/יה$/, "טו").replace(/יו$/, "טז")],
  ["hebrew2", fixed("אבגדהוזחטיכלמנסעפצקרשת")],
  ["arabicAlpha arabic1", repeating("أبتثجحخدذرزسشصضطظعغفقكلمنهوي")],
  ["arabicAbjad arabic2", repeating("أبجدهوزحطيكلمنسعفصقرشتثخذضظغ")],
  ["arabic-indic", digits(range("٠", 10))],
  ["persian", digits(range("۰", 10))],
  ["hindiNumbers hindiNum devanagari", digits(range("०", 10))],
  ["thaiNumbers thaiNum thai", digits(range("๐", 10))],
];
const NUMERALS = new Map(FORMATS.flatMap(([names, numeral]) => words(names).map((name) => [name, numeral] as const)));

/** A list item's number. As in Word and browsers, a count that the format cannot write is given in digits. */
export function numeral(count: number, format: string, omissions: Omissions): string {
  const write = NUMERALS.get(format);
  if (!write) omissions.remark("Some list numbers are in a style that is not known, and show as 1, 2, 3.");
  return (count >= 0 && count < 10_000 && write?.(count)) || String(count);
}
