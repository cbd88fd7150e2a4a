import { spansOf } from "../document/cells.ts";
import { valuesOf } from "../document/charts.ts";
import { chunksOf, sum } from "../document/lists.ts";
import { lineWidth, longestWord } from "../document/measure.ts";
import { type Chart, inBold, type Span, type Table } from "../document/model.ts";

/** Some of a table's columns, with their widths in ems. */
export type Panel = { columns: Table["columns"]; rows: Span[][][]; widths: number[] };

type Need = { least: number; most: number };

function needsOf({ columns, rows }: Table, padding: number): Need[] {
  return columns.map(({ label, align }, at) => {
    const heading = inBold(label);
    let least = Math.min(12, longestWord(heading));
    let most = lineWidth(heading);
    for (const row of rows) {
      const spans = spansOf(row[at] ?? { value: null });
      const width = lineWidth(spans);
      most = Math.max(most, width);
      // Numbers and short labels stay on one line.
      least = Math.max(least, Math.min(14, width <= 6 || align === "right" ? width : Math.max(7, longestWord(spans))));
    }
    return { least: least + padding, most: Math.max(least, Math.min(most, 60)) + padding };
  });
}

export function leastWidth(table: Table, padding: number): number {
  return sum(needsOf(table, padding).map(({ least }) => least));
}

/** Shares a width among the columns. A table too wide for it is split, and each panel repeats the first column. */
export function panelsOf(table: Table, width: number, padding: number): Panel[] {
  const needs = needsOf(table, padding);
  const total = (group: number[], side: keyof Need): number => sum(group.map((at) => needs[at]?.[side] ?? 0));
  const groups: number[][] = [];
  for (const at of needs.keys()) {
    const group = groups.at(-1);
    if (group && total([...group, at], "least") <= width) group.push(at);
    else groups.push(at ? [0, at] : [0]);
  }
  return groups.map((group) => {
    const [least, most] = [total(group, "least"), total(group, "most")];
    const widths = group.map((at) => {
      const need = needs[at] as Need;
      return most <= width
        ? need.most + (width - most) / group.length
        : need.least + ((need.most - need.least) * (width - least)) / (most - least);
    });
    return {
      columns: group.flatMap((at) => table.columns[at] ?? []),
      rows: table.rows.map((row) => group.map((at) => spansOf(row[at] ?? { value: null }))),
      widths,
    };
  });
}

/** The room that a category takes, in single bars. */
export function barsPerCategory({ stacked, series }: Chart): number {
  return stacked ? 1 : Math.max(1, series.length * 0.7);
}

/** A long ranking as several charts on one scale, so that every bar keeps its label. */
export function chartParts(chart: Chart, mostBars: number): Chart[] {
  const { categories, series, stacked, horizontal } = chart;
  const most = Math.max(2, Math.floor(mostBars / barsPerCategory(chart)));
  if (!horizontal || categories.length <= most) return [chart];

  const stack = (sign: number): number[] =>
    categories.map((_, at) => sum(series.map(({ values }) => sign * Math.max(0, sign * (values[at] ?? 0)))));
  const ends = [0, ...(stacked ? [...stack(1), ...stack(-1)] : valuesOf(chart))];
  const step = 10 ** Math.floor(Math.log10(Math.max(...ends.map(Math.abs)) || 1)) / 2;
  const range = {
    min: Math.floor((Math.min(...ends) * 1.1) / step) * step,
    max: Math.ceil((Math.max(...ends) * 1.1) / step) * step || step,
  };
  const size = Math.ceil(categories.length / Math.ceil(categories.length / most));
  return chunksOf(categories, size).map((part, at) => ({
    ...chart,
    range,
    categories: part,
    series: series.map(({ name, values }) => ({ name, values: values.slice(at * size, (at + 1) * size) })),
  }));
}
