import * as z from "zod";
import { ErrandError } from "../util/errors.ts";
import { type Connection, connect } from "./connection.ts";
import { Deadlines } from "./deadlines.ts";
import { type Endpoint, labelOf, type ModelServices } from "./endpoint.ts";
import { requestFailure, ServerError } from "./failures.ts";
import { withRetries } from "./retry.ts";
import type { Models } from "./types.ts";

const replySchema = z.object({
  data: z.array(z.object({ index: z.number().default(0), embedding: z.array(z.number()).min(1) })),
});

const MIN_LENGTH = 128;

export function createEmbedder(services: ModelServices, endpoint: Endpoint): NonNullable<Models["embedder"]> {
  // Servers' limits differ widely, so each is halved when it is refused.
  let batchSize = 64;
  let maxLength = 4096;

  async function embed(texts: string[], signal?: AbortSignal): Promise<number[][]> {
    const connection = await connect(endpoint, services.secrets);
    const vectors: number[][] = [];
    while (vectors.length < texts.length) {
      const batch = texts
        .slice(vectors.length, vectors.length + batchSize)
        .map((text) => text.slice(0, maxLength) || " ");
      try {
        const retrying = { clock: services.clock, signal };
        vectors.push(...(await withRetries(connection, retrying, () => request(connection, batch, signal))));
      } catch (error) {
        if (!(error instanceof ErrandError)) throw error;
        const longest = Math.max(...batch.map(({ length }) => length));
        const tooMany = /batch.size|in one batch|too many inputs/i.test(error.message);
        if (error.code === "context_overflow" && longest > MIN_LENGTH) maxLength = Math.ceil(longest / 2);
        else if (tooMany && batch.length > 1) batchSize = Math.ceil(batch.length / 2);
        else throw error;
      }
    }
    return vectors;
  }

  return { name: endpoint.model, embed };
}

async function request(connection: Connection, input: string[], signal?: AbortSignal): Promise<number[][]> {
  const { endpoint, client } = connection;
  const deadlines = new Deadlines(endpoint, performance.now() + endpoint.totalSeconds * 1000, signal);
  const reply: unknown = await client.embeddings
    .create(
      { ...endpoint.extraBody, model: endpoint.model, input, encoding_format: "float" },
      { signal: deadlines.signal },
    )
    .catch((error: unknown) => {
      deadlines.signal.throwIfAborted();
      throw requestFailure(connection, error);
    })
    .finally(() => deadlines.clear());
  if ((reply as { error?: unknown } | null)?.error) throw new ServerError(reply);
  const data = replySchema.safeParse(reply).data?.data;
  if (data?.length !== input.length) {
    const message = `The model ${labelOf(endpoint)} did not return one vector for each text. Check ${endpoint.names.model}.`;
    throw new ErrandError("bad_model_output", message);
  }
  return data.sort((a, b) => a.index - b.index).map(({ embedding }) => embedding);
}
