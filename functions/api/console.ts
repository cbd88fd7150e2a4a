import { gunzipSync } from "node:zlib";
import type { Hono } from "hono";
import { accepts } from "hono/accepts";
import type { BlobStore } from "../../shared/store/blobs.ts";
import type { Env } from "./route-spec.ts";

/** By URL path. `gzip` is in base64, so that the whole can be written into a bundle as JSON. */
export type ConsoleAssets = Record<string, { type: string; gzip: string }>;
export type ConsoleSource = () => ConsoleAssets | Promise<ConsoleAssets>;

async function contentPolicy(blobs: BlobStore): Promise<string> {
  const signedUrls = new URL(await blobs.downloadUrl("any", "any")).origin;
  return [
    "default-src 'none'",
    "script-src 'self'",
    // A report's preview inherits this policy, and carries its styles inline. No style can load anything.
    "style-src 'self' 'unsafe-inline'",
    "img-src data: blob:",
    `connect-src 'self' ${signedUrls}`,
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

export function consoleRoutes(app: Hono<Env>, blobs: BlobStore, source: ConsoleSource): void {
  app.on("GET", ["/", "/assets/:name"], async (c) => {
    const asset = (await source())[c.req.path];
    if (!asset) return c.notFound();
    const isPage = c.req.path === "/";
    // API Gateway does not compress a streamed reply.
    const zipped = accepts(c, { header: "Accept-Encoding", supports: ["gzip"], default: "identity" }) === "gzip";
    const bytes = Buffer.from(asset.gzip, "base64");
    return c.body(new Uint8Array(zipped ? bytes : gunzipSync(bytes)), 200, {
      "content-type": `${asset.type}; charset=utf-8`,
      "cache-control": isPage ? "no-cache" : "public, max-age=31536000, immutable",
      vary: "accept-encoding",
      "x-content-type-options": "nosniff",
      ...(zipped && { "content-encoding": "gzip" }),
      ...(isPage && { "content-security-policy": await contentPolicy(blobs), "referrer-policy": "no-referrer" }),
    });
  });
}
