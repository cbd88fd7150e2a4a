import { createHmac, randomBytes, randomUUID, timingSafeEqual } from "node:crypto";
import { createReadStream, mkdirSync, rmSync } from "node:fs";
import { link, mkdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import type { Clock } from "../util/clock.ts";
import type { ErrorCode } from "../util/error-codes.ts";
import { codeOf, failureOf } from "../util/errors.ts";
import { attachment, checkedKey, checkedPrefix, SIGNED_URL_SECONDS } from "./blob-rules.ts";
import type { BlobStore } from "./blobs.ts";

export const BLOB_PATH = "/blobs/";

type Grant = { method: "PUT"; key: string; size: number } | { method: "GET"; key: string; name: string };
type Refusal = { status: number; code: ErrorCode; message: string };

export type FolderBlobs = BlobStore & {
  /** Answers a request to one of the signed URLs, or says why it is refused. */
  serve(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined>;
};

function absent(error: unknown): undefined {
  if (!["ENOENT", "ENOTDIR", "EISDIR"].includes(failureOf(error).code)) throw error;
}

/** Signed URLs start with `origin`, whose server passes all under `BLOB_PATH` to `serve`. One store to a folder. */
export function folderBlobs(folder: string, origin: string, clock: Clock): FolderBlobs {
  const signingKey = randomBytes(32);
  // No key holds a "~", so this cannot be a blob. What is in it now was left by a crash.
  const drafts = join(folder, "~drafts");
  rmSync(drafts, { recursive: true, force: true });
  mkdirSync(drafts, { recursive: true });

  const pathOf = (key: string): string => join(folder, checkedKey(key));
  const sign = (payload: string): string => createHmac("sha256", signingKey).update(payload).digest("base64url");

  /** A reader sees all of the content or none. `rename` replaces a blob that exists, and `link` fails. */
  async function store(key: string, content: Parameters<typeof writeFile>[1], publish: typeof link): Promise<void> {
    const path = pathOf(key);
    const draft = join(drafts, randomUUID());
    try {
      await writeFile(draft, content);
      await mkdir(dirname(path), { recursive: true });
      await publish(draft, path);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async function size(key: string): Promise<number | undefined> {
    const found = await stat(pathOf(key)).catch(absent);
    return found?.isFile() ? found.size : undefined;
  }

  function urlFor(grant: Grant, apiOrigin = origin): string {
    checkedKey(grant.key);
    const expires = clock.now() + SIGNED_URL_SECONDS * 1000;
    const payload = Buffer.from(JSON.stringify({ ...grant, expires })).toString("base64url");
    return `${apiOrigin}${BLOB_PATH}${payload}/${sign(payload)}`;
  }

  function grantIn(url: string): Grant | undefined {
    const [payload = "", signature = ""] = url.slice(BLOB_PATH.length).split("/");
    const [given, expected] = [Buffer.from(signature), Buffer.from(sign(payload))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return;
    const grant: Grant & { expires: number } = JSON.parse(Buffer.from(payload, "base64url").toString());
    return grant.expires > clock.now() ? grant : undefined;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined> {
    const grant = grantIn(request.url ?? "");
    if (!grant || grant.method !== request.method) {
      return { status: 403, code: "bad_url", message: "This URL has expired or is not valid. Ask for a new one." };
    }
    if (grant.method === "GET") {
      const length = await size(grant.key);
      if (length === undefined) return { status: 404, code: "not_found", message: "The file is no longer stored." };
      response.writeHead(200, {
        "content-type": "application/octet-stream",
        "content-length": length,
        "content-disposition": attachment(grant.name),
        "x-content-type-options": "nosniff",
      });
      await pipeline(createReadStream(pathOf(grant.key)), response);
      return;
    }
    // Node holds a body to its Content-Length, and fails the stream if it ends short.
    if (request.headers["content-length"] !== String(grant.size)) {
      return { status: 403, code: "wrong_size", message: `This URL takes a Content-Length of exactly ${grant.size}.` };
    }
    try {
      // Left open when the write fails, so that the client can be told why.
      await store(grant.key, request.iterator({ destroyOnReturn: false }), link);
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
      return { status: 412, code: "already_uploaded", message: "This file has been uploaded, and cannot be replaced." };
    }
    response.end();
  }

  return {
    put: (key, content) => store(key, content, rename),
    get: async (key) => readFile(pathOf(key)).catch(absent),
    size,
    deleteAll: async (prefix) => rm(join(folder, checkedPrefix(prefix)), { recursive: true, force: true }),
    uploadUrl: async (key, size, apiOrigin) => urlFor({ method: "PUT", key, size }, apiOrigin),
    downloadUrl: async (key, name, apiOrigin) => urlFor({ method: "GET", key, name }, apiOrigin),
    serve,
  };
}
