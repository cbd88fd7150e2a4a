// npx tsx test/bench/engine.ts [SECTION[=SIZE] ...]
// Times the local stack through HTTP, with instant tools, an instant scripted model and no hop delay. CPU is that of
// the whole process, which holds the caller and the stand-ins for DynamoDB and Step Functions too.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { availableParallelism, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { ErrandClient, type Task, type TaskRequest } from "../../clients/client.ts";
import { type LocalStack, startLocalStack } from "../../infra/local/stack.ts";
import { parseConfig } from "../../shared/config/config.ts";
import { taskIdFrom } from "../../shared/runtime/executions.ts";
import { Journal } from "../../shared/store/journal.ts";
import { readPages } from "../../shared/store/journal-pages.ts";
import { writeItems } from "../../shared/store/table.ts";
import { conversationItem, listingItem } from "../../shared/store/task-index.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { inParallel, median, printTable } from "./figures.ts";
import { manyTools } from "./peers/shapes.ts";

type Rows = (string | number)[][];
type Bench = { stack: LocalStack; client: ErrandClient; folder: string };
type Section = { title: string; size: number; run(bench: Bench, size: number): Promise<Rows> };

const COST = ["ms", "CPU ms", "Table requests"];
const ECHO = { name: "echo", description: "Gives back its arguments.", effect: "read", run: (args) => args };
const ONE_STEP = { plan: "answer(echo({ n: 1 }))" };
const CHAIN = { plan: "a = echo({ n: 1 })\nb = echo({ a })\nc = echo({ b })\nd = echo({ c })\nanswer(d)" };
const GOAL = "What is the status of order 7?";

setFlagsFromString("--expose-gc");
const collectGarbage: () => void = runInNewContext("gc");
let tableRequests = 0;

/** The median of each cost, over `times` runs. */
async function cost(times: number, work: () => Promise<unknown>): Promise<number[]> {
  const runs: number[][] = [];
  while (runs.length < times) {
    const [began, cpu, requests] = [performance.now(), process.cpuUsage(), tableRequests];
    await work();
    const { user, system } = process.cpuUsage(cpu);
    runs.push([performance.now() - began, (user + system) / 1000, tableRequests - requests]);
  }
  return COST.map((_, column) => Math.round(median(runs.map((run) => run[column]))));
}

function megabytes(): number[] {
  collectGarbage();
  const { heapUsed, rss } = process.memoryUsage();
  return [heapUsed, rss].map((bytes) => Number((bytes / 2 ** 20).toFixed(1)));
}

async function succeed(client: ErrandClient, request: TaskRequest): Promise<Task> {
  const task = await client.run(request);
  if (task.status !== "succeeded") throw new Error(`A task is ${task.status}: ${task.error?.message}`);
  return task;
}

async function ready({ folder }: Bench, starts: number): Promise<Rows> {
  const command = [fileURLToPath(new URL("../../bin/errand.js", import.meta.url)), "dev", "--port", "0"];
  async function startOnce(): Promise<number> {
    const began = performance.now();
    const dev = spawn(process.execPath, command, { cwd: folder, env: {}, stdio: ["ignore", "pipe", "inherit"] });
    const exited = once(dev, "exit");
    const [said] = await Promise.race([once(dev.stdout, "data"), exited]);
    const ms = performance.now() - began;
    dev.kill();
    await exited;
    if (!String(said).includes("is running")) throw new Error(`errand dev did not start: ${said}`);
    return Math.round(ms);
  }
  const [first, ...later] = await inParallel(starts + 1, 1, startOnce);
  return [
    ["Start", "ms"],
    ["With a new data folder", first],
    [`Again, median of ${starts}`, median(later)],
  ];
}

async function chain({ client }: Bench, times: number): Promise<Rows> {
  const run = (): Promise<Task> => succeed(client, CHAIN);
  return [
    ["Tasks", ...COST],
    ["The first", ...(await cost(1, run))],
    [`Median of the next ${times}`, ...(await cost(times, run))],
    [`Median of ${times} more`, ...(await cost(times, run))],
  ];
}

