import { splitText } from "../../../../shared/util/text.ts";

type Passage = { page: number; text: string };

const PASSAGE_LENGTH = 800;

/** Spaces go, because a PDF breaks lines inside phrases, and inside Chinese words. */
function folded(text: string): string {
  return text.normalize("NFKC").toLowerCase().replace(/\s+/g, "");
}

/** Every passage that holds a word of the query: first those with the whole phrase, then those with rarer words. */
export function searchPages(pages: string[], query: string): Passage[] {
  const words = [...new Intl.Segmenter("en", { granularity: "word" }).segment(query)]
    .filter(({ isWordLike }) => isWordLike)
    .map(({ segment }) => folded(segment));
  const passages = pages.flatMap((page, index) =>
    splitText(page, PASSAGE_LENGTH).map((text) => ({ page: index + 1, text, searchable: folded(text), score: 0 })),
  );
  for (const term of new Set([folded(query), ...words])) {
    const holders = passages.filter(({ searchable }) => searchable.includes(term));
    for (const passage of holders) passage.score += Math.log(1 + passages.length / holders.length);
  }
  return passages
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ page, text }) => ({ page, text: text.trim() }));
}
