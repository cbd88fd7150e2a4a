import {
  CopyObjectCommand,
  DeleteObjectCommand,
  DeleteObjectsCommand,
  GetObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  S3Client,
  type S3ClientConfig,
  type S3ServiceException,
} from "@aws-sdk/client-s3";
import { getSignedUrl } from "@aws-sdk/s3-request-presigner";
import { backOffMs, systemClock } from "../util/clock.ts";
import { ErrandError } from "../util/errors.ts";
import { attachment, checkedKey, checkedPrefix, SIGNED_URL_SECONDS, UPLOADS_PREFIX } from "./blob-rules.ts";
import type { BlobStore } from "./blobs.ts";

const [MISSING, BUSY, EXISTS] = [404, 409, 412];
const MOST_TRIES = 6;

function statusOf(error: unknown): number | undefined {
  return (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;
}

function absent(error: unknown): undefined {
  if (statusOf(error) !== MISSING || (error as Error).name === "NoSuchBucket") throw error;
}

/**
 * S3 refuses to overwrite only when the uploader sends a header for it, which a plain PUT does not. So an upload
 * lands under `UPLOADS_PREFIX`, and is moved to its key, once, when the blob is first looked for.
 */
export function s3Blobs(Bucket: string, config: S3ClientConfig = {}): BlobStore {
  // By default a presigned PUT would carry the checksum of an empty body.
  const client = new S3Client({ requestChecksumCalculation: "WHEN_REQUIRED", ...config });
  const at = (key: string): { Bucket: string; Key: string } => ({ Bucket, Key: checkedKey(key) });
  const uploadAt = (key: string): { Bucket: string; Key: string } => ({
    Bucket,
    Key: UPLOADS_PREFIX + checkedKey(key),
  });
  const signing = { expiresIn: SIGNED_URL_SECONDS };

  async function adoptUpload(key: string, tries = 1): Promise<void> {
    const upload = uploadAt(key);
    try {
      await client.send(new CopyObjectCommand({ ...at(key), CopySource: `${Bucket}/${upload.Key}`, IfNoneMatch: "*" }));
    } catch (error) {
      if (statusOf(error) === BUSY && tries < MOST_TRIES) {
        await systemClock.sleep(backOffMs(tries));
        return adoptUpload(key, tries + 1);
      }
      if (statusOf(error) !== EXISTS) return absent(error);
    }
    await client.send(new DeleteObjectCommand(upload));
  }

  async function find<T>(key: string, read: () => Promise<T>): Promise<T | undefined> {
    const found = await read().catch(absent);
    if (found) return found;
    await adoptUpload(key);
    // Another function may have moved it since the first look.
    return read().catch(absent);
  }

  async function deleteUnder(Prefix: string): Promise<void> {
    for await (const { Contents = [] } of paginateListObjectsV2({ client }, { Bucket, Prefix })) {
      if (Contents.length === 0) continue;
      const Objects = Contents.map(({ Key }) => ({ Key }));
      const { Errors } = await client.send(new DeleteObjectsCommand({ Bucket, Delete: { Objects, Quiet: true } }));
      if (Errors?.[0]) throw new ErrandError("not_deleted", `Could not delete ${Errors[0].Key}: ${Errors[0].Message}`);
    }
  }

  return {
    async put(key, Body) {
      await client.send(new PutObjectCommand({ ...at(key), Body }));
    },
    async get(key) {
      return (await find(key, () => client.send(new GetObjectCommand(at(key)))))?.Body?.transformToByteArray();
    },
    async size(key) {
      return (await find(key, () => client.send(new HeadObjectCommand(at(key)))))?.ContentLength;
    },
    async deleteAll(prefix) {
      await deleteUnder(UPLOADS_PREFIX + checkedPrefix(prefix));
      await deleteUnder(prefix);
    },
    async uploadUrl(key, ContentLength) {
      const command = new PutObjectCommand({ ...uploadAt(key), ContentLength });
      return getSignedUrl(client, command, { ...signing, signableHeaders: new Set(["content-length"]) });
    },
    async downloadUrl(key, name) {
      const command = new GetObjectCommand({
        ...at(key),
        ResponseContentDisposition: attachment(name),
        ResponseContentType: "application/octet-stream",
      });
      return getSignedUrl(client, command, signing);
    },
  };
}
