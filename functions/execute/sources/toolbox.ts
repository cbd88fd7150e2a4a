import pLimit, { type LimitFunction } from "p-limit";
import * as z from "zod";
import type { Config } from "../../../shared/config/config.ts";
import type { Schema, ToolSpec } from "../../../shared/config/tool.ts";
import { LANGUAGE_CALLS } from "../../../shared/language/types.ts";
import { ErrandError, messageOf } from "../../../shared/util/errors.ts";
import { ruleFor } from "../../../shared/util/glob.ts";
import { type JsonObject, stringifyExactJson } from "../../../shared/util/json.ts";
import { suggestNames } from "../../../shared/util/near-names.ts";
import { browserTools } from "../tools/browser/index.ts";
import type { Tool } from "../tools/builtin.ts";
import { emailTools } from "../tools/email/index.ts";
import { fileTools } from "../tools/files/index.ts";
import { lambdaTools } from "../tools/lambda/index.ts";
import { postgresTools } from "../tools/postgres/index.ts";
import { reportTools } from "../tools/report/index.ts";
import { runJsTools } from "../tools/run-js.ts";
import { tableTools } from "../tools/tables/index.ts";
import { webTools } from "../tools/web/index.ts";
import { type EngineTool, engineTools } from "./engine-tools.ts";

/** A tool, and the limits on its calls. `own` marks one from the user's config. */
export type ToolEntry = {
  tool: Tool | EngineTool;
  shown?: ToolSpec["shown"];
  own?: boolean;
  slots: LimitFunction;
  nextStartAt: number;
};
export type Toolbox = Map<string, ToolEntry>;

const BUILTINS = [fileTools, tableTools, reportTools, runJsTools, webTools, emailTools, postgresTools, browserTools];

export function entryFor(tool: ToolEntry["tool"], facts?: Pick<ToolEntry, "shown" | "own">): ToolEntry {
  return { tool, ...facts, slots: pLimit(tool.concurrency ?? Number.POSITIVE_INFINITY), nextStartAt: 0 };
}

/** Every tool that the config gives, bar MCP's. A user's tool takes the place of a built-in of its name. */
export function toolboxOf(config: Config): Toolbox {
  const toolbox: Toolbox = new Map();
  for (const tool of BUILTINS.flatMap((group) => group(config)))
    toolbox.set(tool.name, entryFor(tool, { shown: whenShown(tool.name, config) }));
  for (const tool of engineTools(config)) toolbox.set(tool.name, entryFor(tool, { shown: tool.shown }));
  const own = [
    ...config.tools.map((tool): Tool => ({ ...tool, effect: tool.effect ?? "write" })),
    ...lambdaTools(config),
  ];
  for (const tool of own) {
    const taken = toolbox.get(tool.name);
    if (taken?.own) throw badConfig(`two tools are named ${tool.name}.`);
    if ((taken && "engine" in taken.tool) || (LANGUAGE_CALLS as readonly string[]).includes(tool.name)) {
      throw badConfig(`${tool.name} is part of the plan language, so a tool cannot take that name.`);
    }
    toolbox.set(tool.name, entryFor(tool, { own: true }));
  }
  for (const { name, fallback } of own) {
    if (fallback === undefined || toolbox.has(fallback) || fallback.includes(".")) continue;
    throw badConfig(`the fallback of ${name}, ${fallback}, is not a tool.${suggestNames(fallback, toolbox.keys())}`);
  }
  return toolbox;
}

function whenShown(name: string, config: Config): ToolSpec["shown"] {
  if (["sql", "load_table", "read_file"].includes(name)) return "with_files";
  if (name === "run_js" || name === "write_file") return "when_routed";
  const servesResearch = ["web_search", "deep_search", "fetch_url", "report"].includes(name);
  return servesResearch && !config.search ? "when_routed" : "always";
}

export function specOf({ tool, shown }: ToolEntry, config: Config): ToolSpec {
  const { name, description, effect } = tool;
  try {
    return {
      ...{ name, description, effect, shown },
      parameters: tool.parameters ? jsonSchemaOf(tool.parameters, "input") : { type: "object", properties: {} },
      returns: tool.returns && jsonSchemaOf(tool.returns, "output"),
      denied: ruleFor(config.permissions, name) === "deny" || undefined,
    };
  } catch (error) {
    throw badConfig(`the schema of ${name} cannot be read: ${messageOf(error)}`);
  }
}

/** By its mark rather than its class, as the user's zod may be another copy than ours. */
export function isZod(schema: Schema): schema is z.ZodType {
  return "_zod" in schema;
}

function jsonSchemaOf(schema: Schema, io: "input" | "output"): JsonObject {
  if ("_def" in schema && !isZod(schema))
    throw new Error('it is a zod 3 schema. Use zod 4, or import it from "zod/v4".');
  if (!isZod(schema)) return schema;
  const { $schema: _draft, ...json } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      if (zodSchema._zod.def.type === "bigint") jsonSchema.type = "integer";
    },
  });
  return JSON.parse(stringifyExactJson(json) as string);
}

function badConfig(problem: string): ErrandError {
  return new ErrandError("bad_config", `The config is not valid: ${problem}`);
}
