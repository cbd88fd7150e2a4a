import * as z from "zod";
import type { Config } from "../../../shared/config/config.ts";
import type { ToolSpec } from "../../../shared/config/tool.ts";
import { AGENT_PREFIX } from "../../../shared/task/rounds.ts";
import { isObject, type Json, type JsonObject } from "../../../shared/util/json.ts";
import { jsonObjectSchema, jsonSchema } from "../../../shared/util/validation.ts";
import type { Tool } from "../tools/builtin.ts";

/** A call that the engine itself carries out, because it needs the journal, a model or a person. */
export type EngineTool = Omit<Tool, "run"> & { engine: true; shown?: ToolSpec["shown"] };

const context = jsonSchema.optional();
const schema = jsonObjectSchema.nullish();

export const languageArguments = {
  llm: z.object({ prompt: z.string().min(1), context, schema }),
  agent: z.object({ goal: z.string().min(1), context, schema }),
  ask: z.object({ question: z.string().min(1) }),
  find_tools: z.object({ query: z.string().describe("what the tool should do, in the tools' language") }),
  read_result: z.object({ name: z.string(), from: z.int().nonnegative().optional() }),
};

const DESCRIPTIONS: Record<keyof typeof languageArguments, string> = {
  llm: "Makes one model call with no tools.",
  agent: "Solves an open sub-task.",
  ask: "Asks the user, when the task cannot go on without their reply.",
  find_tools: "Searches the many tools that are not shown here.",
  read_result: "Reads on in an earlier result that was cut, from a character offset.",
};

const LLM_TIMEOUT_MS = 560_000;

export function engineTools(config: Config): EngineTool[] {
  const language = (Object.keys(languageArguments) as (keyof typeof languageArguments)[]).map(
    (name): EngineTool => ({
      name,
      description: DESCRIPTIONS[name],
      parameters: languageArguments[name],
      effect: "read",
      engine: true,
      shown: "on_demand",
      ...(name === "llm" && { timeoutMs: LLM_TIMEOUT_MS, concurrency: 16 }),
    }),
  );
  const agents = Object.entries(config.agents).map(
    ([name, { description }]): EngineTool => ({
      name: AGENT_PREFIX + name,
      description: `An agent to hand such work to: ${description}`,
      parameters: languageArguments.agent,
      effect: "read",
      engine: true,
    }),
  );
  return [...language, ...agents];
}

const POSITIONS: Record<string, string[]> = {
  llm: ["prompt", "context", "schema"],
  agent: ["goal", "context", "schema"],
  ask: ["question"],
};

/** A call's arguments as one object. A lone value stands for a tool's only required parameter. */
export function namedArguments({ name, parameters }: ToolSpec, given: Json[]): Json {
  const [first] = given;
  if (given.length === 0) return {};
  if (given.length === 1 && isObject(first)) return first;
  const required = Array.isArray(parameters.required) ? parameters.required : Object.keys(parameters.properties ?? {});
  const isAgent = name.startsWith(AGENT_PREFIX);
  const names =
    isAgent || Object.hasOwn(POSITIONS, name)
      ? POSITIONS[isAgent ? "agent" : name]
      : required.length === 1
        ? required
        : [];
  if (!names || given.length > names.length) return given.length === 1 ? (first as Json) : given;
  return Object.fromEntries(given.map((value, index) => [names[index], value])) as JsonObject;
}
