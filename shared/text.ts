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
