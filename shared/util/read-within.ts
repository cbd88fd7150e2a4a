import { ErrandError } from "./errors.ts";

/** Stops reading, and throws `refusal`, as soon as the limit is passed. */
export async function readWithin(
  body: AsyncIterable<Uint8Array> | null,
  limit: number,
  refusal: string,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > limit) throw new ErrandError("too_large", refusal);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
