import { withinMs } from "../util/deadline.ts";
import { ErrandError, messageOf } from "../util/errors.ts";
import type { Searchable } from "./search-index.ts";
import { loadVectors, unitVector, type VectorOptions } from "./vector-store.ts";

const WAIT_MS = 3000;
/** After a failure, searches skip the endpoint for this long rather than each waiting on it. */
const REST_MS = 15_000;
/** Small embedding models take 512 tokens, and some servers refuse more. */
const TEXT_BYTES = 1200;

/** Gives a function from a query to its cosine with every item, or to nothing while embeddings are not to be had. */
export function createSimilarity(
  items: Searchable[],
  options: VectorOptions,
): (query: string) => Promise<Float64Array | undefined> {
  let catalogue: { dimensions: number; vectors: Promise<Float32Array> } | undefined;
  let restUntil = 0;

  function itemVectors(dimensions: number): Promise<Float32Array> {
    if (catalogue?.dimensions === dimensions) return catalogue.vectors;
    const vectors = loadVectors(items.map(embeddingText), dimensions, options);
    catalogue = { dimensions, vectors };
    // A large catalogue outlasts the search that started it, and is used as soon as it is ready.
    vectors.then(
      () => {
        restUntil = 0;
      },
      () => {
        catalogue = undefined;
      },
    );
    return vectors;
  }

  return async (query) => {
    if (Date.now() < restUntil) return undefined;
    try {
      return await withinMs(WAIT_MS, async (signal) => {
        const target = unitVector((await options.embedder.embed([bounded(query)], signal))[0]);
        return cosines(target, await itemVectors(target.length));
      });
    } catch (cause) {
      restUntil = Date.now() + REST_MS;
      const message = `Routing is by keywords alone for now. Embedding with ${options.embedder.name}: ${messageOf(cause)}`;
      options.onError?.(new ErrandError("embedding_failed", message, { cause }));
      return undefined;
    }
  };
}

export function embeddingText({ name, description }: Searchable): string {
  const words = name.replace(/(?<=\p{Ll})(?=\p{Lu})|[_.-]+/gu, " ");
  return bounded(`${words}: ${description}`);
}

function bounded(text: string): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(TEXT_BYTES)).read);
}

function cosines(target: Float32Array, vectors: Float32Array): Float64Array {
  const size = target.length;
  return new Float64Array(vectors.length / size).map((_, item) => {
    let sum = 0;
    for (let axis = 0; axis < size; axis++) sum += (target[axis] as number) * (vectors[item * size + axis] as number);
    return sum;
  });
}
