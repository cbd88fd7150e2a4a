import * as z from "zod";
import type { Config } from "../../../../shared/config/config.ts";
import type { SearchSettings } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { isObject, type Json } from "../../../../shared/util/json.ts";
import type { BuiltinGroup, Tool } from "../builtin.ts";
import { permittedUrl, unlistedUrls } from "./allow-list.ts";

const citable = { source: z.string(), title: z.string(), url: z.string() };

export function searchSettings({ search }: Config): SearchSettings {
  if (search) return search;
  throw new ErrandError(
    "not_configured",
    'Web search is not set up. Add the `search` setting to errand.config.ts, with the provider "serper", "tavily" or "searxng".',
  );
}

function isEmptyList(output: Json, key: string): boolean {
  const list = isObject(output) && output[key];
  return Array.isArray(list) && list.length === 0;
}

function webSearch(config: Config): Tool<{ query: string }> {
  return {
    name: "web_search",
    description: "Searches the web and returns titles, links and snippets.",
    effect: "read",
    parameters: z.object({ query: z.string().trim().min(1).max(400) }),
    returns: z.object({
      results: z.array(z.object({ ...citable, snippet: z.string() })),
      message: z.string().optional(),
    }),
    concurrency: 5,
    foundNothing: (output) => isEmptyList(output, "results"),
    async run({ query }, context) {
      const settings = searchSettings(config);
      const { search } = await import("./search.ts");
      const hits = await search(settings, query, context);
      if (hits.length === 0) return { results: [], message: `The search for "${query}" found nothing.` };
      const results = hits.map((hit) => ({
        source: context.source({ title: hit.title, url: hit.url, text: hit.snippet }),
        ...hit,
      }));
      return { results };
    },
  };
}

function fetchUrl({ network }: Config): Tool<{ url: string }> {
  return {
    name: "fetch_url",
    description: "Reads the text of a web page, PDF or JSON document at a URL.",
    effect: "read",
    parameters: z.object({ url: z.string() }),
    returns: z.object({ text: z.string(), ...citable }),
    traits: { cues: ["url"] },
    timeoutMs: 60_000,
    concurrency: 8,
    check: ({ url }) => void permittedUrl(network, url),
    unlistedUrls: ({ url }) => unlistedUrls(network, url),
    async run({ url }, context) {
      const { fetchPage } = await import("./fetch-page.ts");
      const { notes, ...page } = await fetchPage(network, url, context);
      for (const note of notes) context.note(note);
      return { ...page, source: context.source(page) };
    },
  };
}

function deepSearch(config: Config): Tool<{ question: string }> {
  return {
    name: "deep_search",
    description: "Researches a question across many web pages and returns findings with their sources.",
    effect: "read",
    parameters: z.object({ question: z.string().trim().min(1).max(1000) }),
    returns: z.object({
      findings: z.array(z.object({ text: z.string(), sources: z.array(z.string()) })),
      sources: z.array(z.object(citable)),
      missing: z.array(z.string()),
      failures: z.array(z.string()),
      message: z.string().optional(),
    }),
    timeoutMs: 120_000 * (1 + (config.search?.deep.rounds ?? 0)),
    concurrency: 3,
    foundNothing: (output) => isEmptyList(output, "findings"),
    async run({ question }, context) {
      const settings = searchSettings(config);
      const { research } = await import("./research.ts");
      return research(question, settings, config.network, context);
    },
  };
}

export const webTools: BuiltinGroup = (config) =>
  [webSearch(config), fetchUrl(config), deepSearch(config)].map((tool) => ({
    ...tool,
    shown: config.search ? "always" : "when_routed",
  }));
