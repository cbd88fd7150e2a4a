import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import type { Server } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { CreateTableCommand, DescribeTableCommand, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import dynalite from "dynalite";
import type { Level } from "level";
import type { Table } from "../../shared/store/table.ts";
import { systemClock } from "../../shared/util/clock.ts";
import { ownRequire } from "../project/own-files.ts";
import { type Credentials, serveAwsEndpoint } from "./aws-endpoint.ts";
import { rememberQuietTails } from "./quiet-tails.ts";
import { recoverFromFailedWrites } from "./table-recovery.ts";

const NAME = "errand";

// dynalite ends a Query's iterator by calling `return`, which Level's lack. Each would stay open, and hold memory.
const { prototype } = createRequire(ownRequire.resolve("dynalite"))("level").Level as typeof Level;
const openValues = prototype.values;
prototype.values = function (this: Level, options = {}) {
  const iterator = openValues.call(this, options);
  return Object.assign(iterator, { return: () => iterator.close() });
} as typeof openValues;

/** dynalite keeps its database to itself, so that is caught as it is made. */
function createServer(folder: string): { server: Server; db: Level } {
  const stores: { create(options: object): { db: Level } } = ownRequire("dynalite/db");
  const { create } = stores;
  let db: Level | undefined;
  stores.create = (options) => {
    const store = create(options);
    db = store.db;
    return store;
  };
  const server = dynalite({ path: folder, createTableMs: 0 });
  stores.create = create;
  return { server, db: db as Level };
}

export async function startTable(
  folder: string,
  credentials: Credentials,
): Promise<Table & { close(): Promise<void> }> {
  // dynalite never finishes a table that it was killed while creating, so such a folder starts afresh.
  const creating = `${folder}.creating`;
  if (existsSync(creating)) await rm(folder, { recursive: true, force: true });
  const isNew = !existsSync(join(folder, "CURRENT"));
  if (isNew) await writeFile(creating, "");

  const { server, db } = createServer(folder);
  await db.open();
  const endpoint = await serveAwsEndpoint(server, credentials);
  const client = new DynamoDBClient({
    ...endpoint.clientConfig,
    accountIdEndpointMode: "disabled",
    endpointDiscoveryEnabled: false,
  });
  rememberQuietTails(client);
  recoverFromFailedWrites(db, client);
  if (isNew) {
    await createTable(client).catch((error: unknown) => endpoint.close().then(() => Promise.reject(error)));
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
