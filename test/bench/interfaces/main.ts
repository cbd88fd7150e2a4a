// node test/bench/interfaces/main.ts [running | services | small | large]. Needs Node 24, Chromium and PostgreSQL.
// Times each feature through each interface of a real `errand dev`, with instant tools and an instant scripted model.
import { loadavg } from "node:os";
import { startScriptedModel } from "../../support/scripted-model.ts";
import { printTable } from "../figures.ts";
import { type Holdings, timeManaging } from "./managing.ts";
import { type Rig, startRig } from "./rig.ts";
import { timeBatches, timeRunning } from "./running.ts";
import { startServices } from "./services.ts";
import { PLANNED, type Project, WORK } from "./work.ts";

const HOLDINGS: Record<string, Holdings> = {
  small: { tools: 8, turns: 2, waiting: 4, steps: 4, workflows: 2 },
  large: { tools: 5000, turns: 200, waiting: 300, steps: 1900, workflows: 200 },
};

const [part] = process.argv.slice(2);
const model = await startScriptedModel(() => {
  model.requests.length = 0;
  return PLANNED;
});

async function report(
  title: string,
  project: Project,
  time: (rig: Rig) => Promise<(string | number)[][]>,
): Promise<void> {
  const rig = await startRig(project, model.url);
  try {
    printTable(title, await time(rig));
    console.log(`\nMilliseconds. Node ${process.versions.node}, load average ${loadavg()[0].toFixed(1)}.`);
  } finally {
    await rig.close();
  }
}

if ((part ?? "running") === "running")
  await report("Running a task", { tools: 8 }, async (rig) => [
    ...(await timeRunning(rig, WORK)),
    ...(await timeBatches(rig)),
  ]);
if ((part ?? "services") === "services") {
  const { close, ...project } = await startServices();
  await report("Using other services", { tools: 8, ...project }, (rig) => timeRunning(rig, project.work)).finally(
    close,
  );
}
for (const [name, holdings] of Object.entries(HOLDINGS).filter(([name]) => (part ?? name) === name))
  await report(`A ${name} stack: ${JSON.stringify(holdings)}`, holdings, (rig) => timeManaging(rig, holdings));
await model.close();
