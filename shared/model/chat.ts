import { ErrandError } from "../util/errors.ts";
import type { JsonObject } from "../util/json.ts";
import { type Connection, connect } from "./connection.ts";
import { Deadlines } from "./deadlines.ts";
import { type Endpoint, labelOf, type ModelServices } from "./endpoint.ts";
import { ServerError } from "./failures.ts";
import { type Quirk, quirkBehind, quirksOf, remember } from "./quirks.ts";
import { Reply } from "./reply.ts";
import { type Ask, requestBody, usesTextProtocol } from "./request-body.ts";
import { withRetries } from "./retry.ts";
import { openStream } from "./stream.ts";
import { estimateTokens } from "./tokens.ts";
import type { AssistantMessage } from "./types.ts";

/** `endsAt` is on the `performance.now()` clock. `hasDelivered` says whether `onText` has been called. */
export type ChatAttempt = { services: ModelServices; ask: Ask; endsAt: number; hasDelivered(): boolean };

/** One endpoint's answer, after any retries. */
export async function chatWith(endpoint: Endpoint, given: ChatAttempt): Promise<AssistantMessage> {
  const call = { ...given, endsAt: Math.min(given.endsAt, performance.now() + endpoint.totalSeconds * 1000) };
  const { services, ask, hasDelivered } = call;
  const connection = await connect(endpoint, services.secrets);
  const retrying = { clock: services.clock, signal: ask.signal, hasDelivered };
  const request = (thinkLess: boolean): Promise<Reply> =>
    withRetries(connection, retrying, () => negotiate(connection, call, thinkLess));

  let reply = await request(false);
  if (reply.isCutOff && !reply.hasSubstance) reply = await request(true);
  const { names } = endpoint;
  if (reply.isCutOff) {
    const message = `The model ${labelOf(endpoint)} ran out of output tokens. Raise ${names.settings}.maxOutputTokens or the server's context size, or ask for less.`;
    throw new ErrandError("model_truncated", message);
  }
  const { refusal, finish } = reply.raw;
  if (refusal || finish?.startsWith("content_filter")) {
    const why = refusal.slice(0, 400) || "its content filter stopped the reply";
    throw new ErrandError("model_refused", `The model ${labelOf(endpoint)} refused (${why}). Reword the request.`);
  }
  return reply.finish();
}

/** Sends the request again without each thing that the server refuses. Each change is tried once, so this ends. */
async function negotiate(connection: Connection, call: ChatAttempt, thinkLess: boolean): Promise<Reply> {
  const { endpoint } = connection;
  const found: Quirk[] = [];
  for (;;) {
    const quirks = new Set([...quirksOf(endpoint), ...found]);
    const body = requestBody(endpoint, call.ask, quirks, thinkLess);
    const reply = new Reply(endpoint, call.ask, usesTextProtocol(endpoint, quirks));
    try {
      await receive(connection, call, body, reply);
    } catch (error) {
      const quirk = error instanceof ServerError && !call.hasDelivered() && quirkBehind(error, body, quirks);
      if (!quirk) throw error;
      found.push(quirk);
      continue;
    }
    remember(endpoint, found);
    if (found.length > 0) call.services.log("info", "Adapted to a model", { model: labelOf(endpoint), quirks: found });
    return reply;
  }
}

async function receive(connection: Connection, call: ChatAttempt, body: JsonObject, reply: Reply): Promise<void> {
  const { signal } = call.ask;
  signal?.throwIfAborted();
  const deadlines = new Deadlines(connection.endpoint, call.endsAt, signal);
  let began = false;
  try {
    const chunks = await openStream(connection, body, deadlines.signal);
    began = true;
    for await (const chunk of untilBroken(chunks, () => reply.raw.finish !== undefined)) {
      signal?.throwIfAborted();
      if (reply.add(chunk)) deadlines.progress(reply.raw.finish !== undefined);
      if (reply.isOver) return;
    }
    signal?.throwIfAborted();
    if (!reply.raw.finish) throw new ServerError("the stream ended early");
  } finally {
    deadlines.clear();
    if (began) reportUsage(connection.endpoint, call, body, reply);
  }
}

/** Only usage follows a finished reply, and losing that does not fail it. */
async function* untilBroken(chunks: AsyncIterable<unknown>, isFinished: () => boolean): AsyncIterable<unknown> {
  try {
    yield* chunks;
  } catch (error) {
    if (!isFinished()) throw error;
  }
}

function reportUsage(endpoint: Endpoint, { ask, services }: ChatAttempt, body: JsonObject, { raw }: Reply): void {
  const sent = estimateTokens(JSON.stringify([body.messages, body.tools]));
  const { inputTokens = sent, outputTokens = estimateTokens(raw.written) } = raw.usage;
  ask.onUsage?.({ inputTokens, outputTokens });
  // Ollama drops old messages without an error when they do not fit.
  const quirks = quirksOf(endpoint);
  if (sent > 4000 && inputTokens < sent * 0.4 && !quirks.has("dropsMessages")) {
    quirks.add("dropsMessages");
    const message = `The model ${labelOf(endpoint)} read ${inputTokens} tokens of about ${sent}, so it may be dropping messages. Raise the server's context size, or lower ${endpoint.names.settings}.contextTokens.`;
    services.log("warn", message);
  }
}
