import { tooLarge } from "../file/wording.ts";

/** Unless `isHeading` says otherwise, the headings are the first row. */
export type Cell = { text: string; columns?: number; rows?: number; isHeading?: boolean };

const WIDEST_CELL = 1000;
/** Merged cells let a small file stand for a vast table. */
const MOST_REPEATED_CHARACTERS = 20_000_000;

export const oneLine = (text: string): string => text.trim().split(/\s+/).join(" ");

function tableRow(cells: string[]): string {
  return `| ${cells.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`;
}

export function markdownTable([first = [], ...rows]: string[][]): string {
  const width = rows.reduce((widest, row) => Math.max(widest, row.length), first.length);
  const header = Array.from({ length: width }, (_, at) => first[at] ?? "");
  return [header, header.map(() => "---"), ...rows].map(tableRow).join("\n");
}

/** Markdown has no table within a table, so an inner one is written as [a; b] [c; d]. */
export function innerTable(rows: string[][]): string {
  return rows.map((row) => `[${row.map(oneLine).join("; ")}]`).join(" ");
}

/**
 * Gives a merged cell a place in each row and column, so that later cells stay under their headings.
 * Its text is repeated in each row, and a heading's over each column.
 */
export function gridOf(rows: Cell[][]): string[][] {
  const grid = rows.map((): string[] => []);
  let repeated = 0;
  rows.forEach((row, top) => {
    let left = 0;
    for (const { text, columns = 1, rows: height = 1, isHeading = top === 0 } of row) {
      while (grid[top]?.[left] !== undefined) left++;
      const width = Math.min(Math.max(columns || 1, 1), WIDEST_CELL);
      const covered = grid.slice(top, top + Math.max(height || 1, 1));
      const across = isHeading && row.length > 1 ? text : "";
      repeated += (covered.length - 1) * (text.length + 3) + covered.length * (width - 1) * (across.length + 3);
      if (repeated > MOST_REPEATED_CHARACTERS) throw tooLarge("A table", "20 million characters in merged cells");
      for (const line of covered) for (let step = 0; step < width; step++) line[left + step] = step ? across : text;
    }
  });
  return grid.map((row) => Array.from(row, (text) => text ?? ""));
}
