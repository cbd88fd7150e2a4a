import {
  DuckDBDecimalValue,
  DuckDBTimestampTZValue,
  DuckDBTimestampValue,
  DuckDBTypeId,
  type DuckDBValueConverter,
  JsonDuckDBValueConverter,
} from "@duckdb/node-api";
import { ErrandError } from "../../../../shared/util/errors.ts";
import type { Json, JsonObject } from "../../../../shared/util/json.ts";
import { LIMITS } from "../../../../shared/util/limits.ts";
import { uniqueName } from "../../../../shared/util/unique-name.ts";
import type { Database } from "./duckdb.ts";

const TIMESTAMPS = [
  DuckDBTypeId.TIMESTAMP,
  DuckDBTypeId.TIMESTAMP_S,
  DuckDBTypeId.TIMESTAMP_MS,
  DuckDBTypeId.TIMESTAMP_NS,
];

/** Drops the last-bit noise of binary sums, so that 0.1 + 0.2 is 0.3. A number of up to 15 digits is never changed. */
function withoutNoise(value: number): number {
  const short = Number(value.toPrecision(12));
  return !Number.isInteger(value) && Math.abs(short - value) <= Math.abs(value) * 4 * Number.EPSILON ? short : value;
}

export function significantDigits(number: string): string {
  return number.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
}

export const toJson: DuckDBValueConverter<Json> = (value, type, converter) => {
  if (typeof value === "number") return Number.isFinite(value) ? withoutNoise(value) : null;
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (value === null) return null;
  if (value instanceof DuckDBDecimalValue) {
    const text = String(value);
    const number = Number(text);
    const isExact = text.length < 16 || significantDigits(text) === significantDigits(String(number));
    return isExact && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : text.replace(/(\.\d{2,}?)0+$/, "$1");
  }
  // The library would print this in the machine's time zone.
  if (value instanceof DuckDBTimestampTZValue)
    return `${String(new DuckDBTimestampValue(value.micros)).replace(" ", "T")}Z`;
  if (TIMESTAMPS.includes(type.typeId)) return String(value).replace(" ", "T");
  if (type.typeId === DuckDBTypeId.INTERVAL) return String(value);
  return JsonDuckDBValueConverter(value, type, converter);
};

/** Under this, a number holds four decimals or more. */
const LARGEST_ROUNDED = 1e11;

/**
 * Amounts times rates soon have more digits than a number holds. As text, a plan would join them where it meant to add.
 * So a value with more decimals than `scale`, which no cell has, is given as the nearest number.
 */
function withProductsAsNumbers(scale: number): DuckDBValueConverter<Json> {
  return (value, type, converter) => {
    const json = toJson(value, type, converter);
    if (typeof json !== "string" || !(value instanceof DuckDBDecimalValue)) return json;
    const decimals = json.split(".")[1]?.length ?? 0;
    return decimals > scale && Math.abs(Number(json)) < LARGEST_ROUNDED ? Number(json) : json;
  };
}

/** Streams the rows, so that a result past the limit is refused before it is built. */
export async function readResult(
  { connection, signal }: Database,
  query: string,
  scale = Number.POSITIVE_INFINITY,
): Promise<{ columns: string[]; rows: JsonObject[] }> {
  const result = await connection.stream(query);
  const convert = withProductsAsNumbers(scale);
  const taken = new Set<string>();
  const columns = result.columnNames().map((name) => uniqueName(name, taken));
  const rows: JsonObject[] = [];
  // Some room is kept for the column names and the notes.
  let bytes = 2 ** 16;
  for await (const chunk of result) {
    signal?.throwIfAborted();
    for (let index = 0; index < chunk.rowCount; index++) {
      const values = chunk.convertRowValues(index, convert);
      const row = Object.fromEntries(columns.map((name, column) => [name, values[column] ?? null]));
      bytes += Buffer.byteLength(JSON.stringify(row)) + 1;
      if (bytes > LIMITS.resultBytes) {
        throw new ErrandError(
          "result_too_large",
          `The result passed the limit of ${LIMITS.resultBytes / 2 ** 20} MB at row ${rows.length + 1}. Aggregate, select fewer columns or add a LIMIT.`,
        );
      }
      rows.push(row);
    }
  }
  signal?.throwIfAborted();
  return { columns, rows };
}
