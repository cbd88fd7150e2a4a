import { compileSchema, type SchemaCheck } from "../../json-schema/check.ts";
import { ErrandError } from "../../util/errors.ts";
import { canonical, isObject, type Json, type JsonObject } from "../../util/json.ts";
import type { ModelServices } from "../endpoint.ts";
import { jsonValuesIn, parseJson } from "../loose-json.ts";
import type { Models } from "../types.ts";
import { chat } from "./fallback.ts";
import { withInstructions } from "./history.ts";
import { simplifySchema, simplifyToObject } from "./simplify-schema.ts";

export async function askForJson(
  services: ModelServices,
  { schema, ...request }: Parameters<Models["json"]>[0],
  endsAt: number,
): Promise<Json> {
  const check = compileSchema(schema);
  const simple = simplifySchema(schema);
  // JSON modes take only an object at the root.
  const wrapped = simple.type !== "object";
  const format = { schema: enforceable(schema, simple) };
  const shape = wrapped
    ? 'Reply with only the JSON {"value": VALUE}, where VALUE fits'
    : "Reply with only JSON that fits";
  const messages = withInstructions(request.messages, `${shape} this JSON Schema:\n${JSON.stringify(schema)}`);

  const { content } = await chat(services, { ...request, messages, format }, endsAt);
  const first = read(content, wrapped, check);
  if ("value" in first) return first.value;
  messages.push(
    { role: "assistant", content },
    {
      role: "user",
      content: `That reply cannot be used: ${first.problem}. Send the corrected JSON, and nothing else.`,
    },
  );
  // No schema this time: a server that enforces the simplified schema may be what kept the value from fitting.
  const second = read((await chat(services, { ...request, messages, format: {} }, endsAt)).content, wrapped, check);
  if ("value" in second) return second.value;
  throw new ErrandError("bad_model_output", `The model's reply did not fit the schema, twice: ${second.problem}.`);
}

/** A server that enforces a schema allows only the keys it names, so one with free keys would always get `{}`. */
function enforceable(schema: JsonObject, simple: JsonObject): JsonObject | undefined {
  if (/"additionalProperties":(\{|true)|"patternProperties"/.test(JSON.stringify(schema))) return undefined;
  if (simple.type === "object")
    return Object.keys(simple.properties ?? {}).length ? simplifyToObject(schema) : undefined;
  return Object.keys(simple).length
    ? { type: "object", properties: { value: simple }, required: ["value"] }
    : undefined;
}

type ParsedReply = { value: Json } | { problem: string };

function read(content: string, wrapped: boolean, check: SchemaCheck): ParsedReply {
  const whole = parseJson(content.trim().replace(/^```\w*|```$/g, ""));
  const candidates = whole === undefined ? [...jsonValuesIn(content)].filter((value) => value !== undefined) : [whole];
  const readings = candidates.map((candidate): ParsedReply => {
    const value = wrapped && isObject(candidate) && candidate.value !== undefined ? candidate.value : candidate;
    const problem = check(value);
    if (!problem) return { value };
    return value !== candidate && !check(candidate) ? { value: candidate } : { problem };
  });
  const fitting = readings.filter((reading) => "value" in reading);
  if (new Set(fitting.map(canonical)).size > 1) return { problem: "it holds more than one JSON value" };
  return fitting[0] ?? readings.at(-1) ?? { problem: "it holds no valid JSON" };
}
