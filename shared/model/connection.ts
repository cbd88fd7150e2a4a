import OpenAI, { APIError } from "openai";
import { Agent, fetch } from "undici";
import { revealFrom, type SecretSource } from "../config/secrets.ts";
import { ErrandError, messageOf } from "../util/errors.ts";
import { exactResponse } from "../util/json-wire.ts";
import { type Endpoint, OPENAI_URL, urlOf } from "./endpoint.ts";

export type Connection = { endpoint: Endpoint; client: OpenAI; key?: string };

// Node's own fetch gives up after five silent minutes, whatever the endpoint's deadlines say.
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

class Client extends OpenAI {
  /** Keeps the whole body: the package drops one that is an array or has no `error` key. */
  protected override makeStatusError(
    status: number,
    body: object,
    text: string | undefined,
    headers: Headers,
  ): APIError {
    return new APIError(status, body ?? { message: text }, undefined, headers);
  }
}

export async function connect(endpoint: Endpoint, secrets: SecretSource): Promise<Connection> {
  const url = urlOf(endpoint.baseUrl);
  if (!url || url.username || url.password || url.search) {
    const message = `${endpoint.names.baseUrl} must be a URL such as http://localhost:11434/v1, with no password or query.`;
    throw new ErrandError("model_unreachable", message);
  }
  const key = await keyFor(endpoint, secrets);
  if (!key && url.origin === new URL(OPENAI_URL).origin) {
    const message = `No key is set for the model ${endpoint.model}. Set ${endpoint.names.apiKey}, or point ${endpoint.names.baseUrl} at another server.`;
    throw new ErrandError("model_auth", message);
  }
  const client = new Client({
    baseURL: endpoint.baseUrl,
    apiKey: "unused",
    maxRetries: 0,
    logLevel: "off",
    // We write every header, so none that the package takes from the environment can reach a server.
    fetch: async (target, init) => {
      const body = withoutLoneSurrogates(init?.body as string);
      const headers = await headersFor(endpoint, key, new URL(target as string), body);
      const request = { method: "POST", body, headers, signal: init?.signal, redirect: "manual", dispatcher } as const;
      const response = (await fetch(target as string, request)) as unknown as Response;
      // Some servers send a call's arguments as an object, which the package would parse and round.
      return body.includes('"tools":[') ? exactResponse(response) : response;
    },
  });
  return { endpoint, client, key };
}

/** Cutting text to length can leave half a pair, which `JSON.stringify` escapes and strict servers refuse. */
function withoutLoneSurrogates(json: string): string {
  return json.replace(/\\(?:\\|ud[89a-f]..)/g, (escaped) => (escaped.length === 2 ? escaped : "\uFFFD"));
}

export async function defaultKey(secrets: SecretSource): Promise<string | undefined> {
  return (await secrets.all()).OPENAI_API_KEY;
}

async function keyFor(
  { apiKey, takesDefaultKey, names }: Endpoint,
  secrets: SecretSource,
): Promise<string | undefined> {
  const text = takesDefaultKey ? await defaultKey(secrets) : apiKey && (await revealFrom(secrets)(apiKey));
  const key = text?.trim() || undefined;
  if (key && /[^ -~]/.test(key)) {
    throw new ErrandError("model_auth", `The key in ${names.apiKey} holds a line break or a non-ASCII character.`);
  }
  return key;
}

async function headersFor(
  { bedrock, names }: Endpoint,
  key: string | undefined,
  url: URL,
  body: string,
): Promise<Record<string, string>> {
  const headers = { "content-type": "application/json", "user-agent": "errand" };
  if (key) return { ...headers, authorization: `Bearer ${key}` };
  if (!bedrock) return headers;
  const { signedHeaders } = await import("./bedrock.ts");
  return signedHeaders(bedrock, url, headers, body).catch((error: unknown) => {
    const message = `No AWS credentials were found for Bedrock (${messageOf(error)}). Sign in to AWS, or set ${names.apiKey}.`;
    throw new ErrandError("model_auth", message);
  });
}
