import { attachment } from "../../shared/store/blob-rules.ts";
import { fileBlob, findFile, registerFile, saveFile } from "../../shared/store/files.ts";
import { readBlob } from "../../shared/store/values.ts";
import { mediaTypeOf } from "../../shared/util/file-name.ts";
import { LIMITS } from "../../shared/util/limits.ts";
import {
  fileQuerySchema,
  storedFileSchema,
  uploadRequestSchema,
  uploadSchema,
} from "../../shared/views/api-schemas.ts";
import { type Api, readBody } from "./route-spec.ts";

export function fileRoutes({ route, services }: Api): void {
  route(
    {
      method: "post",
      path: "/v1/files",
      summary: "Upload a file of up to 4 MB",
      query: fileQuerySchema,
      takesBytes: true,
      reply: storedFileSchema,
    },
    async ({ c, principal, query }) => {
      const refusal = `The file is larger than the limit of ${LIMITS.directUploadBytes / 2 ** 20} MB for this route. Use POST /v1/uploads.`;
      return saveFile(services, principal.user, query.name, await readBody(c, LIMITS.directUploadBytes, refusal));
    },
  );

  route(
    {
      method: "post",
      path: "/v1/uploads",
      summary: "Get a URL to PUT a larger file to",
      body: uploadRequestSchema,
      reply: uploadSchema,
    },
    async ({ c, principal, body }) => {
      const file = await registerFile(services, principal.user, body.name, body.size);
      return { ...file, url: await services.blobs.uploadUrl(fileBlob(file.id), file.size, new URL(c.req.url).origin) };
    },
  );

  route(
    {
      method: "get",
      path: "/v1/files/:id",
      summary: "Download a file. A large one is a redirect",
      reply: "application/octet-stream",
    },
    async ({ c, principal, param }) => {
      const { id, name, size } = await findFile(services, principal.user, param("id"));
      if (size > LIMITS.directUploadBytes || size === 0) {
        // A streamed reply needs a body, even for a redirect or an empty file.
        return c.text("Found", 302, {
          location: await services.blobs.downloadUrl(fileBlob(id), name, new URL(c.req.url).origin),
        });
      }
      return c.body((await readBlob(services.blobs, fileBlob(id))) as Uint8Array<ArrayBuffer>, 200, {
        "content-type": mediaTypeOf(name),
        "content-disposition": attachment(name),
        "content-security-policy": "sandbox",
      });
    },
  );
}
