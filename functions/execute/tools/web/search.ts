import { fetch, type RequestInit } from "undici";
import * as z from "zod";
import type { Reveal } from "../../../../shared/config/secret-text.ts";
import type { SearchSettings } from "../../../../shared/config/web.ts";
import { ErrandError } from "../../../../shared/util/errors.ts";
import { clip, clipAtWord } from "../../../../shared/util/text.ts";
import { readBody, statusError, withDeadline } from "./http.ts";

export type Hit = { title: string; url: string; snippet: string };

const MAX_HITS = 8;
const SNIPPET_CHARACTERS = 600;

const text = z.string().nullish();
const serperReply = z.object({ organic: z.array(z.object({ title: text, link: text, snippet: text })) });
const resultsReply = z.object({
  results: z.array(z.object({ title: text, url: text, content: text })),
  unresponsive_engines: z.array(z.array(z.unknown())).default([]),
});

async function requestFor(settings: SearchSettings, query: string, reveal: Reveal): Promise<[URL, RequestInit]> {
  const url = new URL(settings.url);
  url.pathname = url.pathname.replace(/(\/search)?\/?$/, "/search");
  if (settings.provider === "searxng") {
    url.searchParams.set("q", query);
    url.searchParams.set("format", "json");
    return [url, {}];
  }
  const key = await reveal(settings.apiKey);
  const [credentials, body] =
    settings.provider === "serper"
      ? [{ "x-api-key": key }, { q: query }]
      : [{ authorization: `Bearer ${key}` }, { query, max_results: MAX_HITS }];
  const headers = { "content-type": "application/json", ...credentials };
  // Following a redirect would hand the key to another host.
  return [url, { method: "POST", headers, body: JSON.stringify(body), redirect: "manual" }];
}

function adviceOn({ provider }: SearchSettings, status: number): string {
  if (provider === "searxng") return status === 403 ? " Add json to search.formats in SearXNG's settings.yml." : "";
  return status === 401 || status === 403 ? " Check the key in the search.apiKey setting." : "";
}

function parseReply<T>(schema: z.ZodType<T>, body: string, { provider }: SearchSettings): T {
  try {
    return schema.parse(JSON.parse(body));
  } catch (cause) {
    const message = `The search service did not answer as ${provider} does. Check the search.url setting.`;
    throw new ErrandError("search_failed", message, { cause });
  }
}

function resultsIn(body: string, settings: SearchSettings): z.infer<typeof resultsReply>["results"] {
  if (settings.provider === "serper") {
    const { organic } = parseReply(serperReply, body, settings);
    return organic.map(({ title, link, snippet }) => ({ title, url: link, content: snippet }));
  }
  const { results, unresponsive_engines: down } = parseReply(resultsReply, body, settings);
  if (results.length === 0 && down.length > 0) {
    const engines = down.map((engine) => engine.join(": ")).join("; ");
    const message = `The search gave no results, but some of SearXNG's engines did not answer (${engines}).`;
    throw new ErrandError("search_failed", message, { retryable: true });
  }
  return results;
}

/** The provider's address comes from the config, never from a model, so `network.allow` does not apply to it. */
export async function search(
  settings: SearchSettings,
  query: string,
  { reveal, signal }: { reveal: Reveal; signal?: AbortSignal },
): Promise<Hit[]> {
  const [url, request] = await requestFor(settings, query, reveal);
  const body = await withDeadline({ host: url.host, ms: 20_000, signal }, async (limited) => {
    const response = await fetch(url, { ...request, signal: limited });
    const reply = (await readBody(response.body, url.host)).toString();
    if (response.ok) return reply;
    const detail = reply.startsWith("{") ? ` ${clipAtWord(reply, 300)}` : "";
    const message = `The ${settings.provider} search answered ${response.status}${detail}.`;
    throw statusError("search_failed", message + adviceOn(settings, response.status), response);
  });

  const hits = new Map<string, Hit>();
  for (const { title, url: link, content } of resultsIn(body, settings)) {
    if (!link || !/^https?:\/\//i.test(link) || hits.has(link)) continue;
    hits.set(link, { title: title || link, url: link, snippet: clip(content ?? "", SNIPPET_CHARACTERS) });
  }
  return [...hits.values()].slice(0, MAX_HITS);
}
