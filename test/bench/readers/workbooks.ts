import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import type { Cell } from "../../../functions/execute/formats/file/cells.ts";
import { openFile } from "../../../functions/execute/formats/file/format.ts";
import { addressOf } from "../../../functions/execute/formats/workbook/draft.ts";
import { readSheets, type Sheet } from "../../../functions/execute/formats/workbook/sheets.ts";
import { messageOf } from "../../../shared/util/errors.ts";

type Reference = {
  name: string;
  cells: [row: number, column: number, value: Cell][];
  merges: [top: number, bottom: number, column: number][];
};
type Comparison = { units: number; differences: string[]; refused?: string; referenceRefused?: string };

const SCRIPT = fileURLToPath(new URL("workbooks.py", import.meta.url));

export const extensions = ["xlsx", "xlsm"];

function differencesIn({ name, cells, merges }: Reference, rows: Cell[][]): string[] {
  const expected = new Map(cells.map(([row, column, value]) => [addressOf(row, column), value]));
  const actual = new Map(
    rows.flatMap((line, row) => line.map((cell, column) => [addressOf(row, column), cell] as const)),
  );
  // openpyxl gives a merged value once, where Errand may repeat it down the rows.
  for (const [top, bottom, column] of merges) {
    for (let row = top + 1; row <= bottom; row++) {
      if (rows[row]?.[column] === rows[top]?.[column]) actual.delete(addressOf(row, column));
    }
  }
  return [...new Set([...expected.keys(), ...actual.keys()])].flatMap((at) => {
    const [ours, theirs] = [actual, expected].map((values) => JSON.stringify(values.get(at) ?? null));
    return ours === theirs ? [] : [`${name}!${at}: ${ours}, but openpyxl has ${theirs}`];
  });
}

export async function compare(path: string, python: string): Promise<Comparison> {
  const reference: Reference[] | string = JSON.parse(
    execFileSync(python, [SCRIPT, path], { maxBuffer: 2 ** 30 }).toString(),
  );
  const referenceRefused = typeof reference === "string" ? reference : undefined;
  let sheets: Sheet[];
  try {
    sheets = await readSheets(await openFile(readFileSync(path), basename(path)));
  } catch (error) {
    return { units: 0, differences: [], refused: messageOf(error), referenceRefused };
  }
  if (typeof reference === "string") return { units: 0, differences: [], referenceRefused };
  return {
    units: reference.reduce((sum, { cells }) => sum + cells.length, 0),
    differences: reference.flatMap((sheet) =>
      differencesIn(sheet, sheets.find(({ name }) => name === sheet.name)?.rows ?? []),
    ),
  };
}
