import pLimit from "p-limit";
import { revealFrom } from "../../shared/config/secrets.ts";
import { LATEST_MCP_CATALOGUE } from "../../shared/prompt/catalogue.ts";
import type { HandlerContext } from "../../shared/runtime/context.ts";
import { putItem } from "../../shared/store/table.ts";
import { messageOf } from "../../shared/util/errors.ts";
import { fingerprint } from "../../shared/util/json.ts";
import { taskFiles } from "./runner/tool-context.ts";
import type { McpServers } from "./sources/mcp/servers.ts";
import type { Toolbox } from "./sources/toolbox.ts";

const FILES_AT_ONCE = 2;

/** Stores the MCP servers' tools where the other functions can read them. */
async function storeMcpCatalogue(
  { services }: HandlerContext,
  mcp: McpServers,
  signal: AbortSignal,
): Promise<{ key?: string; problems: string[] }> {
  if (services.manifest.mcpServers.length === 0) return { problems: [] };
  const { tools, problems } = await mcp.list(signal);
  const key = `catalogues/${fingerprint(tools)}`;
  if ((await services.blobs.size(key)) === undefined) await services.blobs.put(key, JSON.stringify(tools));
  await putItem(services.table, { ...LATEST_MCP_CATALOGUE, data: key });
  return { key, problems };
}

/** Looks up what the planner needs and only Execute can reach: the files' contents, MCP tools and tools' briefings. */
export async function prepare(
  ctx: HandlerContext,
  toolbox: Toolbox,
  mcp: McpServers,
  signal: AbortSignal,
): Promise<void> {
  const { services, journal } = ctx;
  const reveal = revealFrom(services.secrets);
  const isPlanned = journal.state.rounds.length === 0;
  const brief = (name: string): Promise<string[]>[] => {
    const briefing = toolbox.get(name)?.tool.briefing?.({ reveal, signal });
    return briefing
      ? [
          briefing.then(
            (text) => [name, text],
            (error) => [name, `${name} is unavailable: ${messageOf(error)}`],
          ),
        ]
      : [];
  };
  const [profiles, briefings, catalogue] = await Promise.all([
    isPlanned ? profileFiles(ctx, signal) : [],
    Promise.all(isPlanned ? [...toolbox.keys()].flatMap(brief) : []),
    storeMcpCatalogue(ctx, mcp, signal),
  ]);
  await journal.append((state) =>
    ctx.isOver(state) || state.prepared
      ? []
      : [
          {
            type: "prepared",
            profiles: Object.fromEntries(profiles),
            briefings: Object.fromEntries(briefings),
            catalogue: catalogue.key,
          },
          ...catalogue.problems.map((text) => ({ type: "note", text }) as const),
        ],
  );
}

async function profileFiles(ctx: HandlerContext, signal: AbortSignal): Promise<string[][]> {
  const { attachments } = ctx.journal.state.task;
  if (attachments.length === 0) return [];
  const [{ profileFile }, files] = await Promise.all([import("./tools/files/profile.ts"), taskFiles(ctx)]);
  return pLimit(FILES_AT_ONCE).map(attachments, async (file) => [file.id, await profileFile(file, files, signal)]);
}
