import type { JsonObject } from "../../../../../shared/util/json.ts";
import { type BlockOptions, namesOf, placesOf, readOptions } from "./block-options.ts";
import { chartOf } from "./charts.ts";
import { badReport, type CitedText, type Dataset, indexOfName, MOST_CELLS, readDataset, tableOf } from "./datasets.ts";
import { type Chart, type Note, plainText, type Table } from "./model.ts";

type DataBlocks = { read(kind: string, argument: string, body: string): Table | Chart; unused(): Table[] };

/** Ids of sources become citations. Any other credit is shown as written. */
function creditOf(source = ""): string {
  const ids = source.split(/[\s,;[\]^]+/).filter(Boolean);
  return ids.every((id) => /^s[0-9a-f]{1,6}$/.test(id)) ? ids.map((id) => `[^${id}]`).join("") : ` (${source})`;
}

/** Turns `chart` and `table` blocks into their content, and keeps track of the datasets that they use. */
export function createDataBlocks(data: JsonObject, citedText: CitedText, note: Note): DataBlocks {
  const datasets = Object.entries(data).map(([name, rows]) => readDataset(name, rows, note));
  const names = Object.keys(data);
  const used = new Set<Dataset>();
  let cells = 0;

  function datasetFor({ data: given, x, y, columns }: BlockOptions): Dataset {
    if (typeof given === "object") return readDataset("data", given, note);
    if (given !== undefined) return datasets[indexOfName(String(given), names, "dataset")] as Dataset;
    const fitting = datasets.filter((dataset) =>
      [x, y, columns].flatMap((each) => namesOf(each, dataset.columns)).every((name) => dataset.columns.includes(name)),
    );
    const [only, another] = datasets.length === 1 ? datasets : fitting;
    if (only && !another) return only;
    throw badReport(
      names.length
        ? `A block must name its data. Use one of: ${names.join(", ")}.`
        : "A block needs rows: pass data: { name: rows }.",
    );
  }

  function read(kind: string, argument: string, body: string): Table | Chart {
    const options = readOptions(kind, body, note);
    if (names.includes(argument)) options.data ??= argument;
    else if (argument && kind === "chart") options.type ??= argument;
    const dataset = datasetFor(options);
    used.add(dataset);
    cells += dataset.rows.length * dataset.columns.length;
    if (cells > MOST_CELLS)
      throw badReport("The report's blocks show over 3 million cells. Aggregate or filter the rows first.");
    // An empty list of rows has no columns to check a name against.
    const find = (given?: string | string[]): number[] => (dataset.columns.length ? placesOf(given, dataset) : []);
    const picked = kind === "table" ? find(options.columns) : [];
    const table = tableOf(dataset, citedText, picked, find(options.percent));
    table.title = citedText((options.title ?? "") + creditOf(options.source));
    table.name = plainText(table.title) || table.name;
    if (kind === "table" || !table.rows.length) return table;
    table.chartOnly = true;
    return chartOf(options, dataset, table, note);
  }

  const unused = (): Table[] => datasets.filter((each) => !used.has(each)).map((each) => tableOf(each, citedText));

  return { read, unused };
}