async function steps({ client }: Bench, most: number): Promise<Rows> {
  const plans = {
    "In a map": (count) => `answer(Array.from({ length: ${count} }, (_, n) => n).map(n => echo({ n })).length)`,
    "One after another": (count) => `n = 0\nfor (let i = 0; i < ${count}; i++) n = echo({ n: n + 1 }).n\nanswer(n)`,
  };
  const rows: Rows = [["Steps", "Count", ...COST, "CPU ms a step", "Peak MB resident"]];
  for (const [name, planOf] of Object.entries(plans)) {
    await succeed(client, { plan: planOf(50) });
    for (const count of [8, 4, 2, 1].map((part) => Math.ceil(most / part))) {
      let peak = megabytes()[1];
      const sampler = setInterval(() => {
        peak = Math.max(peak, process.memoryUsage.rss() / 2 ** 20);
      }, 20);
      const costs = await cost(1, () => succeed(client, { plan: planOf(count) }));
      clearInterval(sampler);
      rows.push([name, count, ...costs, (costs[1] / count).toFixed(1), Math.round(peak)]);
    }
  }
  return rows;
}

async function memory({ client }: Bench, count: number): Promise<Rows> {
  const rows: Rows = [["Tasks so far", "MB of heap", "MB resident"]];
  const batch = Math.ceil(count / 8);
  for (let done = batch; done < count + batch; done += batch) {
    await inParallel(batch, 8, () => succeed(client, ONE_STEP).then(() => {}));
    rows.push([done, ...megabytes()]);
  }
  return rows;
}

async function load({ client }: Bench, count: number): Promise<Rows> {
  const rows: Rows = [
    ["At once", "Tasks", "Tasks a second", "Median ms", "Slowest ms", "CPU ms a task", "Requests a task"],
  ];
  await inParallel(20, 4, () => succeed(client, CHAIN));
  for (const atOnce of [1, 10, 50, count]) {
    const tasks = Math.max(20, atOnce);
    let waits: number[] = [];
    const [ms, ...totals] = await cost(1, async () => {
      waits = await inParallel(tasks, atOnce, async () => (await cost(1, () => succeed(client, CHAIN)))[0]);
    });
    const each = totals.map((total) => Math.round(total / tasks));
    rows.push([atOnce, tasks, ((tasks * 1000) / ms).toFixed(1), median(waits), Math.max(...waits), ...each]);
  }
  return rows;
}

/** The stored tasks are copies of two real ones, each written in one append. One in 100 failed. */
async function listing({ client, stack: { services } }: Bench, count: number): Promise<Rows> {
  const originals = [await succeed(client, CHAIN), await client.run({ plan: "throw new Error('No.')" })];
  const [good, bad] = await Promise.all(
    originals.map(async ({ id }) => (await readPages(services, id, 0)).flatMap(({ entries }) => entries)),
  );
  await inParallel(Math.ceil(count / 100), 1, async (hundred) => {
    const items = await inParallel(100, 20, async (index) => {
      const [created, ...rest] = index === 0 ? bad : good;
      const id = taskIdFrom("copy", `${hundred}.${index}`);
      const { state } = await Journal.create(services, id, [
        { ...created, id, conversationId: `c${hundred}` },
        ...rest,
      ]);
      return [listingItem(state), conversationItem(state)];
    });
    await writeItems(services.table, items.flat());
  });
  const { cursor } = await client.tasks({ status: "failed", limit: Math.ceil(count / 200) });
  const queries = {
    "The newest page": {},
    "A page half-way down": { cursor },
    "Failed (1 in 100)": { status: "failed" },
    "Running (none)": { status: "running" },
    "One conversation": { conversationId: "c0" },
  } as const;
  const rows: Rows = [["Listing", "Tasks given", ...COST]];
  for (const [name, query] of Object.entries(queries))
    rows.push([name, (await client.tasks(query)).tasks.length, ...(await cost(5, () => client.tasks(query)))]);
  return [...rows, ["A new four-step task", "–", ...(await cost(5, () => succeed(client, CHAIN)))]];
}

