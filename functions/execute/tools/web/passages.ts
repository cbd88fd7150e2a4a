import MiniSearch from "minisearch";
import { estimateTokens } from "../../../../shared/model/tokens.ts";
import { createTermSplitter } from "../../../../shared/search/terms.ts";

export type Passage = { source: string; text: string };

const PASSAGE_BYTES = 700;
/** Ranking takes time in step with the text, and what lies further in is rarely what a search matched. */
export const RANKED_CHARACTERS = 300_000;
/** A sentence or a line, or as much of a long one as fits a passage in any script. */
const SENTENCE = /[\s\S]{1,230}?(?:[\n。！？]|[.!?]\s|$)|[\s\S]{1,230}\s|[\s\S]{1,230}/gu;
/** What the JSON around a passage costs. */
const WRAPPING_TOKENS = 15;

export function splitIntoPassages(source: string, page: string): Passage[] {
  const texts: string[] = [];
  let current = "";
  for (const [sentence] of page.slice(0, RANKED_CHARACTERS).matchAll(SENTENCE)) {
    if (Buffer.byteLength(current + sentence) > PASSAGE_BYTES) {
      texts.push(current);
      current = "";
    }
    current += sentence;
  }
  return [...texts, current].map((text) => ({ source, text: text.trim() })).filter(({ text }) => text);
}

/** Each query and each page gets its best passage first, so that no one of them can crowd out the rest. */
export function bestPassages(passages: Passage[], queries: string[], budgetTokens: number): Passage[] {
  const index = new MiniSearch({ fields: ["text"], tokenize: createTermSplitter(({ text }) => text) });
  index.addAll(passages.map(({ text }, id) => ({ id, text })));
  const ranked = takeTurns(queries.map((query) => index.search(query).map(({ id }) => passages[id] as Passage)));

  // Passages that share no word with a query come last: the page may be in another language.
  const ordered = [...ranked, ...passages];
  const bestOfEachPage = new Map(ordered.toReversed().map((passage) => [passage.source, passage])).values();
  const chosen = new Set<Passage>();
  let left = budgetTokens;
  for (const passage of new Set([...ranked.slice(0, queries.length), ...bestOfEachPage, ...ordered])) {
    left -= estimateTokens(passage.text) + WRAPPING_TOKENS;
    if (left < 0) break;
    chosen.add(passage);
  }
  return passages.filter((passage) => chosen.has(passage));
}

/** The first of each list, then the second of each, and so on. */
export function takeTurns<T>(lists: T[][]): T[] {
  const longest = Math.max(0, ...lists.map((list) => list.length));
  return Array.from({ length: longest }, (_, rank) => lists.flatMap((list) => list.slice(rank, rank + 1))).flat();
}
