import type { LimitFunction } from "p-limit";
import type { ToolSpec } from "../../../shared/config/tool.ts";
import type { Tool } from "../tools/builtin.ts";
import type { EngineTool } from "../tools/engine/index.ts";

/** A tool, and the limits on its calls. */
export type ToolEntry = { tool: Tool | EngineTool; slots: LimitFunction; nextStartAt: number };

export type ToolListing = { tools: ToolSpec[]; problems: string[] };

export function joinListings(all: ToolListing[]): ToolListing {
  return { tools: all.flatMap(({ tools }) => tools), problems: all.flatMap(({ problems }) => problems) };
}

/** A source that has to be asked for its tools. Making one must cost nothing. */
export type ListedSource = {
  /** Its tools are named `namespace.tool`. */
  namespaces: string[];
  /** Never rejects. What has not answered when the signal aborts is one of the problems. */
  list(signal?: AbortSignal): Promise<ToolListing>;
  /** The spec may have been listed by another process, or under an older config. */
  toolFor(spec: ToolSpec): Tool;
  close(): Promise<void>;
};

/** Where tools come from. Those that follow from the config alone are simply given, and go into the manifest. */
export type ToolSource = { tools: (Tool | EngineTool)[] } | ListedSource;
