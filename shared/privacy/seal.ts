import { createCipheriv, createDecipheriv, createHash, createHmac } from "node:crypto";
import { ErrandError } from "../util/errors.ts";

/**
 * The original of something that was redacted, encrypted under the very secrets that it holds. So it opens only while
 * they keep their values, and nobody can make one by typing a placeholder.
 */
export type Sealed = { secrets: string[]; data: string };

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

function keyFrom(names: string[], values: Record<string, string>): Buffer {
  return createHash("sha256")
    .update(JSON.stringify(["seal", ...names.map((name) => values[name])]))
    .digest();
}

export function seal(text: string, secrets: string[], values: Record<string, string>): Sealed {
  const key = keyFrom(secrets, values);
  // Drawn from the text, so that a value that is stored twice makes one blob.
  const nonce = createHmac("sha256", key).update(text).digest().subarray(0, NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const body = Buffer.concat([cipher.update(text), cipher.final()]);
  return { secrets, data: Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64") };
}

export function unseal({ secrets, data }: Sealed, values: Record<string, string>): string {
  const bytes = Buffer.from(data, "base64");
  const decipher = createDecipheriv(CIPHER, keyFrom(secrets, values), bytes.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  try {
    return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString();
  } catch {
    throw new ErrandError(
      "secret_changed",
      `This data held the value of the secret ${secrets.join(" or ")}, which has since been changed or removed, so it cannot be restored.`,
    );
  }
}
