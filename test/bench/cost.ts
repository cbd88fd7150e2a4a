// Counts what a typical task and an idle sweep use, from the synthesized bundles on moto, and prices it.
// node --import tsx test/bench/cost.ts (with moto in the python3 on the path)
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { DescribeExecutionCommand, GetExecutionHistoryCommand, SFNClient } from "@aws-sdk/client-sfn";
import { FUNCTION_NAMES } from "../../infra/project/function-settings.ts";
import { deployToMoto } from "../aws/deploy.ts";
import type { AwsCall } from "../aws/moto.ts";
import { synthesize } from "../infra/synthesize.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { plan, textOf } from "../support/stack.ts";
import { printTable, sum } from "./figures.ts";

const TASKS = 5;
const SWEEPS_IN_A_MONTH = 30 * 24 * 60;
/** Dollars in us-east-1, with no free tier. docs/costs.md says where each comes from. */
const PRICES = {
  "State transitions": 0.025 / 1000,
  "Lambda GB-seconds": 0.0000166667,
  "Lambda requests": 0.2 / 1e6,
  "DynamoDB write units": 0.625 / 1e6,
  "DynamoDB read units": 0.125 / 1e6,
  "API requests": 3.5 / 1e6,
  "EventBridge events": 1 / 1e6,
};

// Two model calls, and three tool calls in two levels, each of 300 ms with a result of 1 KB.
const CONFIG = `const run = () => new Promise((resolve) => setTimeout(resolve, 300, { id: 7, notes: "word ".repeat(200) }));
export default { tools: ["customer", "orders", "tickets"].map((name) => ({ name, description: name, effect: "read", run })) };`;
const PLAN = plan(
  'who = customer({ email: "ada@example.com" }) // Find the customer',
  "bought = orders({ customer: who.id }) // List her orders",
  "asked = tickets({ customer: who.id }) // List her tickets",
);
const ANSWER = "Her orders have all arrived, and none of her tickets is open. ".repeat(10);
const model = await startScriptedModel((request) => (textOf(request).includes("word word") ? ANSWER : PLAN), {
  firstTokenMs: 700,
  tokensPerSecond: 60,
});

const app = synthesize({ files: { "errand.config.ts": CONFIG }, props: () => ({ model: "m", baseUrl: model.url }) });
const aws = await deployToMoto(app);
const sfn = new SFNClient(aws.moto.clientConfig);
const { calls } = aws.moto;

const invocations: { name: string; seconds: number }[] = [];
for (const name of FUNCTION_NAMES) {
  const { invoke } = aws.hosts[name];
  aws.hosts[name].invoke = (...args) => {
    const start = performance.now();
    return invoke(...args).finally(() => invocations.push({ name, seconds: (performance.now() - start) / 1000 }));
  };
}

/** Gives the number of states that the execution entered. */
async function runTask(): Promise<number> {
  const { id, status } = await aws.client.run({ input: "How are things with ada@example.com?" });
  if (status !== "succeeded") throw new Error(`The task is ${status}`);
  const executionArn = `${aws.outputs.ErrandStateMachineArn.replace(":stateMachine:", ":execution:")}:${id}-1`;
  while ((await sfn.send(new DescribeExecutionCommand({ executionArn }))).status === "RUNNING") await sleep(100);
  await aws.streamNewsOf(id);
  const { events } = await sfn.send(new GetExecutionHistoryCommand({ executionArn }));
  return events.filter(({ type }) => type.endsWith("StateEntered")).length;
}

const bytesOf = (item: object): number =>
  sum(Object.entries(item).map(([name, { S }]) => name.length + Buffer.byteLength(S)));

/** Each item that a call writes or deletes. Only small pointers are deleted, so a key stands for its item. */
function written({ body }: AwsCall): { pk: { S: string } }[] {
  const { Item, RequestItems = {} } = JSON.parse(String(body));
  const batch = Object.values(RequestItems).flat();
  return Item ? [Item] : batch.map(({ PutRequest, DeleteRequest }) => PutRequest?.Item ?? DeleteRequest.Key);
}

function readUnits({ reply }: AwsCall): number {
  const { Item, Items = Item ? [Item] : [] } = JSON.parse(String(reply));
  return Math.max(1, Math.ceil(sum(Items.map(bytesOf)) / 4096));
}

async function report(heading: string, runs: number, scale: number, run: () => Promise<number>): Promise<void> {
  await run();
  calls.length = invocations.length = 0;
  let states = 0;
  for (let done = 0; done < runs; done++) states += await run();

  const named = (...names: string[]): AwsCall[] =>
    calls.filter(({ headers }) => names.includes(String(headers["x-amz-target"]).split(".").at(-1)));
  const items = [
    ...named("PutItem", "BatchWriteItem").flatMap(written),
    ...named("DeleteItem").map(({ body }) => JSON.parse(String(body)).Key),
  ];
  const writeUnits = (some: object[]): number => sum(some.map((item) => Math.ceil(bytesOf(item) / 1024)));
  const of = (name: string): number[] => invocations.filter((one) => one.name === name).map(({ seconds }) => seconds);
  const used = {
    // One transition enters each state, and one more ends the execution.
    "State transitions": states && states + runs,
    "Lambda GB-seconds": sum(FUNCTION_NAMES.map((name) => (sum(of(name)) * aws.functions[name].MemorySize) / 1024)),
    "Lambda requests": invocations.length,
    "DynamoDB write units": writeUnits(items),
    "DynamoDB read units": sum(named("Query", "GetItem").map(readUnits)),
    "API requests": of("api").length,
    "EventBridge events": named("PutEvents").length,
  };
  const each = (total: number): string => (total / runs).toFixed(2);
  const dollars = Object.keys(used).map((unit) => (used[unit] / runs) * scale * PRICES[unit]);
  printTable(heading, [
    ["Unit", "For one", `Dollars for ${scale}`],
    ...Object.keys(used).map((unit, index) => [unit, each(used[unit]), dollars[index].toFixed(4)]),
    ["Total", "", sum(dollars).toFixed(4)],
  ]);
  const partitions = [...new Set(items.map(({ pk }) => pk.S.split("#")[0]))];
  printTable(`${heading}, in detail`, [
    ["Measure", "For one"],
    ...FUNCTION_NAMES.map((name) => [`Seconds in ${name}`, each(sum(of(name)))]),
    ...partitions.map((name) => [
      `Write units in ${name}`,
      each(writeUnits(items.filter(({ pk }) => pk.S.startsWith(name)))),
    ]),
    ["S3 requests", each(calls.filter(({ service }) => service === "s3").length)],
  ]);
}

await report("A typical task", TASKS, 1000, runTask);
await report("An idle sweep", 20, SWEEPS_IN_A_MONTH, () => aws.hosts.events.invoke({ action: "sweep" }).then(() => 0));
await aws.close();
await model.close();
rmSync(app.folder, { recursive: true });
