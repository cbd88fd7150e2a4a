import { isMissingMarker } from "../../formats/file/cells.ts";
import { listed } from "../../formats/file/wording.ts";
import { figuresIn, filled, isAllText, quotedRow, type Row } from "./header.ts";
import { CURRENCY } from "./value-formats.ts";

const MEASURE = [
  CURRENCY,
  "SEK|NOK|DKK|PLN|CZK|HKD|SGD|NZD|BRL|MXN|ZAR|KRW|[%‰°]|°[CF]|deg ?[CF]?|degrees|pp[mb]|bps?|pct|percent",
  "[kcdmµμnMGTh]?(?:m|g|[lL]|s|Wh?|V|Hz|Pa|J|N|B|mol|bar|cal)|[kmµμ]?A|K|t|lbs?|oz|ft|in|mi|yd|gal|ha|mph|rpm|psi|dB|mmHg",
  "h|hrs?|min|sec|d|yrs?|(?:hour|minute|second|day|week|month|year|unit|piece|tonne|ton|dollar|euro|pound|mile)s?",
  "pcs|ea|Stk|Stück|count|people|persons|thousands?|millions?|billions?|mn|bn|k|M|Mio|Mrd|Tsd|[Tk]EUR|'?000s?",
  "[千万亿]?(?:元|円|美元|人|吨|件|个|台)|[千万亿]|公斤|千克|公里|米|天|年",
].join("|");
const UNIT = new RegExp(
  `^(?:in )?(?:${MEASURE})[²³23]?\\.?(?:(?: per |[ /·]|(?<=[$€£]))(?:${MEASURE})[²³23]?\\.?){0,2}$`,
);
const BRACKETED = /^[([（](.*)[)\]）]$/;

function isUnit(cell: string): boolean {
  const text = BRACKETED.exec(cell)?.[1] ?? cell;
  return (
    text.length <= 30 &&
    (UNIT.test(text) || (text.length > 1 && [text.toLowerCase(), text.toUpperCase()].some((each) => UNIT.test(each))))
  );
}

/**
 * Judges the row under the header. It is one of units if it has words over columns of figures, and they are the names
 * of units. "refused" or "pending" in the same place is data.
 */
export function judgeUnits(labels: Row, row: Row, below: Row[]): { isUnits: boolean; note: string } | undefined {
  if (!isAllText(row)) return undefined;
  // A dash stands for "no unit".
  const overFigures = filled(row.filter((cell, at) => cell && !isMissingMarker(cell) && figuresIn(below, at)));
  const others = filled(row.filter((cell, at) => cell && !isMissingMarker(cell) && !figuresIn(below, at)));
  const isAside = (cell: string): boolean => BRACKETED.test(cell) || /^(units?|einheit|unité|单位):?$/i.test(cell);
  if (overFigures.length === 0 || !others.every(isAside)) return undefined;
  const isFormat = (cell: string): boolean => /^[([]?[ymdhs]{2,4}([-/.: ][ymdhs]{2,4})+[)\]]?$/i.test(cell);
  if (overFigures.some(isUnit) && overFigures.every((cell) => isUnit(cell) || isAside(cell) || isFormat(cell))) {
    const units = labels.flatMap((label, at) => (row[at] && figuresIn(below, at) ? [`${label} in ${row[at]}`] : []));
    return { isUnits: true, note: `Took the row under the header for units: ${listed(units, 10)}.` };
  }
  if (overFigures.some((cell) => cell.length > 16)) return undefined;
  return { isUnits: false, note: `Kept the row under the header, which may be units: ${quotedRow(row)}.` };
}
