import type { JsonObject } from "../../../../shared/util/json.ts";
import type { Task, Tool } from "../job.ts";

export type LiveTool = Tool & { run(args: JsonObject): Promise<JsonObject> };
export type Setting = { modelUrl: string; model: string; variant?: string; hopMs?: number; folder: string };

/** Builds an agent over the tools, which is not timed. What it gives runs the task to its answer, which is. */
export type Prepare = (tools: LiveTool[], task: Task) => Promise<() => Promise<unknown>>;
export type Driver = (setting: Setting) => Promise<Prepare>;

export const MOST_TURNS = 20;
