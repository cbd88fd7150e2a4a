export type DateKind = "date" | "time" | "duration";

const DAY = 86_400_000;
const EPOCH_1900 = Date.UTC(1899, 11, 30);
const EPOCH_1904 = Date.UTC(1904, 0, 1);
/** Excel counts a 29 February 1900, so the days before it are one off. */
const FALSE_LEAP_DAY = 60;
const END_OF_CALENDAR = Date.UTC(10_000, 0, 1);
const ISO_DURATION = /^(-?)P(?:0+Y)?(?:0+M)?(?:(\d+)D)?(?:T(?:([\d.]+)H)?(?:([\d.]+)M)?(?:([\d.]+)S)?)?$/;

function clockText(milliseconds: number): string {
  const length = Math.abs(milliseconds);
  const hours = String(Math.floor(length / 3_600_000)).padStart(2, "0");
  const rest = new Date(length % DAY).toISOString().slice(13, 23).replace(".000", "");
  return `${milliseconds < 0 ? "-" : ""}${hours}${rest}`;
}

/** ISO text, to the millisecond. Gives nothing for a number that is past the calendar. */
export function serialText(serial: number, kind: DateKind, is1904: boolean): string | undefined {
  const time = Math.round(serial * DAY);
  const day = Math.floor(time / DAY);
  const epoch = is1904 ? EPOCH_1904 : EPOCH_1900 + (day > 0 && day < FALSE_LEAP_DAY ? DAY : 0);
  if (Math.abs(time) >= END_OF_CALENDAR - epoch) return undefined;
  // A time format may hide a real date, or whole days of a sum of hours.
  const hasNoDate = kind === "time" ? day <= FALSE_LEAP_DAY : day === 0 && !is1904;
  if (kind === "duration" || hasNoDate) return clockText(time);
  const iso = new Date(epoch + time).toISOString();
  if (iso.startsWith("-")) return undefined;
  const date = day === FALSE_LEAP_DAY && !is1904 ? "1900-02-29" : iso.slice(0, 10);
  return time % DAY === 0 ? date : `${date}T${clockText(time - day * DAY)}`;
}

/** For dates, times and durations that are stored as ISO 8601, so that they read as serial numbers do. */
export function isoText(stored: string, kind?: DateKind): string {
  const [duration, sign, ...parts] = ISO_DURATION.exec(stored) ?? [];
  if (duration) {
    const [days = 0, hours = 0, minutes = 0, seconds = 0] = parts.map((part) => Number(part ?? 0));
    const serial = days + hours / 24 + minutes / 1440 + seconds / 86_400;
    return serialText(sign ? -serial : serial, "duration", false) ?? stored;
  }
  // Spreadsheets have no time zones: programs add the Z whatever the zone was.
  const [, date, clock] = /^(\d{4}-\d\d-\d\d)?T?(\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?Z?$/.exec(stored) ?? [];
  const seconds = Number(/:\d\d:(.+)/.exec(clock ?? "")?.[1] ?? 0);
  const time = Date.parse(`${date ?? "1899-12-30"}T${clock?.slice(0, 5) ?? "00:00"}Z`) + Math.round(seconds * 1000);
  if (!(date || clock) || Number.isNaN(time)) return stored;
  if (!date) return clockText(time - EPOCH_1900);
  if (kind && kind !== "date" && date < "1900-03")
    return clockText(time - EPOCH_1900 - (date === "1899-12-31" ? DAY : 0));
  return new Date(time).toISOString().replace(/(?:T00:00:00)?\.000Z$|Z$/, "");
}
