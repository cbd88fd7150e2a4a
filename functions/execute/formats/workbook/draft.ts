import { counted } from "../../../../shared/util/text.ts";
import { type Cell, MAX_CELLS } from "../file/cells.ts";
import { MAX_UNZIPPED_BYTES, UNZIPPED_LIMIT } from "../file/format.ts";
import { tooLarge } from "../file/wording.ts";
import { type NumberFormat, numberCell } from "../text/number-formats.ts";
import { type Font, type RichText, shown } from "./fonts.ts";

/** Counted from zero, with both ends included. */
export type Range = { top: number; left: number; bottom: number; right: number };
/** Text that stands beside the cells. `at` is an address such as B2. */
export type Annotation = { kind: "comment" | "link" | "text box" | "caption"; at?: string; text: string };

export function columnName(column: number): string {
  return (column >= 26 ? columnName(Math.floor(column / 26) - 1) : "") + String.fromCharCode(65 + (column % 26));
}

export function addressOf(row: number, column: number): string {
  return `${columnName(column)}${row + 1}`;
}

/** What one workbook may cost. A far cell, a repeat count or a long shared text can turn a few bytes into gigabytes. */
export class Budget {
  private readonly fileName: string;
  private readonly used = { cells: 0, mergedCells: 0, characters: 0 };

  constructor(fileName: string) {
    this.fileName = fileName;
  }

  spend(what: keyof Budget["used"], count: number): void {
    this.used[what] += count;
    const isText = what === "characters";
    if (this.used[what] <= (isText ? MAX_UNZIPPED_BYTES : MAX_CELLS)) return;
    throw tooLarge(this.fileName, isText ? UNZIPPED_LIMIT : counted(MAX_CELLS, "cell"));
  }
}

/** A sheet as the reader of any format fills it in. */
export class Draft {
  readonly name: string;
  readonly budget: Budget;
  readonly rows: (Cell[] | undefined)[] = [];
  readonly merges: Range[] = [];
  readonly annotations: Annotation[] = [];
  readonly notes: string[] = [];
  /** How many things of each kind, such as "picture", cannot be given as text. */
  readonly omitted = new Map<string, number>();
  /** The columns with a number that is formatted as an amount. */
  readonly amountColumns = new Set<number>();
  /** The addresses of cells that are struck out as a whole. */
  readonly struck: string[] = [];
  hidden = false;
  hasHiddenRows = false;
  hasHiddenColumns = false;
  /** Formulas with no saved result. */
  uncomputed = 0;
  height = 0;
  width = 0;

  constructor(name: string, budget: Budget) {
    this.name = name;
    this.budget = budget;
  }

  /** Pays for the whole rectangle up to a cell. */
  reach(row: number, column: number): void {
    if (!(row >= 0 && column >= 0)) throw new Error(`a cell of the sheet ${this.name} has no valid address`);
    if (row < this.height && column < this.width) return;
    const area = this.height * this.width;
    this.height = Math.max(this.height, row + 1);
    this.width = Math.max(this.width, column + 1);
    this.budget.spend("cells", this.height * this.width - area);
  }

  set(row: number, column: number, cell: Cell): void {
    if (typeof cell === "string") this.budget.spend("characters", cell.length);
    if (cell === null || (typeof cell === "string" && cell.trim() === "")) return;
    this.reach(row, column);
    this.rows[row] ??= [];
    this.rows[row][column] = cell;
  }

  setText(row: number, column: number, content: RichText, font?: Font): void {
    const { text, isStruck } = shown(content, font);
    this.set(row, column, text);
    if (isStruck && text.trim()) this.strike(row, column);
  }

  strike(row: number, column: number): void {
    this.struck.push(addressOf(row, column));
  }

  setNumber(row: number, column: number, value: number, format: NumberFormat, is1904 = false): void {
    if (format.isAmount) this.amountColumns.add(column);
    this.set(row, column, Number.isFinite(value) ? numberCell(value, format, is1904) : "#NUM!");
  }

  annotate(kind: Annotation["kind"], text: string, at?: string): void {
    this.budget.spend("characters", text.length);
    if (text.trim()) this.annotations.push({ kind, at, text: text.trim() });
  }

  omit(kind: string): void {
    this.omitted.set(kind, (this.omitted.get(kind) ?? 0) + 1);
  }
}
