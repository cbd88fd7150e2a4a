const SENTENCE_END = /[.!?](?= \p{Lu})|[。！？；]/gu;
/** Where a description turns from what a value means to how it is written. */
const FORM_HINT = /\b(?:format(?:ted)?\b|e\.g\.|such as\b|for example\b|ISO ?\d|YYYY)|格式|例如/i;

/** One line of at most `maxBytes`, cut at the end of a sentence if one is near, and otherwise between words. */
export function shorten(text: string, maxBytes: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  if (Buffer.byteLength(line) <= maxBytes) return line;
  const room = new Uint8Array(Math.max(0, maxBytes - Buffer.byteLength("…")));
  const head = line.slice(0, new TextEncoder().encodeInto(line, room).read);
  const sentenceEnd = [...head.matchAll(SENTENCE_END)].at(-1)?.index ?? 0;
  if (sentenceEnd > head.length / 2) return head.slice(0, sentenceEnd + 1);
  const wordEnd = head.lastIndexOf(" ");
  return head && `${wordEnd > head.length / 2 ? head.slice(0, wordEnd) : head}…`;
}

/** A parameter's name already says much of what it means, so the way to write it is the part to keep. */
export function shortenParameterText(text: string, maxBytes: number): string {
  const hint = Buffer.byteLength(text) > maxBytes ? text.search(FORM_HINT) : -1;
  const rest = text.slice(Math.max(0, hint));
  // "…in 'City, State' format." has its hint before the word.
  return shorten(/^format\W*$|^format[.,]|^格式[。，）)]/i.test(rest) ? text : rest, maxBytes);
}
