// The console's first load, and the page's own work while it follows a task of 1,000 steps.
// Run: npx tsx test/bench/console.ts (needs /usr/bin/chromium)
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";
import { ErrandClient } from "../../clients/client.ts";
import { startLocalStack } from "../../infra/local/stack.ts";
import { buildConsole } from "../../infra/project/console-assets.ts";
import { parseConfig } from "../../shared/config/config.ts";

const PLAN = 'all = Array.from({ length: 1000 }, (_, n) => n).map(n => item({ n }))\nanswer("All read.")';

const sizes = Object.values(await buildConsole()).map(({ gzip }) => Buffer.byteLength(gzip, "base64"));
console.log(`First load: ${(sizes.reduce((a, b) => a + b) / 1000).toFixed(1)} KB gzipped`);

const dataDir = await mkdtemp(join(tmpdir(), "errand-bench-"));
const item = { name: "item", description: "Reads an item.", effect: "read", run: ({ n }) => sleep(30, { n }) };
const stack = await startLocalStack({ config: parseConfig({ tools: [item] }), dataDir, env: {}, log() {} });
const browser = await chromium.launch({ executablePath: "/usr/bin/chromium" });
const page = await browser.newPage({ reducedMotion: "reduce" });
page.setDefaultTimeout(120_000);
await page.goto(`${stack.url}/#key=${stack.apiKey}`);
await page.locator(".shell").waitFor();

/** CPU time, which a busy machine disturbs less than wall time. Input waits for at most the longest task. */
async function measure(name: string, work: () => Promise<unknown>): Promise<void> {
  await browser.startTracing(page, { categories: ["disabled-by-default-devtools.timeline", "__metadata"] });
  await work();
  const { traceEvents } = JSON.parse(String(await browser.stopTracing()));
  const mains = new Set(traceEvents.filter(({ args }) => args?.name === "CrRendererMain").map(({ tid }) => tid));
  const times = traceEvents
    .filter((each) => each.name === "RunTask" && mains.has(each.tid))
    .map(({ tdur = 0 }) => tdur / 1000);
  const total = times.reduce((a, b) => a + b);
  console.log(`${name}: ${total.toFixed(0)} ms of main-thread CPU, longest task ${Math.max(...times).toFixed(0)} ms`);
}

const client = new ErrandClient({ url: stack.url, key: stack.apiKey });
await measure("Following it live, with the timeline open", async () => {
  await page.goto(`${stack.url}/#/tasks/${(await client.createTask({ plan: PLAN })).id}`);
  await page.locator(".activity [type=radio]").nth(1).check();
  await page.locator(".turn-foot").waitFor();
});
await measure("Scrolling the timeline to its end", async () => {
  for (let part = 1; part <= 20; part++) {
    await page.locator(".timeline").evaluate((list, share) => list.scrollTo(0, list.scrollHeight * share), part / 20);
    await sleep(50);
  }
});
await measure("Reloading it", async () => {
  await page.reload();
  await page.locator(".node:enabled").waitFor();
});
console.log(`Elements on the page: ${await page.locator("*").count()}`);

await browser.close();
await stack.close();
await rm(dataDir, { recursive: true, force: true });
