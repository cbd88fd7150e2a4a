// node test/bench/interfaces/main.ts [running [WORK ...] | small | large]. Needs Node 24 and /usr/bin/chromium.
// Times each feature through each interface of a real `errand dev`, with instant tools and an instant scripted model.
import { loadavg } from "node:os";
import { startScriptedModel } from "../../support/scripted-model.ts";
import { printTable } from "../figures.ts";
import { type Holdings, timeManaging } from "./managing.ts";
import { type Rig, startRig } from "./rig.ts";
import { timeRunning } from "./running.ts";
import { PLANNED } from "./work.ts";

const HOLDINGS: Record<string, Holdings> = {
  small: { tools: 8, turns: 2, waiting: 4, steps: 4, workflows: 2 },
  large: { tools: 5000, turns: 200, waiting: 300, steps: 1900, workflows: 200 },
};

const [part, ...only] = process.argv.slice(2);
const model = await startScriptedModel(() => {
  model.requests.length = 0;
  return PLANNED;
});

async function report(title: string, tools: number, time: (rig: Rig) => Promise<(string | number)[][]>): Promise<void> {
  const rig = await startRig(tools, model.url);
  try {
    printTable(title, await time(rig));
    console.log(`\nMilliseconds. Node ${process.versions.node}, load average ${loadavg()[0].toFixed(1)}.`);
  } finally {
    await rig.close();
  }
}

if ((part ?? "running") === "running") await report("Running a task", 8, (rig) => timeRunning(rig, only));
for (const [name, holdings] of Object.entries(HOLDINGS).filter(([name]) => (part ?? name) === name))
  await report(`A ${name} stack: ${JSON.stringify(holdings)}`, holdings.tools, (rig) => timeManaging(rig, holdings));
await model.close();
