export type Cell = string | number | boolean | null;

/** For workbooks and JSON, whose cells are all held in memory at once. */
export const MAX_CELLS = 20_000_000;
export const MAX_COLUMNS = 2000;

export function csvLine(row: Cell[]): string {
  const fields = row.map((cell) =>
    typeof cell === "string" && /[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : (cell ?? ""),
  );
  return `${fields.join(",") || '""'}\n`;
}

/** Evens out what looks the same on screen but would not compare equal. */
export function tidyText(text: string): string {
  // Only accents are joined. Normalizing it all would also swap the rare forms of characters in Japanese names.
  const joined =
    text.normalize("NFC") === text
      ? text
      : text.replace(/\P{M}\p{M}+|[\u1100-\u11ff]+/gu, (letter) => letter.normalize("NFC"));
  return joined.replace(/[\u00a0\u202f\u2009]/g, " ").replaceAll("\0", "");
}

/** A model often wraps a file's text in a Markdown code fence. */
export function withoutFence(text: string): string {
  const opening = /^\s*```\w*[ \t]*[\r\n]+/.exec(text)?.[0];
  return opening ? text.slice(opening.length).trimEnd().replace(/```$/, "") : text;
}

/** What people and spreadsheets write for "no value". These count as missing only among numbers, dates or booleans. */
export function isMissingMarker(text: string): boolean {
  return /^(?:n\/?a|n\.a\.?|nan|null|none|nil|\\N|[-–—?.]{1,3}|无|#(?:N\/A|DIV\/0!|VALUE!|REF!|NAME\?|NUM!|NULL!))$/i.test(
    text,
  );
}
