import MiniSearch from "minisearch";
import { isObject, type Json } from "../util/json.ts";
import type { Searchable } from "./search-index.ts";
import { createTermSplitter } from "./terms.ts";

const SEARCH = { boost: { summary: 1, parameters: 0.5 }, bm25: { k: 1.2, b: 0.4, d: 0 } };
const FIELD_CHARS = 2000;
const SCHEMA_DEPTH = 12;

type Entry = { id: number; summary: string; parameters: string };
type Indexed = { key: string; isCharacter?: boolean; hits?: { id: number; score: number }[] };

/** Gives a function that scores every item against a query, in the items' order. Zero means no word in common. */
export function indexKeywords(items: Searchable[]): (query: string) => Float64Array {
  const vocabulary = new Map<string, Indexed>();
  const split = createTermSplitter(({ text, isCharacter }) => {
    let term = vocabulary.get(text);
    if (!term) {
      // MiniSearch's tree tries each branch in turn, and Chinese gives it thousands. Digits give it a few.
      term = { key: `t${vocabulary.size.toString(8)}`, isCharacter };
      vocabulary.set(text, term);
    }
    return term;
  });
  const index = new MiniSearch<Entry>({
    fields: ["summary", "parameters"],
    tokenize(text, field) {
      const terms = field === "summary" ? split(text) : [...new Set(split(text))].filter((term) => !term.isCharacter);
      return terms.map(({ key }) => key);
    },
    processTerm: (key) => key,
    searchOptions: { ...SEARCH, tokenize: (key) => [key] },
  });
  index.addAll(
    items.map(({ name, description, parameters }, id) => ({
      id,
      summary: `${name} ${name} ${description.slice(0, FIELD_CHARS)}`,
      parameters: schemaText(parameters, SCHEMA_DEPTH).slice(0, FIELD_CHARS),
    })),
  );

  return (query) => {
    const totals = new Float64Array(items.length);
    const weights = new Map(createTermSplitter(({ text, weight }) => [vocabulary.get(text), weight] as const)(query));
    for (const [term, weight] of weights) {
      if (!term) continue;
      // One term at a time, since MiniSearch multiplies a score by the number of terms matched, which favours long text.
      term.hits ??= index.search(term.key).map(({ id, score }) => ({ id, score }));
      for (const { id, score } of term.hits) totals[id] = (totals[id] as number) + weight * score;
    }
    return totals;
  };
}

/** The words of a JSON Schema that say what it is about: property names, descriptions and choices. */
function schemaText(schema: Json | undefined, depth: number): string {
  if (depth === 0) return "";
  if (Array.isArray(schema)) return schema.map((part) => schemaText(part, depth - 1)).join(" ");
  if (!isObject(schema)) return typeof schema === "string" ? schema : "";
  const named = [schema.properties, schema.$defs, schema.definitions].filter(isObject).flatMap(Object.entries);
  const parts = [schema.description, schema.enum, schema.const, schema.items, schema.anyOf, schema.oneOf, schema.allOf];
  return schemaText([...parts.filter((part) => part !== undefined), ...named.flat()], depth);
}
