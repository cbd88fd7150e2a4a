import type { Journal } from "../store/journal.ts";
import { roundOf, type StepState, type TaskState } from "../task/state.ts";
import { fingerprint, isObject, type Json, type JsonObject } from "../util/json.ts";
import { notesIn } from "./basis.ts";
import { titleOf } from "./label.ts";

/** `name` is empty when nothing gives the rows one. */
export type NamedRows = { name: string; rows: JsonObject[]; columns?: string[] };

type Query = NamedRows & { step: StepState; words: string[] };

const SAYS_NOTHING = /^(?:.{0,2}|(?:sql|db_query|query|res|results?|rows|data|found|out)_?\d*)$/;

function isRows(value: Json | undefined): value is JsonObject[] {
  return Array.isArray(value) && value.length > 0 && value.every(isObject);
}

function isQueryResult(value: Json | undefined): value is JsonObject & Required<Omit<NamedRows, "name">> {
  return isObject(value) && Array.isArray(value.columns) && Array.isArray(value.rows) && value.rows.every(isObject);
}

/** Takes the lists of rows out of a result, at any depth. `rest` is what they do not show, such as a total. */
export function splitResult(result: Json | undefined, state: TaskState): { tables: NamedRows[]; rest?: Json } {
  const tables: NamedRows[] = [];
  function take(value: Json, path: string[]): Json | undefined {
    const name = path.map(titleOf).join(" ");
    if (Array.isArray(value) && value.length > 0 && value.every((item) => isRows(item) || isQueryResult(item))) {
      const left = value.map((item, at) => take(item, [...path, ...(path.length ? [] : ["table"]), String(at + 1)]));
      return left.some((item) => item !== undefined) ? left.map((item) => item ?? null) : undefined;
    }
    if (isRows(value)) return void tables.push({ name, rows: value });
    if (!isObject(value) || Object.keys(value).length === 0) return value;
    const shown = new Set<string>();
    if (isQueryResult(value) || isRows(value.rows)) {
      const columns = isQueryResult(value) ? value.columns : undefined;
      tables.push({ name, rows: value.rows as JsonObject[], columns });
      for (const key of ["rows", "rowCount", ...(columns ? ["columns"] : [])]) shown.add(key);
      // A query's own notes have a place of their own in the report.
      if (Array.isArray(value.notes) && notesIn(value).every((note) => state.notes.has(note))) shown.add("notes");
    }
    const left = Object.entries(value).flatMap(([key, item]) => {
      const rest = shown.has(key) ? undefined : take(item, [...path, key]);
      return rest === undefined ? [] : [[key, rest] as const];
    });
    return left.length > 0 ? Object.fromEntries(left) : undefined;
  }
  const rest = result === undefined ? undefined : take(result, []);
  return { tables, rest };
}

function variableOf({ site }: StepState): string {
  return site.replace(/\[\d+\]|#\d+/g, "").replace(/^.*[./]/, "");
}

function areFromOneCall({ step: a }: Query, { step: b }: Query): boolean {
  return a.round === b.round && a.line === b.line && variableOf(a) === variableOf(b);
}

/** After its variable or its comment. The queries of one loop are told apart by the words in which they differ. */
function nameOf(query: Query, queries: Query[], state: TaskState): string {
  const { step, words } = query;
  const variable = roundOf(state, step.round).form === "calls" ? "" : variableOf(step);
  const stem = SAYS_NOTHING.test(variable) ? (step.title ?? "") : titleOf(variable);
  const siblings = queries.filter((other) => areFromOneCall(query, other));
  const own = words.filter((word, at) => siblings.some((other) => other.words[at] !== word));
  const differsInValues = own.length > 0 && own.length <= 3;
  return differsInValues ? `${own.join(" ")}${stem && ` - ${stem}`}` : stem;
}

/** `given`, then the queries' rows, without those that were repeated or that `given` already holds. */
export async function queryTables(journal: Journal, steps: StepState[], given: NamedRows[]): Promise<NamedRows[]> {
  const hide = await journal.hider();
  const queries: Query[] = [];
  const byRows = new Map<string, Query[]>();
  for (const step of steps) {
    const [args, result] = hide.value(
      await Promise.all([step.args, step.output].map((stored) => stored && journal.loadRedacted(stored))),
    );
    if (!isQueryResult(result) || !isObject(args)) continue;
    const asked = Object.values(args).flat().join(" ");
    const words = [...asked.matchAll(/'([^']*)'|[\p{L}\p{N}_]+/gu)].map(([word, quoted]) => quoted ?? word);
    const query: Query = { name: "", rows: result.rows, columns: result.columns, step, words };
    const key = fingerprint(query.rows);
    const alike = byRows.get(key) ?? [];
    // Two counts may be equal by chance, and so may the results of one query for two regions.
    const repeats = (other: Query): boolean =>
      String(other.words) === String(words) || (query.rows.length > 1 && !areFromOneCall(query, other));
    if (alike.some(repeats)) continue;
    byRows.set(key, [...alike, query]);
    queries.push(query);
  }
  for (const query of queries) query.name = nameOf(query, queries, journal.state);

  const held = new Set<Query | undefined>();
  const named = given.map((table) => {
    const same = byRows.get(fingerprint(table.rows))?.shift();
    held.add(same);
    const isNamed = table.name !== "" && !/\b\d+$/.test(table.name);
    return { ...table, name: isNamed ? table.name : same?.name || table.name, columns: table.columns ?? same?.columns };
  });
  return [...named, ...queries.filter((query) => !held.has(query))];
}
