import pg from "pg";
import { type Json, parseExactJson } from "../../../../shared/util/json.ts";

type Parser = (text: string) => Json;

const { BOOL, INT2, INT4, INT8, FLOAT4, FLOAT8, NUMERIC, JSON: JSON_TEXT, JSONB } = pg.types.builtins;

/** A number where a double gives back the same digits. Otherwise the digits, as text. */
function exactNumber(text: string): Json {
  const value = Number(text);
  const significant = (number: string): string => number.replace(/e.*|\D/g, "").replace(/^0+|(?<!0)0+$/g, "");
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER && significant(String(value)) === significant(text) ? value : text;
}

/**
 * A computed decimal with no declared scale, such as an average, ends wherever the server stopped dividing. It is the
 * nearest double, so that a plan can do sums with it, unless that would lose cents.
 */
export function cellOf(value: Json, { dataTypeID, tableID, dataTypeModifier }: pg.FieldDef): Json {
  const isComputed = dataTypeID === NUMERIC && tableID === 0 && dataTypeModifier === -1;
  return isComputed && typeof value === "string" && Math.abs(Number(value)) < 1e13 ? Number(value) : value;
}

const float: Parser = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
const boolean: Parser = (text) => text === "t";

function arrayOf(item: Parser): Parser {
  const parseTexts = pg.types.getTypeParser(1009 as number);
  const convert = (value: Json): Json => {
    if (Array.isArray(value)) return value.map(convert);
    return typeof value === "string" ? item(value) : value;
  };
  return (text) => convert(parseTexts(text));
}

/** A type's id, the id of its array, and how to read it. */
const TYPES: [number, number, Parser][] = [
  [BOOL, 1000, boolean],
  [INT2, 1005, Number],
  [INT4, 1007, Number],
  [INT8, 1016, exactNumber],
  [NUMERIC, 1231, exactNumber],
  [FLOAT4, 1021, float],
  [FLOAT8, 1022, float],
  [JSON_TEXT, 199, parseExactJson],
  [JSONB, 3807, parseExactJson],
];
/** Arrays of text, char, varchar, date, timestamp, timestamptz and uuid. */
const TEXT_ARRAYS = [1009, 1014, 1015, 1182, 1115, 1185, 2951];

const parsers = new Map<number, Parser>([
  ...TYPES.map(([id, , parser]) => [id, parser] as const),
  ...TYPES.map(([, id, parser]) => [id, arrayOf(parser)] as const),
  ...TEXT_ARRAYS.map((id) => [id, arrayOf(String)] as const),
]);

/** All else stays as the server wrote it. The driver's own reading would move dates into this machine's time zone. */
export const jsonTypes: pg.CustomTypesConfig = { getTypeParser: (id: number) => parsers.get(id) ?? String };
