const MEANING_WEIGHT = 2.5;
/** With no word in common, an item matches if it is plainly close, or fairly close and well ahead of the rest. */
const CLOSE = { cosine: 0.3, deviations: 0 };
const AHEAD = { cosine: 0.1, deviations: 1 };

/**
 * Adds the two kinds of score, each in standard deviations from its mean over the catalogue. Each kind counts by how far
 * its best item stands out, so a sure signal outweighs a vague one, such as an English-only model's view of Chinese.
 * An item that matches in neither way gets minus infinity.
 */
export function fuse(keywords: Float64Array, cosines: Float64Array): Float64Array {
  const byWords = standardise(keywords);
  const byMeanings = standardise(cosines);
  const [wordsWeight, meaningWeight] = [peakOf(byWords), MEANING_WEIGHT * peakOf(byMeanings)];
  return byMeanings.map((byMeaning, item) => {
    const passes = (bar: typeof CLOSE): boolean => (cosines[item] ?? 0) >= bar.cosine && byMeaning >= bar.deviations;
    const matches = keywords[item] || passes(CLOSE) || passes(AHEAD);
    return matches ? wordsWeight * (byWords[item] ?? 0) + meaningWeight * byMeaning : -Infinity;
  });
}

function standardise(scores: Float64Array): Float64Array {
  const mean = scores.reduce((sum, score) => sum + score, 0) / scores.length;
  const deviation = Math.sqrt(scores.reduce((sum, score) => sum + (score - mean) ** 2, 0) / scores.length);
  return scores.map((score) => (deviation > 1e-9 ? (score - mean) / deviation : 0));
}

function peakOf(scores: Float64Array): number {
  return scores.reduce((peak, score) => Math.max(peak, score), 0);
}
