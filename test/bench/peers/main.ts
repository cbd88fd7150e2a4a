// npm run bench -- [DATA_FOLDER] [options]. `--help` lists them.
import { execSync } from "node:child_process";
import { existsSync, readFileSync, statSync } from "node:fs";
import { availableParallelism, cpus, loadavg } from "node:os";
import { Command, Option } from "commander";
import { wholeNumber } from "../../../clients/cli/input/options.ts";
import { printTable } from "../figures.ts";
import { CONTESTANTS } from "./contestants.ts";
import { FIRST_TOKEN_MS, TOKENS_PER_SECOND } from "./model-server.ts";
import { nestfulShape } from "./nestful.ts";
import { labelOf, type Metrics, race } from "./race.ts";
import { SHAPES } from "./shapes.ts";
import { TARGET_HOP_MS, targetRows, tokensOf } from "./targets.ts";

const someOf = (flags: string, names: string[]): Option => new Option(flags).choices(names).default(names, "all");
const namesOf = (items: { name: string }[]): string[] => items.map(({ name }) => name);

const command = new Command("npm run bench --")
  .argument("[data-folder]", "holds nestful/tools.json and nestful/dev.jsonl")
  .addOption(someOf("--shapes <names...>", [...namesOf(SHAPES), "nestful"]))
  .addOption(someOf("--contestants <names...>", namesOf(CONTESTANTS)))
  .addOption(someOf("--hops <ms...>", [String(TARGET_HOP_MS), "0", "200"]))
  .option("--repeats <count>", "timed runs of each cell, whose median is shown", wholeNumber(1, 100), 3)
  .option("--lanes <count>", "contestants that run at once", wholeNumber(1, 32), 6)
  .option("--graphs <count>", "size of the NESTFUL sample", wholeNumber(1, 300), 8)
  .option("--seed <number>", "seed of that sample", wholeNumber(0, 1e9), 1)
  .parse();
const options = command.opts();
const [dataFolder] = command.args;
const hops: number[] = options.hops.map(Number);

if (Number.parseInt(process.versions.node, 10) < 24)
  command.error(`The peers do not run on Node ${process.versions.node}. Put Node 24 or later first on your PATH.`);
if (dataFolder && !existsSync(`${dataFolder}/nestful`)) command.error(`${dataFolder} holds no folder named nestful.`);

const here = (path: string): URL => new URL(path, import.meta.url);
const changedAt = (path: string): number => statSync(here(path), { throwIfNoEntry: false })?.mtimeMs ?? 0;
if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  console.error("Installing the peers.");
  execSync("npm ci --no-audit --no-fund --ignore-scripts", { cwd: here("."), stdio: ["ignore", 2, 2] });
}

const shapes = SHAPES.filter(({ name }) => options.shapes.includes(name));
if (options.shapes.includes("nestful")) {
  if (dataFolder) shapes.push(nestfulShape(dataFolder, options.graphs, options.seed));
  else console.error("NESTFUL is skipped, as no data folder was given.");
}
const chosen = CONTESTANTS.filter(({ name }) => options.contestants.includes(name));
const contestants = [
  ...chosen.filter(({ driver }) => driver !== "errand"),
  ...hops.flatMap((hopMs) => chosen.filter(({ driver }) => driver === "errand").map((each) => ({ ...each, hopMs }))),
];

const loadBefore = loadavg()[0];
const rows = await race(contestants, shapes, options.repeats, options.lanes);

function printFigures(heading: string, show: (figures: Metrics) => string): void {
  printTable(heading, [
    ["Contestant", ...shapes.map(({ title }) => title)],
    ...rows.map(({ contestant, cells }) => [
      labelOf(contestant),
      ...shapes.map(({ name }) => (cells[name] ? show(cells[name]) : "–")),
    ]),
  ]);
}

const whole = (value: number): string => Math.round(value).toLocaleString("en");
const versions = ["ai", "@ai-sdk/code-mode", "@openai/agents", "@langchain/langgraph", "openai"].map(
  (name) => `${name} ${JSON.parse(readFileSync(here(`node_modules/${name}/package.json`), "utf8")).version}`,
);
const lateMs = Math.max(...rows.flatMap(({ cells }) => Object.values(cells).map((cell) => cell.lateMs)));
console.log(`The model is scripted (${FIRST_TOKEN_MS} ms to first token, ${TOKENS_PER_SECOND} tokens/s) and hops are simulated. Every answer was checked.
Medians of ${options.repeats}, up to ${options.lanes} contestants at once, ${whole(process.uptime())} s in all. The model ran at most ${whole(lateMs)} ms late in a cell.
Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0]?.model}, load average ${loadBefore.toFixed(1)} before and ${loadavg()[0].toFixed(1)} after.
${versions.join(", ")}.`);
printFigures("Seconds (model calls)", (cell) => `${cell.seconds.toFixed(2)} (${Number(cell.modelCalls.toFixed(1))})`);
printFigures("Tokens (of which output)", (cell) => `${whole(tokensOf(cell))} (${whole(cell.outputTokens)})`);
printFigures("CPU ms (Errand's includes the local DynamoDB and Step Functions)", (cell) => whole(cell.cpuMs));
printTable("Targets", targetRows(rows, hops));
