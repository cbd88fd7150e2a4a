import { readdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { frontDoor } from "../../infra/local/front-door.ts";
import { listen, shut } from "../../infra/local/loopback.ts";
import { environmentSecrets } from "../../shared/store/environment-secrets.ts";
import { folderBlobs } from "../../shared/store/folder-blobs.ts";
import { s3Blobs } from "../../shared/store/s3-blobs.ts";
import { secretsManagerSecrets } from "../../shared/store/secrets-manager.ts";
import { systemClock } from "../../shared/util/clock.ts";
import { blobStoreSuite } from "./blob-store-suite.ts";
import { tempFolder } from "./scripted-runtime.ts";
import { secretSourceSuite } from "./secret-source-suite.ts";
import { secretsManagerStandIn } from "./stand-ins.ts";

function movableClock() {
  const clock = { ...systemClock, minutes: 0, now: () => clock.minutes * 60_000 };
  return clock;
}

describe("the folder blob store", () => {
  async function open(clock = systemClock, folder = tempFolder()) {
    const server = createServer();
    const blobs = folderBlobs(folder, await listen(server), clock);
    server.on(
      "request",
      frontDoor(() => new Response(), blobs),
    );
    onTestFinished(() => shut(server));
    return blobs;
  }
  blobStoreSuite(open);

  test("refuses a URL that was altered or has expired", async () => {
    const clock = movableClock();
    const blobs = await open(clock);
    await blobs.put("a", "a");
    const [url, other] = [await blobs.downloadUrl("a", "a"), await blobs.downloadUrl("b", "b")];
    expect((await fetch(url.replace(/[^/]+$/, other.split("/").at(-1) as string))).status).toBe(403);
    expect((await fetch(url)).status).toBe(200);
    clock.minutes = 16;
    expect((await fetch(url)).status).toBe(403);
  });

  test("keeps nothing of an upload that is cut off", async () => {
    const folder = tempFolder();
    const blobs = await open(systemClock, folder);
    const upload = request(await blobs.uploadUrl("a", 10), { method: "PUT", headers: { "content-length": 10 } });
    upload.on("error", () => {}).write("half!");
    const drafts = () => readdirSync(join(folder, "~drafts")).length;
    await vi.waitUntil(() => drafts() === 1, 10_000);
    upload.destroy();
    await vi.waitUntil(() => drafts() === 0, 10_000);
    expect(await blobs.size("a")).toBeUndefined();
  });
});

test("S3's upload URL signs the size, and needs no other header", async () => {
  const url = new URL(await s3Blobs("bucket", { endpoint: "http://127.0.0.1:1" }).uploadUrl("files/a", 5));
  expect(url.searchParams.get("X-Amz-SignedHeaders")).toBe("content-length;host");
  expect(url.search).not.toMatch(/checksum/i);
});

describe("secrets from the environment", () => {
  secretSourceSuite(async (values, names) => environmentSecrets(values, names));
});

describe("secrets from Secrets Manager", () => {
  async function open(read: () => string, names: string[], clock = systemClock) {
    const { url, close } = await secretsManagerStandIn(read);
    onTestFinished(close);
    return secretsManagerSecrets({ client: new SecretsManagerClient({ endpoint: url }), secretId: "s", names, clock });
  }
  secretSourceSuite((values, names) => open(() => JSON.stringify(values), names));

  test("are read again after a few minutes, or after a failure, which never quotes them", async () => {
    const replies = ["hunter2", '{"A":"1"}', '{"A":"2"}'];
    const clock = movableClock();
    const source = await open(() => replies.shift() as string, ["A"], clock);
    await expect(source.all()).rejects.toThrow(/^The secret s must hold a JSON object of names and values\.$/);
    expect([await source.all(), await source.all()]).toEqual([{ A: "1" }, { A: "1" }]);
    clock.minutes = 5;
    expect(await source.all()).toEqual({ A: "2" });
  });
});
