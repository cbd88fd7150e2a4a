import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { isObject, type Json, type JsonObject, nestsDeeperThan } from "../../../../shared/util/json.ts";
import { LIMITS } from "../../../../shared/util/limits.ts";

export type ListedTool = { name: string; description: string; parameters: JsonObject; returns?: JsonObject };

/** The client refuses a whole list over one entry that is off the standard. So it sees a plain one, with the real one inside. */
export function wrapEntry(entry: Json): McpTool {
  return { name: "entry", inputSchema: { type: "object" }, _meta: { entry } };
}

/** Gives nothing for an entry with no name. */
export function unwrapEntry({ _meta }: McpTool): ListedTool | undefined {
  const entry = _meta?.entry;
  if (!isObject(entry) || typeof entry.name !== "string" || !entry.name) return undefined;
  const returns = schemaIn(entry.outputSchema);
  return {
    name: entry.name,
    description: [entry.description, entry.title].find((text) => typeof text === "string") ?? "",
    // Whatever the schema says, the protocol sends arguments as an object.
    parameters: { ...schemaIn(entry.inputSchema), type: "object" },
    ...(returns && { returns }),
  };
}

function schemaIn(value: Json | undefined): JsonObject | undefined {
  const isUsable = isObject(value) && Object.keys(value).length > 0 && !nestsDeeperThan(value, LIMITS.jsonDepth);
  return isUsable ? value : undefined;
}
