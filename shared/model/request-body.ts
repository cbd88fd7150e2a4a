import * as z from "zod";
import { fingerprint, type JsonObject } from "../util/json.ts";
import { clip } from "../util/text.ts";
import { jsonObjectSchema } from "../util/validation.ts";
import { aliasOf } from "./alias.ts";
import { type Endpoint, OPENAI_URL } from "./endpoint.ts";
import { alternate, type CallTurn, turnsOf } from "./history.ts";
import type { Quirk } from "./quirks.ts";
import { simplifyToObject } from "./simplify-schema.ts";
import { textProtocolMessages } from "./text-prompt.ts";
import type { ChatRequest } from "./types.ts";

export type Tool = NonNullable<ChatRequest["tools"]>[number];

/** `format` asks for a JSON object, which fits `format.schema` if there is one. */
export type Ask = ChatRequest & { format?: { schema?: JsonObject } };

/** Fields of a tool turn that only the endpoint which wrote them may see again. `calls` is keyed by call id. */
const replaySchema = z.object({ endpoint: z.string(), fields: jsonObjectSchema, calls: jsonObjectSchema });
export type Replay = z.infer<typeof replaySchema>;

const MAX_DESCRIPTION = 1024;
const MAX_OVERFLOWING_DESCRIPTION = 8000;

export function usesTextProtocol(endpoint: Endpoint, quirks: Set<Quirk>): boolean {
  return endpoint.toolCalling === false || quirks.has("noTools");
}

/** `thinkLess` is for the second try of a model that spent all its output on thinking. */
export function requestBody(endpoint: Endpoint, ask: Ask, quirks: Set<Quirk>, thinkLess: boolean): JsonObject {
  const { model, temperature, maxOutputTokens, extraBody, baseUrl } = endpoint;
  const asText = usesTextProtocol(endpoint, quirks);
  const body: JsonObject = { ...extraBody, model, stream: true };
  body.messages = asText ? textProtocolMessages(ask.messages, ask.tools) : nativeMessages(endpoint, ask, quirks);
  if (!asText && ask.tools?.length) body.tools = ask.tools.map(nativeTool);
  if (!quirks.has("noStreamOptions")) body.stream_options = { include_usage: true };
  if (temperature !== undefined) body.temperature = temperature;
  if (maxOutputTokens) {
    // Ollama ignores the newer field without an error, so only OpenAI is sent it first.
    const newer = baseUrl.startsWith(OPENAI_URL) !== quirks.has("otherTokenField");
    body[newer ? "max_completion_tokens" : "max_tokens"] = maxOutputTokens * (thinkLess ? 2 : 1);
  }
  if (thinkLess) body.reasoning_effort = "low";
  if (body.tools && quirks.has("toolsNeedNoEffort")) body.reasoning_effort = "none";
  if (quirks.has("noEffort")) delete body.reasoning_effort;
  if (ask.format?.schema && !quirks.has("noJsonSchema") && !quirks.has("notThisSchema")) {
    body.response_format = { type: "json_schema", json_schema: { name: "reply", schema: ask.format.schema } };
  } else if (ask.format && !quirks.has("noJsonObject")) {
    body.response_format = { type: "json_object" };
  }
  return body;
}

function nativeTool({ name, description, parameters }: Tool): JsonObject {
  const alias = aliasOf(name);
  // An alias may keep nothing of the name, which the user's request may well use.
  const full = clip(alias === name ? description : `${name}: ${description}`, MAX_OVERFLOWING_DESCRIPTION);
  const schema = simplifyToObject(parameters);
  const fits = full.length <= MAX_DESCRIPTION;
  const cut = fits ? full.length : full.lastIndexOf(" ", MAX_DESCRIPTION - 1) + 1 || MAX_DESCRIPTION;
  // The schema's description has no limit, so the rest goes there.
  if (!fits) schema.description = [full.slice(cut), schema.description].filter(Boolean).join("\n");
  return { type: "function", function: { name: alias, description: full.slice(0, cut), parameters: schema } };
}

function nativeMessages(endpoint: Endpoint, { messages }: Ask, quirks: Set<Quirk>): JsonObject[] {
  const usedIds = new Set<string>();
  function uniqueId(id: string): string {
    // Nine letters and digits is the one form that Mistral takes too.
    const unique = /^[\w-]{1,40}$/.test(id) && !usedIds.has(id) ? id : fingerprint(id, usedIds.size).slice(0, 9);
    usedIds.add(unique);
    return unique;
  }

  return alternate(turnsOf(messages)).flatMap((turn): JsonObject[] => {
    if ("role" in turn) return [turn];
    const { fields, calls: extras } = replayFor(endpoint, turn, quirks);
    const calls = turn.calls.map((call) => ({ ...call, id: uniqueId(call.id), extra: extras[call.id] }));
    const tool_calls = calls.map(({ id, name, args, extra }) => ({
      id,
      type: "function",
      function: { name: aliasOf(name), arguments: JSON.stringify(args) },
      ...(extra ? { extra_content: extra } : {}),
    }));
    return [
      { ...fields, role: "assistant", content: turn.content || null, tool_calls },
      ...calls.map(({ id, result }) => ({ role: "tool", tool_call_id: id, content: result })),
    ];
  });
}

function replayFor({ id }: Endpoint, turn: CallTurn, quirks: Set<Quirk>): Omit<Replay, "endpoint"> {
  const replay = replaySchema.safeParse(turn.replay).data;
  const { fields, calls } = replay?.endpoint === id ? replay : { fields: {} as JsonObject, calls: {} };
  const { reasoning: _, reasoning_content: __, ...unreasoned } = fields;
  if (quirks.has("noReasoning")) return { fields: unreasoned, calls };
  return { fields: quirks.has("needsReasoning") ? { reasoning_content: "", ...fields } : fields, calls };
}
