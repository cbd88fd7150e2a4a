import { randomUUID } from "node:crypto";
import { CreateBucketCommand, ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { s3Blobs } from "../../shared/store/s3-blobs.ts";
import { secretsManagerSecrets } from "../../shared/store/secrets-manager.ts";
import { systemClock } from "../../shared/util/clock.ts";
import { blobStoreSuite } from "../infra/blob-store-suite.ts";
import { secretSourceSuite } from "../infra/secret-source-suite.ts";
import { type Moto, startMoto } from "./moto.ts";

let moto: Moto;
beforeAll(async () => {
  moto = await startMoto();
});
afterAll(() => moto?.close());

describe("the S3 blob store", () => {
  async function newBucket() {
    const Bucket = randomUUID();
    await new S3Client(moto.clientConfig).send(new CreateBucketCommand({ Bucket }));
    return Bucket;
  }

  blobStoreSuite(async () => s3Blobs(await newBucket(), moto.clientConfig), { honoursUrls: false });

  test("moves an upload to its key, however many look for it at once", async () => {
    const Bucket = await newBucket();
    const keys = async () =>
      (await new S3Client(moto.clientConfig).send(new ListObjectsV2Command({ Bucket }))).Contents.map(({ Key }) => Key);
    const blobs = s3Blobs(Bucket, moto.clientConfig);
    await fetch(await blobs.uploadUrl("files/a", 5), { method: "PUT", body: "first" });
    expect(await keys()).toEqual(["~uploads/files/a"]);
    expect(await Promise.all([1, 2, 3].map(() => blobs.size("files/a")))).toEqual([5, 5, 5]);
    expect(await keys()).toEqual(["files/a"]);
  });

  test("does not take a missing bucket for a missing blob", async () => {
    await expect(s3Blobs("absent", moto.clientConfig).get("a")).rejects.toMatchObject({ name: "NoSuchBucket" });
  });
});

describe("the Secrets Manager source", () => {
  secretSourceSuite(async (values, names) => {
    const client = new SecretsManagerClient(moto.clientConfig);
    const { ARN } = await client.send(
      new CreateSecretCommand({ Name: randomUUID(), SecretString: JSON.stringify(values) }),
    );
    return secretsManagerSecrets({ client, secretId: ARN, names, clock: systemClock });
  });
});
