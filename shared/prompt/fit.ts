import { estimateTokens } from "../model/tokens.ts";
import { clip } from "../util/text.ts";

/** No script packs more characters than this into a token for long. */
const MOST_CHARS_A_TOKEN = 8;
const SAMPLE_LENGTH = 400_000;

export function tokensIn(text: string): number {
  if (text.length <= SAMPLE_LENGTH) return estimateTokens(text);
  return Math.ceil((estimateTokens(text.slice(0, SAMPLE_LENGTH)) * text.length) / SAMPLE_LENGTH);
}

/** The longest opening of the text that fits. */
export function openingWithin(text: string, tokens: number): string {
  let opening = text.slice(0, Math.max(0, tokens) * MOST_CHARS_A_TOKEN);
  for (let size = estimateTokens(opening); size > tokens && opening; size = estimateTokens(opening)) {
    opening = opening.slice(0, Math.max(0, Math.floor((opening.length * tokens * 0.98) / size)));
  }
  return opening.length === text.length ? text : opening.replace(/[\uD800-\uDBFF]$/, "");
}

export function clipToTokens(text: string, tokens: number): string {
  return clip(text, openingWithin(text, tokens).length);
}

/** The cap that lets all the sizes fit in the room while cutting only the largest. */
export function fairShare(sizes: number[], room: number): number {
  let left = room;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return Math.max(0, share);
    left -= size;
  }
  return Number.POSITIVE_INFINITY;
}
