import { spawn } from "node:child_process";
import { once } from "node:events";
import { statSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { GetItemCommand, PutItemCommand, QueryCommand } from "@aws-sdk/client-dynamodb";
import { Level } from "level";
import { expect, onTestFinished, test, vi } from "vitest";
import { digest, scripted, scriptedRuntime, tempFolder } from "./scripted-runtime.ts";

async function statusOf(url: string, headers: Record<string, string>, body?: string) {
  const [response] = await once(request(url, { method: body ? "POST" : "GET", headers }).end(body), "response");
  return (response as IncomingMessage).resume().statusCode;
}

test.each([
  ["table", "DynamoDB_20120810.ListTables", 200],
  ["machine", "AWSStepFunctions.DescribeExecution", 400],
] as const)("the %s endpoint serves only this boot's key, and no web page", async (name, target, served) => {
  const { config } = (await scriptedRuntime()).runtime.services[name].client;
  const url = `http://127.0.0.1:${(await config.endpoint?.())?.port}`;
  const signedBy = (key: string) => ({
    authorization: `AWS4-HMAC-SHA256 Credential=${key}/a/b/c/aws4_request, SignedHeaders=host, Signature=0`,
    "content-type": "application/x-amz-json-1.0",
    "x-amz-date": "20270101T000000Z",
    "x-amz-target": target,
  });
  const ours = signedBy((await config.credentials()).accessKeyId);
  expect(await statusOf(url, ours, "{}")).toBe(served);
  expect(await statusOf(url, { ...ours, origin: "http://localhost" }, "{}")).toBe(403);
  expect(await statusOf(url, signedBy("LOCAL"), "{}")).toBe(403);
  expect(await statusOf(url, {})).toBe(403);
});

test("the API answers programs and its own page, and no other site or host name", async () => {
  const { url, services } = (await scriptedRuntime()).runtime;
  const localhost = `localhost:${new URL(url).port}`;
  for (const headers of [{}, { origin: url }, { host: localhost, origin: `http://${localhost}` }]) {
    expect(await statusOf(url, headers as Record<string, string>)).toBe(200);
  }
  for (const origin of ["https://example.com", "null", "http://localhost:1"]) {
    expect(await statusOf(url, { origin }, "{}")).toBe(403);
  }
  for (const host of ["example.com", "127.0.0.1.example.com"]) {
    expect(await statusOf(url, { host, origin: `http://${host}` })).toBe(403);
  }
  await services.blobs.put("a", "a");
  const download = await services.blobs.downloadUrl("a", "a");
  expect(await statusOf(download, { origin: url })).toBe(200);
  expect(await statusOf(download, { origin: "https://example.com" })).toBe(403);
});

test("data and the generated key outlast a restart, and running executions do not", async () => {
  const first = await scriptedRuntime(() => new Promise(() => {}));
  const Key = { pk: { S: "a" }, sk: { S: "b" } };
  const { table, leaseEpoch } = first.runtime.services;
  await table.client.send(new PutItemCommand({ TableName: table.name, Item: Key }));
  const arn = await first.start();
  await first.runtime.close();
  expect(first.events).toHaveLength(1);

  const { runtime, describe, dataDir } = await scriptedRuntime(undefined, { dataDir: first.dataDir });
  const { Item } = await runtime.services.table.client.send(new GetItemCommand({ TableName: table.name, Key }));
  expect(Item).toEqual(Key);
  await expect(describe(arn)).rejects.toMatchObject({ name: "ExecutionDoesNotExist" });
  expect(runtime.services.leaseEpoch).not.toBe(leaseEpoch);
  expect(await runtime.services.secrets.all()).toEqual({ ERRAND_API_KEY: first.runtime.apiKey });
  if (process.platform !== "win32") expect(statSync(join(dataDir, "api-key")).mode & 0o777).toBe(0o600);
});

test("the key and the model come from the environment", async () => {
  const env = { ERRAND_API_KEY: "mine", ERRAND_MODEL: "m", OPENAI_BASE_URL: "" };
  const { runtime } = await scriptedRuntime(undefined, { env });
  expect([runtime.apiKey, runtime.services.defaultModel]).toEqual(["mine", { model: "m" }]);
});

test("a data folder serves one process, and is free as soon as that is killed", async () => {
  const dataDir = tempFolder();
  const holder = spawn(process.execPath, ["--import", "tsx", join(import.meta.dirname, "hold-folder.ts"), dataDir]);
  onTestFinished(() => void holder.kill("SIGKILL"));
  await once(holder.stdout, "data");
  await expect(scriptedRuntime(undefined, { dataDir })).rejects.toMatchObject({ code: "data_locked" });
  holder.kill("SIGKILL");
  await once(holder, "exit");
  expect((await (await scriptedRuntime(undefined, { dataDir })).run()).status).toBe("SUCCEEDED");
  await expect(scriptedRuntime(undefined, { dataDir })).rejects.toMatchObject({ code: "data_locked" });
});

test("a port in use is named, and the failed start leaves the folder free", async () => {
  const port = Number(new URL((await scriptedRuntime()).runtime.url).port);
  const dataDir = tempFolder();
  await expect(scriptedRuntime(undefined, { dataDir, port })).rejects.toThrow(`Port ${port} is in use`);
  await scriptedRuntime(undefined, { dataDir });
});

test("new code takes over from the next state", async () => {
  const { runtime, run } = await scriptedRuntime(() => {
    runtime.deploy(scripted(() => digest("done", { answer: "new" })));
    return digest("execute");
  });
  expect((await run()).output).toContain("new");
});

test("closing amid work leaves no server or socket open", async () => {
  const held = () => process.getActiveResourcesInfo().filter((kind) => /TCP/.test(kind));
  const { runtime, start, calls } = await scriptedRuntime(() => digest("ask", { seconds: 600 }));
  await start();
  await vi.waitUntil(() => calls.includes("wait"));
  const { client, name } = runtime.services.table;
  const Item = { pk: { S: "a" }, sk: { S: "b" } };
  const puts = Array.from({ length: 200 }, () => client.send(new PutItemCommand({ TableName: name, Item })));
  const settled = Promise.allSettled(puts);
  await puts[0];
  await runtime.close();
  await settled;
  await vi.waitFor(() => expect(held()).toEqual([]), 10_000);
});

test("a query leaves no iterator open, whether it reads to the end or to its limit", async () => {
  const { client, name: TableName } = (await scriptedRuntime()).runtime.services.table;
  for (let index = 0; index < 40; index++) {
    await client.send(new PutItemCommand({ TableName, Item: { pk: { S: "a" }, sk: { S: `${index}` } } }));
  }
  const [opened, closed] = [vi.spyOn(Level.prototype, "attachResource"), vi.spyOn(Level.prototype, "detachResource")];
  onTestFinished(() => void vi.restoreAllMocks());
  const query = { TableName, KeyConditionExpression: "pk = :a", ExpressionAttributeValues: { ":a": { S: "a" } } };
  for (const Limit of [1, 100]) await client.send(new QueryCommand({ ...query, Limit }));
  expect(opened).toHaveBeenCalled();
  const stillOpen = () => opened.mock.calls.filter(([one]) => !closed.mock.calls.some(([other]) => one === other));
  await vi.waitFor(() => expect(stillOpen().length).toBe(0), 10_000);
});
