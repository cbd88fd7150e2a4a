import { createHash } from "node:crypto";
import type { Sealed } from "../privacy/seal.ts";
import { maskerOf } from "../task/masker.ts";
import type { Stored } from "../task/records.ts";
import type { TaskState } from "../task/state.ts";
import { ErrandError } from "../util/errors.ts";
import type { Json, JsonObject } from "../util/json.ts";
import { asText, clip } from "../util/text.ts";
import type { BlobStore } from "./blobs.ts";

const MOST_INLINE_BYTES = 8192;
const PREVIEW_LENGTH = 500;

export function taskBlobs(taskId: string): string {
  return `tasks/${taskId}/`;
}

export async function readBlob(blobs: BlobStore, key: string): Promise<Uint8Array> {
  const bytes = await blobs.get(key);
  if (!bytes) throw new ErrandError("not_found", `The stored data ${key} no longer exists.`);
  return bytes;
}

export async function readJson<T = Json>(blobs: BlobStore, key: string): Promise<T> {
  return JSON.parse(new TextDecoder().decode(await readBlob(blobs, key)));
}

/** `value` is redacted, and `sealed` is its original if that held a secret. */
export async function storeValue(blobs: BlobStore, state: TaskState, value: Json, sealed?: Sealed): Promise<Stored> {
  const put = async (json: string): Promise<string> => {
    const blob = taskBlobs(state.task.id) + createHash("sha256").update(json).digest("hex");
    await blobs.put(blob, json);
    return blob;
  };
  const original = sealed && {
    sealed: sealed.data.length <= MOST_INLINE_BYTES ? sealed : { blob: await put(JSON.stringify(sealed)) },
  };
  const json = JSON.stringify(value);
  const bytes = Buffer.byteLength(json);
  if (bytes <= MOST_INLINE_BYTES) return { json: value, ...original };
  // Masked before it is cut, since half a credential would no longer look like one.
  const preview = clip(asText(maskerOf(state).value(openingOf(value))), PREVIEW_LENGTH);
  return { blob: await put(json), bytes, preview, ...original };
}

/** Far more of a value than a preview shows, with its fields still in place. */
function openingOf(value: Json, room = { left: 2 * MOST_INLINE_BYTES }): Json {
  room.left--;
  if (typeof value === "string") {
    room.left -= value.length;
    return value.slice(0, 2 * MOST_INLINE_BYTES);
  }
  if (typeof value !== "object" || value === null) return value;
  const kept: [string, Json][] = [];
  for (const key in value) {
    if (room.left <= 0) break;
    kept.push([key, openingOf((value as JsonObject)[key] ?? null, room)]);
  }
  return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

export async function loadSealed(blobs: BlobStore, sealed: NonNullable<Stored["sealed"]>): Promise<Sealed> {
  return "blob" in sealed ? readJson<Sealed>(blobs, sealed.blob) : sealed;
}

export async function loadValue<T = Json>(blobs: BlobStore, stored: Stored): Promise<T> {
  return "json" in stored ? (stored.json as T) : readJson<T>(blobs, stored.blob);
}
