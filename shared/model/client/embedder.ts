import { ErrandError } from "../../util/errors.ts";
import { type Endpoint, labelOf, type ModelServices } from "../endpoint.ts";
import type { Connection } from "../protocol.ts";
import type { Embed } from "../types.ts";
import { connect } from "./connection.ts";
import { withDeadlines } from "./deadlines.ts";
import { withRetries } from "./retry.ts";

const MIN_LENGTH = 128;

export function createEmbedder(services: ModelServices, endpoint: Endpoint): Embed {
  // Servers' limits differ widely, so each is halved when it is refused.
  let batchSize = 64;
  let maxLength = 4096;

  return async (texts, signal) => {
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
  };
}

async function request(connection: Connection, input: string[], signal?: AbortSignal): Promise<number[][]> {
  const { endpoint, protocol } = connection;
  const vectors = await withDeadlines(endpoint, { signal }, (within) => protocol.embed?.(connection, input, within));
  if (vectors?.length !== input.length) {
    const message = `The model ${labelOf(endpoint)} did not return one vector for each text. Check ${endpoint.names.model}.`;
    throw new ErrandError("bad_model_output", message);
  }
  return vectors;
}
