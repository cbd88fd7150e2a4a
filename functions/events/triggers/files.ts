import { unescape as percentDecode } from "node:querystring";
import type { FileInfo } from "../../../shared/config/tool.ts";
import { addressOf, type Trigger, UPLOADED_OBJECT } from "../../../shared/config/triggers.ts";
import { saveFile } from "../../../shared/store/files.ts";
import type { ObjectVersion, ReadObject } from "../../../shared/store/objects.ts";
import type { Stores } from "../../../shared/store/stores.ts";
import { failureOf } from "../../../shared/util/errors.ts";
import { extensionOf } from "../../../shared/util/file-name.ts";
import { matchesGlob } from "../../../shared/util/glob.ts";
import { fingerprint } from "../../../shared/util/json.ts";
import { withDates } from "./dates.ts";

export type SaveFile = (name: string, content: Uint8Array | string) => Promise<FileInfo>;

/** Ids come from the task and the name, so a repeated or racing delivery leaves no second copy. */
export function fileSaver(stores: Stores, user: string, taskId: string): SaveFile {
  return (name, content) => saveFile(stores, user, name, content, `f_${fingerprint(taskId, name)}`);
}

/**
 * The keys that an upload's event may mean, of those that the trigger watches. S3 form-encodes keys in its own
 * notifications, and does not say whether it does on EventBridge. So both readings are tried, and the ETag decides.
 */
export function watchedKeys({ s3 = "" }: Trigger, upload: ObjectVersion): string[] {
  const { bucket, key: pattern } = addressOf(s3);
  const readings = new Set([upload.key, percentDecode(upload.key.replaceAll("+", " "))]);
  const glob = pattern.includes("*") ? pattern : `${pattern}*`;
  return bucket === upload.bucket ? [...readings].filter((key) => matchesGlob(glob, key) && !key.endsWith("/")) : [];
}

export async function copyUpload(
  readObject: ReadObject,
  trigger: Trigger,
  upload: ObjectVersion,
  save: SaveFile,
): Promise<{ key: string; file: FileInfo }> {
  const table = Object.keys(trigger.files).find((name) => trigger.files[name] === UPLOADED_OBJECT);
  const failures: unknown[] = [];
  for (const key of watchedKeys(trigger, upload)) {
    try {
      const content = await readObject({ ...upload, key });
      return { key, file: await save(table === undefined ? key : table + extensionOf(key), content) };
    } catch (error) {
      if (!failureOf(error).code.startsWith("object_")) throw error;
      failures.push(error);
    }
  }
  throw failures[0];
}

/** One at a time, as each may take 100 MB of memory. */
export async function* copyNamedFiles(
  readObject: ReadObject,
  trigger: Trigger,
  day: string,
  save: SaveFile,
): AsyncGenerator<FileInfo> {
  for (const [table, url] of Object.entries(trigger.files)) {
    if (url === UPLOADED_OBJECT) continue;
    const address = addressOf(withDates(url, day));
    yield await save(table + extensionOf(address.key), await readObject(address));
  }
}
