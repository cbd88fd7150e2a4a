import { MAX_CALL_SECONDS } from "../config/models.ts";
import { ErrandError } from "../util/errors.ts";
import { type ChatAttempt, chatWith } from "./chat.ts";
import { defaultKey } from "./connection.ts";
import { createEmbedder } from "./embedder.ts";
import { endpointFor, labelOf, type ModelServices, namedEndpoint } from "./endpoint.ts";
import type { Ask } from "./request-body.ts";
import type { AssistantMessage, Models } from "./types.ts";

/** Failures of the endpoint, not of the request, which another endpoint may not share. */
const UNAVAILABLE = new Set(["model_busy", "model_unreachable", "model_quota", "model_auth", "model_not_found"]);

// Keyed by manifest, so that a reloaded config starts afresh.
const clients = new WeakMap<ModelServices["manifest"], Models>();

export function modelsOf(services: ModelServices): Models {
  const models = clients.get(services.manifest) ?? createModels(services);
  clients.set(services.manifest, models);
  return models;
}

export function createModels(services: ModelServices): Models {
  const embedding = namedEndpoint(services, "embedding");
  const deadline = (): number => performance.now() + MAX_CALL_SECONDS * 1000;
  return {
    describe(target) {
      const endpoint = endpointFor(services, target);
      return endpoint && { name: endpoint.model, contextTokens: endpoint.contextTokens };
    },
    chat: (request) => chat(services, request, deadline()),
    async json(request) {
      // This brings in Ajv, which most requests do not need.
      const { askForJson } = await import("./json-reply.ts");
      const endsAt = deadline();
      return askForJson((ask) => chat(services, ask, endsAt), request);
    },
    embedder: embedding && createEmbedder(services, embedding),
  };
}

export async function modelNotSet({ secrets, defaultModel }: ModelServices): Promise<ErrandError> {
  const hasServer = defaultModel.baseUrl || (await defaultKey(secrets));
  const advice = hasServer
    ? "Set ERRAND_MODEL to the name of the model to use"
    : "Set ERRAND_MODEL, with OPENAI_API_KEY for OpenAI or OPENAI_BASE_URL for another server";
  return new ErrandError("model_not_set", `No model is set. ${advice}, or set models.planner in the config.`);
}

async function chat(services: ModelServices, given: Ask, endsAt: number): Promise<AssistantMessage> {
  given.signal?.throwIfAborted();
  const endpoint = endpointFor(services, given);
  if (!endpoint) throw await modelNotSet(services);
  let delivered = false;
  const onText = (delta: string): void => {
    delivered = true;
    given.onText?.(delta);
  };
  const call: ChatAttempt = {
    services,
    ask: { ...given, onText: given.onText && onText },
    endsAt,
    hasDelivered: () => delivered,
  };
  const mayGoOn = (error: unknown): error is ErrandError =>
    error instanceof ErrandError && !delivered && !given.signal?.aborted;

  return chatWith(endpoint, call).catch((first: unknown) => {
    const fallback = namedEndpoint(services, "fallback");
    if (!fallback || !mayGoOn(first) || !UNAVAILABLE.has(first.code) || performance.now() >= endsAt) throw first;
    services.log("warn", `Using the fallback model ${labelOf(fallback)}. ${first.message}`);
    return chatWith(fallback, call).catch((second: unknown) => {
      if (!mayGoOn(second)) throw second;
      // The caller acts on the code, so it gets the one that leaves it something to try.
      const { code, retryable, retryAfterMs } = first.retryable || !leavesHope(second) ? first : second;
      const message = `${first.message} The fallback failed too. ${second.message}`;
      throw new ErrandError(code, message, { retryable, retryAfterMs });
    });
  });
}

function leavesHope({ code, retryable }: ErrandError): boolean {
  return retryable || code === "context_overflow";
}
