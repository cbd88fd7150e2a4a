import { DATE_PLACEHOLDER } from "../../../shared/config/triggers.ts";
import { isObject, type Json } from "../../../shared/util/json.ts";
import { isoTime } from "../../../shared/util/text.ts";

const DAY_MS = 24 * 3_600_000;

/** As YYYY-MM-DD. */
export function dayIn(timeZone: string, epochMs: number): string {
  const format = new Intl.DateTimeFormat("en", { timeZone, year: "numeric", month: "2-digit", day: "2-digit" });
  const { year, month, day } = Object.fromEntries(format.formatToParts(epochMs).map((part) => [part.type, part.value]));
  return `${year}-${month}-${day}`;
}

/** Days are counted on the calendar, as one with a change of clocks is not 24 hours long. */
export function withDates(text: string, day: string): string {
  return text.replace(DATE_PLACEHOLDER, (_all, offset = 0) => isoTime(Date.parse(day) + offset * DAY_MS).slice(0, 10));
}

export function valueWithDates(value: Json, day: string): Json {
  if (typeof value === "string") return withDates(value, day);
  if (Array.isArray(value)) return value.map((item) => valueWithDates(item, day));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, valueWithDates(item, day)]));
}
