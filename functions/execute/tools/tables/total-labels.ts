import { type Database, literal } from "./duckdb.ts";
import { type Grid, type GridRow, gridRows, lastRowId } from "./grid.ts";
import type { Column } from "./survey.ts";

/** "Total" is bare. "North total" has its `subject` before the word, and "Total North" has it after. */
type Label = { text: string; form: "bare" | "before" | "after"; subject?: string };
/** A row that may sum the others. Without a label, it is a last row whose first cell is blank. */
export type Candidate = GridRow & { label?: Label; isLast: boolean };

const SPACED = [
  "(?:grand |sub[- ]?|sous[- ])?tota(?:ls?|le|li|les|ux|al|lt)(?: g[eé]n[eé]rale?| geral| complessivo)?|eindtotaal",
  "sum|summa|suma|soma|somme|(?:gesamt|zwischen|end)?summe|(?:gesamt|teil)?ergebnis|(?:ins)?gesamt",
  "razem|ogółem|celkem|összesen|yhteensä|i alt|(?:genel |ara )?toplam|jumlah|итого?|всего|σύνολο|المجموع|الإجمالي",
].join("|");
const UNSPACED = "[合总總総小][计計]|汇总|匯總|集計|합계|소계|총계";
const WORD = `(?:${SPACED}|${UNSPACED})`;
const BARE = new RegExp(`^[-=* ]*${WORD}[-=*:：. ]*(?:[(（].*[)）]:?)?$`, "i");
const BEFORE = new RegExp(`^(.+?)(?:[-–: ]+(?:${SPACED})|[- ]*(?:${UNSPACED}))[:：]?$`, "i");
const AFTER = new RegExp(`^${WORD}[-–:： ]+(?:for |of )?(.+?):?$`, "i");
const ANY_WORD = new RegExp(WORD, "i");
const LONGEST_LABEL = 80;

export const MOST_CANDIDATES = 20_000;

function labelOf(text: string | null): Label | undefined {
  if (!text || text.length > LONGEST_LABEL || !ANY_WORD.test(text)) return undefined;
  if (BARE.test(text)) return { text, form: "bare" };
  const before = BEFORE.exec(text)?.[1];
  const subject = before ?? AFTER.exec(text)?.[1];
  return subject ? { text, form: before ? "before" : "after", subject } : undefined;
}

/** In the file's order, with a label in any column. Rows past the limit are not looked at. */
export async function findCandidates(db: Database, grid: Grid, columns: Column[]): Promise<Candidate[]> {
  const last = await lastRowId(db, grid);
  const cells = columns.map(({ index }) => `CASE WHEN length(c${index}) <= ${LONGEST_LABEL} THEN c${index} END`);
  const pattern = `(?:^|[-–=*: \\n])(?:${SPACED})(?:$|[-–=*:：.( \\n])|${UNSPACED}`;
  const mayBeLabelled = `regexp_matches(concat_ws(chr(10), ${cells}), ${literal(pattern)}, 'i')`;
  const rows = grid.rows ?? (await gridRows(db, `WHERE ${mayBeLabelled} OR rowid = ${last} LIMIT ${MOST_CANDIDATES}`));
  return rows.flatMap((row): Candidate[] => {
    const labels = row.cells.map(labelOf).filter((label) => label !== undefined);
    const label = labels.find(({ form }) => form === "bare") ?? labels[0];
    const isLast = row.id === last;
    const isUnlabelled = isLast && !grid.keys && row.cells[columns[0]?.index ?? 0] === null;
    return label || isUnlabelled ? [{ ...row, label, isLast }] : [];
  });
}
