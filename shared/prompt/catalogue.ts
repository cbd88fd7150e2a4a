import type { Manifest } from "../config/manifest.ts";
import type { ToolSpec } from "../config/tool.ts";
import type { Services } from "../runtime/services.ts";
import { createSearchIndex, type Searchable, type SearchIndex } from "../search/search-index.ts";
import { getItem } from "../store/table.ts";
import { readJson } from "../store/values.ts";
import { messageOf } from "../util/errors.ts";

export type Catalogue = { tools: Map<string, ToolSpec>; index: SearchIndex<ToolSpec> };
type Built = Catalogue & { key?: string };

/** Holds the blob key of the tools that Execute listed last. */
export const LATEST_LISTING = { pk: "CATALOGUE", sk: "LATEST" };

// Keyed by manifest, so that a reloaded config starts afresh.
const catalogues = new WeakMap<Manifest, { plain?: Built; listed?: Built }>();

export function indexOver<T extends Searchable>(services: Services, items: T[]): SearchIndex<T> {
  const { embedder } = services.models;
  const onError = (error: unknown): void =>
    services.log("warn", "Routing fell back to keywords", { error: messageOf(error) });
  return createSearchIndex(items, embedder && { embedder, blobs: services.blobs, onError });
}

/** The manifest's tools, with those that Execute listed and stored under `key`. */
export async function catalogueOf(services: Services, key?: string): Promise<Catalogue> {
  const { manifest, blobs } = services;
  const kept = catalogues.get(manifest) ?? {};
  catalogues.set(manifest, kept);
  const slot = key === undefined ? "plain" : "listed";
  if (kept[slot] && kept[slot].key === key) return kept[slot];
  const tools = [...(key === undefined ? [] : await readJson<ToolSpec[]>(blobs, key)), ...manifest.tools];
  kept[slot] = { key, tools: new Map(tools.map((tool) => [tool.name, tool])), index: indexOver(services, tools) };
  return kept[slot];
}

/** For use outside a task, which has a listing of its own. */
export async function latestCatalogue(services: Services): Promise<Catalogue> {
  const { manifest, table } = services;
  return catalogueOf(
    services,
    manifest.namespaces.length > 0 ? await getItem<string>(table, LATEST_LISTING) : undefined,
  );
}
