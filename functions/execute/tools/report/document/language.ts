export type Language = "en" | "zh" | "zh-Hant" | "ja" | "ko" | "ru" | "de" | "es" | "fr" | "pt";

const COMMON_WORDS: [Language, RegExp][] = [
  ["en", / (?:the|and|of|is|was|with|for|to|by|from|are)(?= )/g],
  ["de", / (?:der|die|und|ist|mit|für|von|auf|im|nicht|um)(?= )/g],
  ["es", / (?:el|los|las|y|del|con|una|por|fue|más)(?= )/g],
  ["fr", / (?:le|les|et|est|des|du|une|pour|dans|avec|sur)(?= )/g],
  ["pt", / (?:os|não|uma|com|da|dos|em|foi|são|mais)(?= )/g],
];

/** The language in which to write the few fixed words that go beside a text. English, when in doubt. */
export function languageOf(text: string): Language {
  const sample = ` ${text.slice(0, 20_000).replace(/https?:\S+|\[\^\w+\]/g, "")} `.toLowerCase();
  const count = (pattern: RegExp): number => sample.match(pattern)?.length ?? 0;
  const latinWords = count(/[a-z]{2,}/g);
  const han = count(/\p{sc=Han}/gu);
  const kana = count(/[\p{sc=Hiragana}\p{sc=Katakana}]/gu);
  if (count(/\p{sc=Hangul}/gu) > Math.max(latinWords, han)) return "ko";
  if (han + kana > latinWords) {
    if (kana * 5 > han) return "ja";
    return count(/[這為與個們來時會說對業長報資數從於場國]/g) > count(/[这为与个们来时会说对业长报资数从于场国]/g)
      ? "zh-Hant"
      : "zh";
  }
  if (count(/\p{sc=Cyrillic}{2,}/gu) > latinWords) return "ru";
  // English starts one ahead, so that a single foreign name does not decide.
  const scores = COMMON_WORDS.map(([language, words]) => ({
    language,
    score: count(words) + Number(language === "en"),
  }));
  return scores.reduce((best, next) => (next.score > best.score ? next : best)).language;
}

export function writesDecimalComma(language: Language): boolean {
  return ["ru", "de", "es", "fr", "pt"].includes(language);
}
