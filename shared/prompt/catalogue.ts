import type { Manifest } from "../config/manifest.ts";
import type { ToolSpec } from "../config/tool.ts";
import { namedEndpoint } from "../model/endpoint.ts";
import type { Models } from "../model/types.ts";
import type { Services } from "../runtime/services.ts";
import { createSearchIndex, type Searchable, type SearchIndex } from "../search/search-index.ts";
import { readJson } from "../store/values.ts";
import { messageOf } from "../util/errors.ts";

export type Catalogue = { tools: Map<string, ToolSpec>; index: SearchIndex<ToolSpec> };

/** Holds the blob key of the MCP tools that Execute listed last. */
export const LATEST_MCP_CATALOGUE = { pk: "CATALOGUE", sk: "LATEST" };

// Keyed by manifest, so that a reloaded config starts afresh.
const plainCatalogues = new WeakMap<Manifest, Catalogue>();
const mcpCatalogues = new WeakMap<Manifest, { key: string; catalogue: Catalogue }>();

/** Route and the API call no model unless one embeds, so they start without loading its client. */
function embedderOf(services: Services): Models["embedder"] {
  const endpoint = namedEndpoint(services, "embedding");
  const embed = async (texts: string[], signal?: AbortSignal): Promise<number[][]> => {
    const { modelsOf } = await import("../model/models.ts");
    return (modelsOf(services).embedder as NonNullable<Models["embedder"]>).embed(texts, signal);
  };
  return endpoint && { name: endpoint.model, embed };
}

export function indexOver<T extends Searchable>(services: Services, items: T[]): SearchIndex<T> {
  const embedder = embedderOf(services);
  const onError = (error: unknown): void =>
    services.log("warn", "Routing fell back to keywords", { error: messageOf(error) });
  return createSearchIndex(items, embedder && { embedder, blobs: services.blobs, onError });
}

/** The manifest's tools, with the MCP tools that Execute stored under `mcpKey`. */
export async function catalogueOf(services: Services, mcpKey?: string): Promise<Catalogue> {
  const { manifest } = services;
  const build = (tools: ToolSpec[]): Catalogue => ({
    tools: new Map(tools.map((tool) => [tool.name, tool])),
    index: indexOver(services, tools),
  });
  if (mcpKey === undefined) {
    const catalogue = plainCatalogues.get(manifest) ?? build(manifest.tools);
    plainCatalogues.set(manifest, catalogue);
    return catalogue;
  }
  const cached = mcpCatalogues.get(manifest);
  if (cached?.key === mcpKey) return cached.catalogue;
  const catalogue = build([...(await readJson<ToolSpec[]>(services.blobs, mcpKey)), ...manifest.tools]);
  mcpCatalogues.set(manifest, { key: mcpKey, catalogue });
  return catalogue;
}
