import { join } from "node:path";
import * as z from "zod";
import type { ToolDefinition } from "../../../shared/config/tool.ts";
import { fingerprint, type Json, type JsonObject } from "../../../shared/util/json.ts";
import { jsonObjectSchema } from "../../../shared/util/validation.ts";
import { readInput } from "../input/files.ts";
import { type ExpectedCall, parseCase, parseJson, readJsonLines } from "./case.ts";
import type { Suite } from "./suite.ts";

const fieldsSchema = z.record(
  z.string(),
  z.object({ type: z.unknown().optional(), description: z.string().default("") }),
);
const toolSchema = z.object({
  name: z.string(),
  description: z.string(),
  parameters: z.object({ properties: fieldsSchema.default({}), required: z.array(z.string()).default([]) }),
  outputs: fieldsSchema.default({}),
});
const rowSchema = z.object({
  id: z.string(),
  subset: z.string(),
  query: z.string(),
  calls: z.array(z.object({ id: z.string(), tool: z.string(), arguments: jsonObjectSchema })),
});

type Tool = z.infer<typeof toolSchema>;
type Row = z.infer<typeof rowSchema>;

const REFERENCE = /\$(var\d+)\.([^$]+)\$/g;

/**
 * NESTFUL gives call graphs but no working tools, so no answer can be checked. Stand-ins return a marker in each
 * field. A case checks that every call of the graph is made, and that the markers reach the calls that need them.
 */
export async function readNestful(folder: string): Promise<Suite> {
  const path = join(folder, "tools.json");
  const tools = parseJson((await readInput(path)).toString(), z.array(toolSchema), path);
  const rows = await readJsonLines(join(folder, "dev.jsonl"), rowSchema);
  const cases = rows.map((row) =>
    parseCase({
      id: row.id,
      goal: row.query,
      tags: [row.subset],
      tools: tools.map(({ name }) => name),
      instructions: "Tool results are placeholders: pass them on as they are. Assume any detail that is not given.",
      expect: { called: expectedCalls(row, tools) },
    }),
  );
  return { cases, tools: tools.map(standIn) };
}

function expectedCalls({ calls }: Row, tools: Tool[]): ExpectedCall[] {
  const markerFor = ([, id, field = ""]: RegExpExecArray): string[] => {
    const source = tools.find(({ name }) => name === calls.find((call) => call.id === id)?.tool);
    const value = source && outputsOf(source)[field];
    return typeof value === "string" || typeof value === "number" ? [String(value)] : [];
  };
  return calls.map((call) => ({
    tool: call.tool,
    argsContain: [...JSON.stringify(call.arguments).matchAll(REFERENCE)].flatMap(markerFor),
  }));
}

function outputsOf({ name, outputs }: Tool): Record<string, Json> {
  const outputOf = (field: string, type: string): Json => {
    const marker = 100_000 + (Number.parseInt(fingerprint(name, field).slice(0, 8), 16) % 900_000);
    if (/^(number|integer|float)$/i.test(type)) return marker;
    if (/^(array|list)$/i.test(type)) return [String(marker)];
    return /^boolean$/i.test(type) ? true : String(marker);
  };
  return Object.fromEntries(Object.entries(outputs).map(([field, { type }]) => [field, outputOf(field, String(type))]));
}

/** The set's own graphs often pass a value of another type than the parameter's, so types are not enforced. */
function untyped({ properties, required }: Tool["parameters"]): JsonObject {
  const described = Object.entries(properties).map(([name, { description }]) => [name, { description }]);
  return { type: "object", properties: Object.fromEntries(described), required };
}

function standIn(tool: Tool): ToolDefinition {
  const outputs = outputsOf(tool);
  const typeOf = (value: Json): Json => ({ type: Array.isArray(value) ? "array" : typeof value });
  const properties = Object.fromEntries(Object.entries(outputs).map(([field, value]) => [field, typeOf(value)]));
  return {
    name: tool.name,
    description: tool.description,
    parameters: untyped(tool.parameters),
    returns: { type: "object", properties, required: Object.keys(outputs) },
    effect: "read",
    run: () => outputs,
  };
}
