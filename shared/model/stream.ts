import { APIError } from "openai";
import type { ChatCompletionCreateParamsStreaming } from "openai/resources/chat/completions";
import type { JsonObject } from "../util/json.ts";
import type { Connection } from "./connection.ts";
import { requestFailure, ServerError } from "./failures.ts";

/** Resolves once the server has begun to answer. */
export async function openStream(
  connection: Connection,
  body: JsonObject,
  signal: AbortSignal,
): Promise<AsyncIterable<unknown>> {
  const { data, response } = await connection.client.chat.completions
    .create(body as unknown as ChatCompletionCreateParamsStreaming, { signal })
    .withResponse()
    .catch((error: unknown) => {
      signal.throwIfAborted();
      throw requestFailure(connection, error);
    });
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("text/html")) {
    data.controller.abort();
    throw new ServerError("the reply is a web page", response.status);
  }
  return chunksOf(type.includes("application/json") ? response : data, signal);
}

async function* chunksOf(source: Response | AsyncIterable<unknown>, signal: AbortSignal): AsyncIterable<unknown> {
  try {
    if (Symbol.asyncIterator in source) yield* source;
    else yield await source.json();
  } catch (error) {
    signal.throwIfAborted();
    throw new ServerError(error instanceof APIError ? error.error : "the stream broke");
  }
  // The package ends an aborted stream as if it were complete.
  signal.throwIfAborted();
}
