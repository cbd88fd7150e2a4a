// Run with: npx tsx test/bench/reports.ts [NAME], where NAME, such as pptx, picks the cases that begin with it.
import { checkCitations } from "../../shared/answer/citations.ts";
import { reportFormatSchema } from "../../shared/config/task-settings.ts";
import { contextWithSources, runReport } from "../report/samples.ts";
import { type Timing, timedWhole } from "./figures.ts";

async function median(job: () => unknown): Promise<Timing> {
  const runs = [await timedWhole(job), await timedWhole(job), await timedWhole(job)];
  return runs.sort((a, b) => a.cpu - b.cpu)[1] as Timing;
}

/** One slide to a section, taking turns between a list, a table and a chart. With the cover and sources, two more. */
function documentOf(sections: number): object {
  const bodies = [
    "Sessions rose **23%** to 1.2 million[^s1].\n\n- Demand grew in every region\n- 快充桩占比已达41%[^s2]\n- Uptime held",
    "~~~table\ndata: DATA\n~~~",
    "~~~chart\ndata: DATA\ntitle: Revenue and cost\n~~~",
  ];
  const places = Array.from({ length: sections }, (_, at) => at);
  const rowsOf = (seed: number): object[] =>
    Array.from({ length: 8 }, (_, at) => ({ site: `Site ${at}`, revenue: 1000.5 * at + seed, cost: 700 * at + seed }));
  return {
    title: "Benchmark",
    markdown: places.map((at) => `## Section ${at}\n\n${bodies[at % 3]?.replace("DATA", `d${at}`)}`).join("\n\n"),
    data: Object.fromEntries(places.filter((at) => at % 3).map((at) => [`d${at}`, rowsOf(at)])),
  };
}

function tableOf(length: number): object {
  const rows = Array.from({ length }, (_, id) => ({ id, name: `Customer ${id}`, day: "2026-03-01", amount: id / 7 }));
  return { title: "Benchmark", markdown: "", data: { rows } };
}

function wideTableOf(width: number): object {
  const rowOf = (id: number): object =>
    Object.fromEntries(Array.from({ length: width }, (_, at) => [`q${at}`, at % 2 ? id * at : `$${id}.50`]));
  return { title: "Benchmark", markdown: "", data: { rows: Array.from({ length: 50 }, (_, id) => rowOf(id)) } };
}

function longCellsOf(sentences: number): object {
  const text = "快充桩占比已达41%，and demand grew in every region. ".repeat(sentences);
  return { title: "Benchmark", markdown: "", data: { rows: Array.from({ length: 20 }, (_, id) => ({ id, text })) } };
}

function lineChartOf(days: number): object {
  const dayOf = (at: number): string => new Date(at * 86_400_000).toISOString().slice(0, 10);
  const rows = Array.from({ length: days }, (_, at) => ({ day: dayOf(at), revenue: at % 97, cost: at % 89 }));
  return { title: "Benchmark", markdown: "~~~chart\ndata: rows\n~~~", data: { rows } };
}

function claimsOf(sentences: number): () => unknown {
  const figures = Array.from({ length: sentences }, (_, at) => (at * 37.3).toFixed(1));
  const text = figures
    .map((figure) => `The survey put it at ${figure} units, and more was said.`)
    .join(" ")
    .repeat(10);
  const answer = figures
    .map((figure) => `It was ${figure} units[^s3fa9c1], by https://example.org/${figure}.`)
    .join(" ");
  return () =>
    checkCitations(answer, {
      sources: [{ id: "s3fa9c1", title: "Survey", text }],
      results: [],
      byModel: true,
    });
}

const results: Record<string, object> = {};

async function compare(name: string, usual: () => unknown, tenTimes: () => unknown): Promise<void> {
  if (!name.startsWith(process.argv[2] ?? "")) return;
  const first = await timedWhole(usual);
  const [small, large] = [await median(usual), await median(tenTimes)];
  results[name] = {
    "first call, wall ms": first.wall,
    "first call, CPU ms": first.cpu,
    "wall ms": small.wall,
    "CPU ms": small.cpu,
    "10x, CPU ms": large.cpu,
    ratio: Number((large.cpu / small.cpu).toFixed(1)),
  };
}

function report(args: object, format: string): () => unknown {
  return () => runReport({ ...args, format }, contextWithSources());
}

for (const format of reportFormatSchema.options) {
  const name = format === "pptx" ? "pptx, 30 slides" : `${format}, 28 sections`;
  await compare(name, report(documentOf(28), format), report(documentOf(280), format));
}
for (const format of ["xlsx", "csv"]) {
  await compare(`${format}, 10,000 rows`, report(tableOf(10_000), format), report(tableOf(100_000), format));
}
for (const [name, make, size] of [
  ["wide, 10 columns", wideTableOf, 10],
  ["long cells, 5 sentences", longCellsOf, 5],
  ["line chart, 500 days", lineChartOf, 500],
] as const) {
  for (const format of ["html", "docx", "pptx", "xlsx"]) {
    await compare(`${name}, ${format}`, report(make(size), format), report(make(size * 10), format));
  }
}
await compare("claims, 400 sentences", claimsOf(200), claimsOf(2000));
console.table(results);
