import { ErrandError } from "../util/errors.ts";

export const SIGNED_URL_SECONDS = 15 * 60;
/** Where uploads land in S3. No key holds a "~". */
export const UPLOADS_PREFIX = "~uploads/";

export function checkedKey(key: string): string {
  if (key.split("/").every((part) => /^[\w.-]+$/.test(part) && !/^\.+$/.test(part))) return key;
  throw new ErrandError("bad_blob_key", `${JSON.stringify(key)} is not a valid blob key.`);
}

export function checkedPrefix(prefix: string): string {
  if (prefix.endsWith("/")) return `${checkedKey(prefix.slice(0, -1))}/`;
  throw new ErrandError("bad_blob_key", `The blob prefix ${JSON.stringify(prefix)} must end in "/".`);
}

/** A Content-Disposition value, in ASCII whatever the name holds. */
export function attachment(name: string): string {
  const encoded = Buffer.from(name).reduce((text, byte) => {
    const character = String.fromCharCode(byte);
    return text + (/[\w.-]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, "0")}`);
  }, "");
  return `attachment; filename*=UTF-8''${encoded}`;
}
