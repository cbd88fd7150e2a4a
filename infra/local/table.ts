import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { join } from "node:path";
import { CreateTableCommand, DescribeTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import type { Level } from "level";
import { systemClock } from "../../shared/clock.ts";
import type { Table } from "../../shared/services.ts";
import { ownRequire } from "../own-files.ts";
import { type Credentials, serveAwsEndpoint } from "./aws-endpoint.ts";
import { rememberQuietTails } from "./quiet-tails.ts";

const NAME = "errand";

// dynalite ends a Query's iterator by calling `return`, which Level's lack. Each would stay open, and hold memory.
const { prototype } = createRequire(ownRequire.resolve("dynalite"))("level").Level as typeof Level;
const openValues = prototype.values;
prototype.values = function (this: Level, options = {}) {
  const iterator = openValues.call(this, options);
  return Object.assign(iterator, { return: () => iterator.close() });
} as typeof openValues;

export async function startTable(
  folder: string,
  credentials: Credentials,
): Promise<Table & { close(): Promise<void> }> {
  // dynalite never finishes a table that it was killed while creating, so such a folder starts afresh.
  const creating = `${folder}.creating`;
  if (existsSync(creating)) await rm(folder, { recursive: true, force: true });
  const isNew = !existsSync(join(folder, "CURRENT"));
  if (isNew) await writeFile(creating, "");

  const endpoint = await serveAwsEndpoint(dynalite({ path: folder, createTableMs: 0 }), credentials);
  const client = new DynamoDBClient({
    ...endpoint.clientConfig,
    accountIdEndpointMode: "disabled",
    endpointDiscoveryEnabled: false,
  });
  rememberQuietTails(client);
  if (isNew) {
    await createTable(client);
    await rm(creating);
  }
  return { client, name: NAME, close: endpoint.close };
}

async function createTable(client: DynamoDBClient): Promise<void> {
  await client.send(
    new CreateTableCommand({
      TableName: NAME,
      BillingMode: "PAY_PER_REQUEST",
      KeySchema: [
        { AttributeName: "pk", KeyType: "HASH" },
        { AttributeName: "sk", KeyType: "RANGE" },
      ],
      AttributeDefinitions: ["pk", "sk"].map((AttributeName) => ({ AttributeName, AttributeType: "S" })),
    }),
  );
  const describe = new DescribeTableCommand({ TableName: NAME });
  while ((await client.send(describe)).Table?.TableStatus !== "ACTIVE") await systemClock.sleep(2);
}
