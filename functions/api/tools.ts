import type { ToolSpec } from "../../shared/config/tool.ts";
import { endpointFor } from "../../shared/model/endpoint.ts";
import { catalogueOf, LATEST_MCP_CATALOGUE } from "../../shared/prompt/catalogue.ts";
import { isOffered } from "../../shared/prompt/shortlist.ts";
import { findAgent } from "../../shared/service/submit.ts";
import { getItem } from "../../shared/store/table.ts";
import { signatureOf } from "../../shared/tools/signature.ts";
import { identitySchema, toolListSchema, toolQuerySchema } from "../../shared/views/api-schemas.ts";
import type { Api } from "./route-spec.ts";

export function toolRoutes({ route, services }: Api): void {
  const { manifest, table } = services;

  route(
    {
      method: "get",
      path: "/v1/tools",
      summary: "List the tools that you may use, in the router's order for `q`",
      query: toolQuerySchema,
      reply: toolListSchema,
    },
    async ({ principal, query: { q, limit } }) => {
      const mcpKey = manifest.mcpServers.length > 0 ? await getItem<string>(table, LATEST_MCP_CATALOGUE) : undefined;
      const { tools, index } = await catalogueOf(services, mcpKey);
      const toolLists = [principal.tools, findAgent(manifest, principal.agent)?.tools].filter(
        (list) => list !== undefined,
      );
      const accept = (tool: ToolSpec): boolean => isOffered(tool, toolLists);
      const ownFirst = (): ToolSpec[] =>
        [...tools.values()].filter(accept).sort((a, b) => Number(Boolean(a.shown)) - Number(Boolean(b.shown)));
      const found = q?.trim() ? await index.search(q, limit, accept) : ownFirst().slice(0, limit);
      return {
        tools: found.map(({ shown, denied: _denied, ...tool }) => ({
          ...tool,
          builtin: Boolean(shown),
          signature: signatureOf({ ...tool, description: "" }),
        })),
      };
    },
  );

  route(
    { method: "get", path: "/v1/me", summary: "Say who the key belongs to, and what is set up", reply: identitySchema },
    async ({ principal: { user, agent } }) => ({
      user,
      agent,
      model: endpointFor(services, { role: "planner", model: findAgent(manifest, agent)?.model })?.model,
      agents: Object.entries(manifest.agents).map(([name, { description }]) => ({ name, description })),
      local: services.boot !== undefined,
    }),
  );
}
