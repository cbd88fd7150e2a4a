import * as z from "zod";
import { jsonValuesIn } from "../../../../../shared/model/loose-json.ts";
import { messageOf } from "../../../../../shared/util/errors.ts";
import { isObject, type Json, type JsonObject } from "../../../../../shared/util/json.ts";
import { jsonSchema, parseOrThrow } from "../../../../../shared/util/validation.ts";
import { badReport, columnIndex, type Dataset } from "./datasets.ts";
import type { Note } from "./model.ts";

const text = z.union([z.string(), z.number()]).transform(String);
const names = z.union([text, z.array(text)]);

export const optionsSchema = z
  .object({
    type: text,
    data: jsonSchema,
    title: text,
    source: text,
    x: text,
    y: names,
    series: names,
    columns: names,
    percent: names,
    stacked: z.union([z.boolean(), z.stringbool()]),
    horizontal: z.union([z.boolean(), z.stringbool()]),
  })
  .partial();

export type BlockOptions = z.infer<typeof optionsSchema>;

const SYNONYMS = new Map(
  Object.entries({
    kind: "type",
    dataset: "data",
    rows: "data",
    caption: "title",
    label: "x",
    labels: "x",
    category: "x",
    value: "y",
    values: "y",
    color: "series",
    group: "series",
  }),
);

function unquoted(value: string): string {
  return value.trim().replace(/^(["'])(.*)\1,?$/, "$2");
}

function readLines(body: string): JsonObject {
  const entries: [string, Json][] = [];
  for (const line of body.split("\n").map((each) => each.trim())) {
    if (!line || line.startsWith("#")) continue;
    const [, key, value = ""] = /^["']?([\w-]+)["']?\s*[:：=]\s*(.*)$/.exec(line) ?? [];
    const last = entries.at(-1);
    if (key) {
      // All on one line: "type: bar, data: sales".
      const [first = "", ...rest] = value.split(/[,;] ?(type|data|x|y|series|title|columns): /);
      entries.push([key, first ? unquoted(first) : []]);
      for (let at = 0; at < rest.length; at += 2) entries.push([rest[at] ?? "", unquoted(rest[at + 1] ?? "")]);
    } else if (line.startsWith("- ") && Array.isArray(last?.[1])) last[1].push(unquoted(line.slice(2)));
    else if (!last) entries.push(["data", unquoted(line)]);
    else throw new Error(`"${line.slice(0, 80)}" is not a "key: value" line`);
  }
  return Object.fromEntries(entries.filter(([, value]) => !Array.isArray(value) || value.length));
}

/** Quotes and commas are mended. Text that was cut short, or has a value left out, is refused. */
function readJson(body: string): Json {
  const [value, ...more] = jsonValuesIn(body);
  if (value === undefined || more.length > 0) throw new Error("it is not one whole JSON value");
  return value;
}

function optionFor(key: string, kind: string, note: Note): string {
  const option = SYNONYMS.get(key.toLowerCase()) ?? key.toLowerCase();
  if (!Object.hasOwn(optionsSchema.shape, option)) note(`A ${kind} block has no option "${key}", so it was ignored.`);
  else if (option !== key.toLowerCase()) note(`A ${kind} block's "${key}" was read as "${option}".`);
  return option;
}

/** Reads the body of a `chart` or `table` block: JSON, or `key: value` lines. */
export function readOptions(kind: string, body: string, note: Note): BlockOptions {
  let given: Json;
  try {
    given = /^\s*[{[]/.test(body) ? readJson(body) : readLines(body);
  } catch (error) {
    throw badReport(`A ${kind} block cannot be read: ${messageOf(error)}. Write JSON, such as {"data":"sales"}.`);
  }
  const entries = Object.entries(isObject(given) ? given : { data: given })
    .filter(([, value]) => value !== null && value !== "")
    .map(([key, value]) => [optionFor(key, kind, note), value]);
  return parseOrThrow(optionsSchema, Object.fromEntries(entries), "bad_report", `A ${kind} block is not valid`);
}

/** A list, or one text with commas, unless that whole text is a column's name. */
export function namesOf(given: string | string[] | undefined, columns: string[]): string[] {
  if (typeof given !== "string") return given ?? [];
  if (columns.includes(given)) return [given];
  return given
    .replace(/^\[|\]$/g, "")
    .split(/[,，、]/)
    .map(unquoted)
    .filter(Boolean);
}

export function placesOf(given: string | string[] | undefined, dataset: Dataset): number[] {
  return namesOf(given, dataset.columns).map((name) => columnIndex(name, dataset));
}
