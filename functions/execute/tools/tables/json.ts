import { jsonrepair } from "jsonrepair";
import { messageOf } from "../../../../shared/util/errors.ts";
import { isObject, type Json, type JsonObject, nestsDeeperThan, parseExactJson } from "../../../../shared/util/json.ts";
import { LIMITS } from "../../../../shared/util/limits.ts";
import { counted } from "../../../../shared/util/text.ts";
import { type Cell, MAX_CELLS, withoutFence } from "../../formats/file/cells.ts";
import { decodeText } from "../../formats/file/decode.ts";
import type { OpenedFile } from "../../formats/file/format.ts";
import { listed, quoted, tooLarge, unreadable } from "../../formats/file/wording.ts";
import type { Database } from "./duckdb.ts";
import { type Grid, stageCells } from "./grid.ts";
import { significantDigits } from "./result.ts";

/** `path` is the keys that lead to the records. */
type RecordList = { path: string[]; records: Json[]; notes: string[] };

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const REPAIRED = "The JSON is not strictly valid (a comment, stray comma or NaN, say), and was repaired to be read.";

function isBalanced(text: string): boolean {
  const brackets = text.replace(STRING_OR_NUMBER, "").replace(/[^[\]{}]+/g, "");
  return brackets.replace(/[[{]/g, "").length * 2 === brackets.length;
}

/** A decimal with more digits than a JavaScript number has is kept as text, and so reaches its column whole. */
function parseKeepingDigits(text: string): Json {
  const value = parseExactJson(text);
  if (!/\d[\d.]{16}/.test(text)) return value;
  const losesDigits = (token: string): boolean => {
    const scale = token.length > 16 && /^-?\d+\.(\d{1,37})$/.exec(token)?.[1]?.length;
    if (!scale || significantDigits(token) === significantDigits(String(Number(token)))) return false;
    return Number(token).toFixed(scale) !== token;
  };
  const kept = text.replace(STRING_OR_NUMBER, (token) => (losesDigits(token) ? `"${token}"` : token));
  return kept.length === text.length ? value : parseExactJson(kept);
}

function parseLeniently(text: string, notes: Set<string>): Json {
  try {
    return parseKeepingDigits(text);
  } catch (error) {
    // jsonrepair would also close text that was cut short, and hide the loss.
    if (!/[[{]/.test(text) || !isBalanced(text)) throw error;
    notes.add(REPAIRED);
    return parseKeepingDigits(jsonrepair(text.trim().replace(/,$/, "")));
  }
}

function parseFile(text: string, { format }: OpenedFile, notes: Set<string>): Json {
  const lines = text.split(/\r\n?|\n/);
  const content = lines.filter((line) => !/^\s*($|\/\/|#)/.test(line));
  const [first = ""] = content;
  const mayBeLines = content.length > 1 || (format === "jsonl" && first[0] === "{");
  const isLines = mayBeLines && /^\s*[[{]/.test(first) && isBalanced(first);
  if (!isLines) return parseLeniently(text, notes);
  return content.map((line) => {
    try {
      return parseLeniently(line, notes);
    } catch (error) {
      throw new Error(`line ${lines.indexOf(line) + 1}: ${messageOf(error)}`);
    }
  });
}

function listsWithin(value: Json, path: string[]): Omit<RecordList, "notes">[] {
  if (Array.isArray(value))
    return value.some((item) => item && typeof item === "object") ? [{ path, records: value }] : [];
  if (!isObject(value) || path.length === 3) return [];
  return Object.entries(value).flatMap(([key, item]) => listsWithin(item, [...path, key]));
}

/** An object with no list of records is a set of columns, records under their keys, or one record. */
function recordsOfObject(object: JsonObject): Json[] {
  const entries = Object.entries(object);
  const first = entries[0]?.[1];
  if (Array.isArray(first) && entries.every(([, item]) => Array.isArray(item) && item.length === first.length)) {
    return first.map((_, row) =>
      Object.fromEntries(entries.map(([key, item]) => [key, (item as Json[])[row] ?? null])),
    );
  }
  if (entries.length > 1 && entries.every(([, item]) => isObject(item) && !("key" in item))) {
    return entries.map(([key, item]) => ({ key, ...(item as JsonObject) }));
  }
  return [object];
}

/** The longest list comes first. */
export function findRecords(file: OpenedFile, encoding?: string): RecordList[] {
  const decoded = decodeText(file.bytes, file.name, encoding);
  const text = withoutFence(decoded.text).trim();
  if (!text) throw unreadable(file.name, "is empty.");
  const notes = new Set(decoded.notes);
  const value = parseFile(text, file, notes);
  if (nestsDeeperThan(value, LIMITS.jsonDepth)) throw tooLarge(file.name, `${LIMITS.jsonDepth} levels of nesting`);
  if (!isObject(value)) return [{ path: [], records: Array.isArray(value) ? value : [value], notes: [...notes] }];

  const lists = listsWithin(value, []).sort((a, b) => b.records.length - a.records.length);
  if (lists.length === 0 || lists.length > 20)
    return [{ path: [], records: recordsOfObject(value), notes: [...notes] }];
  return lists.map(({ path, records }) => {
    const others = Object.keys(value).filter((key) => key !== path[0]);
    const note = `The rows are the list under ${quoted(path.join("."))}, without ${listed(others.map(quoted))}.`;
    const header = [value.columns].filter((names) => Array.isArray(names) && records.every(Array.isArray)) as Json[];
    return { path, records: [...header, ...records], notes: others.length ? [...notes, note] : [...notes] };
  });
}

export async function stageRecords(db: Database, name: string, { records, notes }: RecordList): Promise<Grid> {
  const cell = (value: Json): Cell => (typeof value === "object" ? value && JSON.stringify(value) : value);
  if (records.length === 0) throw unreadable(name, "holds an empty list, so it has no rows or columns.");
  if (records.every(Array.isArray)) {
    const rows = records.map((row) => row.map(cell));
    return stageCells(db, rows, notes);
  }

  const objects = records.map((record): JsonObject => (isObject(record) ? record : { value: record }));
  const found = new Set<string>();
  for (const object of objects) for (const key in object) found.add(key);
  const keys = [...found];
  if (keys.length === 0) throw unreadable(name, "holds no values.");
  if (keys.length * objects.length > MAX_CELLS) throw tooLarge(name, counted(MAX_CELLS, "cell"));
  const own = (object: JsonObject, key: string): Json => (Object.hasOwn(object, key) ? (object[key] ?? null) : null);
  const nested = keys.flatMap((key, index) =>
    objects.every((object) => typeof own(object, key) === "object") ? [index] : [],
  );
  const rows = objects.map((object) => keys.map((key) => cell(own(object, key))));
  return { ...(await stageCells(db, rows, notes)), keys, nestedColumns: new Set(nested) };
}
