export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  // A cut through a surrogate pair would leave text that cannot be encoded.
  return `${text.slice(0, length).replace(/[\uD800-\uDBFF]$/, "")}…`;
}

/** For text that is yet to be masked, as half a credential would no longer be recognised. */
export function clipAtWord(text: string, length: number): string {
  if (text.length <= length) return text;
  const lastWord = text.slice(0, length + 1).search(/(?<=[\s"])[^\s"]{0,500}$/);
  return clip(text, lastWord > 0 ? Math.min(lastWord, length) : length);
}

export function asText(value: unknown): string {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "null");
}

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Pieces of at most `length` characters that join to give the text again, cut at a line or word where there is one. */
export function splitText(text: string, length: number): string[] {
  const pieces: string[] = [];
  let start = 0;
  while (text.length - start > length) {
    const window = text.slice(start, start + length).replace(/[\ud800-\udbff]$/, "");
    const cut = ["\n", "。", " "].map((mark) => window.lastIndexOf(mark) + 1).find((end) => end > length / 2);
    pieces.push(window.slice(0, cut));
    start += cut ?? window.length;
  }
  return [...pieces, text.slice(start)];
}