async function tools({ client, stack }: Bench, most: number): Promise<Rows> {
  const rows: Rows = [["Tools", "What", ...COST]];
  const run = (): Promise<Task> => succeed(client, { input: GOAL });
  for (const count of [8, most]) {
    const given = manyTools(count).map(({ returns: _, ...tool }) => ({ ...ECHO, ...tool }));
    rows.push([
      count,
      "Loading the config",
      ...(await cost(1, async () => stack.reload(parseConfig({ tools: given })))),
    ]);
    rows.push(
      [count, "The first task", ...(await cost(1, run))],
      [count, "Median of 15 more", ...(await cost(15, run))],
    );
  }
  return rows;
}

async function conversation({ client, stack }: Bench, turns: number): Promise<Rows> {
  stack.reload(parseConfig({ tools: [{ ...ECHO, name: "get_order" }] }));
  let inputTokens = 0;
  const turnOf = (conversationId?: string) => async (): Promise<void> => {
    ({ inputTokens } = (await succeed(client, { input: GOAL, conversationId })).usage);
  };
  let others = 0;
  const firstTurn = (): Promise<void> => turnOf(`other${others++}`)();
  await cost(turns - 5, turnOf("long"));
  return [
    ["Turn, median of 5", ...COST, "Tokens sent"],
    [1, ...(await cost(5, firstTurn)), inputTokens],
    [`${turns - 4} to ${turns}`, ...(await cost(5, turnOf("long"))), inputTokens],
  ];
}

const SECTIONS: Record<string, Section> = {
  ready: { title: "Until `errand dev` is ready (target: under 2,000 ms)", size: 5, run: ready },
  chain: { title: "A supplied chain of four steps (target: under 150 ms, warm)", size: 30, run: chain },
  steps: { title: "Time and memory against the number of steps", size: 2000, run: steps },
  memory: { title: "Memory over many tasks, after collecting garbage", size: 2000, run: memory },
  load: { title: "Four-step tasks under load", size: 200, run: load },
  listing: { title: "Listing among many stored tasks", size: 10_000, run: listing },
  tools: { title: "A planned task among many tools", size: 5000, run: tools },
  conversation: { title: "A long conversation", size: 100, run: conversation },
};

const asked = (process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SECTIONS)).map((word) => word.split("="));
if (asked.some(([name, size = "1"]) => !Object.hasOwn(SECTIONS, name) || !/^[1-9]\d*$/.test(size)))
  throw new Error(`Usage: engine.ts [SECTION[=SIZE] ...], with sections from: ${Object.keys(SECTIONS).join(", ")}`);

const model = await startScriptedModel((request) => {
  model.requests.length = 0;
  if (!request.messages[0].content.includes("get_order")) throw new Error("The tool get_order was not shown.");
  return '```plan\norder = get_order({ id: "7" })\nanswer(`Order ${order.id} has left the depot.`)\n```';
});
for (const [name, given] of asked) {
  const { title, run, size } = SECTIONS[name];
  const folder = await mkdtemp(join(tmpdir(), "errand-bench-"));
  const env = { OPENAI_BASE_URL: model.url, ERRAND_MODEL: "scripted" };
  const stack = await startLocalStack({ config: parseConfig({ tools: [ECHO] }), dataDir: join(folder, "data"), env });
  stack.services.table.client.middlewareStack.add((next) => (request) => {
    tableRequests++;
    return next(request);
  });
  try {
    const client = new ErrandClient({ url: stack.url, key: stack.apiKey });
    printTable(title, await run({ stack, client, folder }, Number(given ?? size)));
    const machine = `Node ${process.versions.node}, ${availableParallelism()} cores`;
    console.log(`\nSize ${given ?? size}. ${machine}, load average ${loadavg()[0].toFixed(1)}.`);
  } finally {
    await stack.close();
    await rm(folder, { recursive: true, force: true });
  }
}
await model.close();
