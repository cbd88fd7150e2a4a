import { type BlockOptions, placesOf } from "./block-options.ts";
import { formatFor, numbersIn, spansOf, withoutNoise } from "./cells.ts";
import { badReport, columnIndex, type Dataset } from "./datasets.ts";
import { textWidth } from "./measure.ts";
import { type Cell, type Chart, type Note, type NumberFormat, plainText, type Table } from "./model.ts";
import { evenSteps, looksLikePeriod } from "./periods.ts";

export const KINDS = ["scatter", "pie", "area", "line", "bar"] as const;
const MOST = { points: 20_000, series: 24, slices: 8, rankedBars: 200, decimals: 4 };

type Roles = { x: number; ys: number[]; series?: number };

function badChart({ name }: Dataset | Table, problem: string): Error {
  return badReport(`The chart of "${name}" ${problem}`);
}

function labelIn(cell: Cell | undefined): string {
  return (cell && plainText(spansOf(cell)).replace(/\s+/g, " ")) || "—";
}

function kindOf(type: string | undefined): Chart["kind"] | undefined {
  const name = type
    ?.toLowerCase()
    .replace("column", "bar")
    .replace(/do(?:ugh)?nut/, "pie");
  const kind = KINDS.find((each) => name?.includes(each));
  if (name && !kind) throw badReport(`There is no chart type "${type}". Use one of: bar, line, area, pie, scatter.`);
  return kind;
}

/** Fills in the columns that the block left out. */
function rolesOf(options: BlockOptions, dataset: Dataset, { columns, rows }: Table, kind?: Chart["kind"]): Roles {
  const listed = placesOf(options.columns, dataset);
  let [ys, splitBy] = [placesOf(options.y, dataset), placesOf(options.series, dataset)];
  let x = options.x === undefined ? undefined : columnIndex(options.x, dataset);
  const isMeasure = (index: number): boolean => columns[index]?.measure ?? false;
  const numbersAt = (index: number): number[] => numbersIn(rows.map((row) => row[index]));
  // `series` often lists the columns to draw, and a horizontal bar chart often has its numbers as `x`.
  if (!ys.length && splitBy.every(isMeasure)) [ys, splitBy] = [splitBy, []];
  const [onlyY] = ys.length === 1 ? ys : [];
  if (x !== undefined && onlyY !== undefined && isMeasure(x) && !numbersAt(onlyY).length) [x, ys] = [onlyY, [x]];

  const free = (listed.length ? listed : [...columns.keys()]).filter(
    (index) => ![x, ...ys, ...splitBy].includes(index),
  );
  const labels = free.filter((index) => !isMeasure(index));
  const isPeriod = (index: number): boolean => rows.every((row) => looksLikePeriod(labelIn(row[index])));
  x ??=
    kind === "scatter"
      ? free.find(isMeasure)
      : (labels.find((index) => isPeriod(index) && new Set(rows.map((row) => row[index]?.value)).size > 1) ??
        labels.find((index) => !numbersAt(index).length) ??
        labels[0] ??
        free[0]);
  const xAt = x ?? 0;
  const repeats = new Set(rows.map((row) => row[xAt]?.value)).size < rows.length;
  const series =
    splitBy.find((index) => index !== xAt && !ys.includes(index)) ??
    (repeats && kind !== "scatter" && kind !== "pie" && ys.length < 2
      ? labels.find((index) => index !== xAt && tellsApart(rows, xAt, index))
      : undefined);

  if (!ys.length) {
    const numeric = free.filter((index) => index !== xAt && numbersAt(index).length);
    const measures = numeric.some(isMeasure) ? numeric.filter(isMeasure) : numeric.slice(-1);
    const size = (index = 0): number => numbersAt(index).reduce((most, value) => Math.max(most, Math.abs(value)), 0);
    const firstSize = size(measures[0]);
    const single = series !== undefined || kind === "pie" || kind === "scatter";
    // A margin drawn beside a revenue would lie flat on the axis.
    ys = single
      ? measures.slice(0, 1)
      : measures.filter((index) => listed.length || (size(index) <= firstSize * 10 && size(index) >= firstSize / 10));
  }
  const needNumbers = kind === "scatter" ? [xAt, ...ys] : ys;
  const bad = needNumbers.find((index) => !numbersAt(index).length);
  if (!ys.length || bad !== undefined) {
    const numeric = dataset.columns.filter((_, index) => numbersAt(index).length);
    const cause =
      bad === undefined ? "has no column to draw" : `cannot draw "${dataset.columns[bad]}", which holds no numbers`;
    throw badChart(dataset, `${cause}. Columns with numbers: ${numeric.join(", ") || "none"}.`);
  }
  return { x: xAt, ys, series };
}

/** Says which columns are drawn, unless the block named them or the data left no choice. */
function noteRoles({ x, ys, series }: Roles, options: BlockOptions, dataset: Dataset, note: Note): void {
  const roles = [[x], ys, series === undefined ? [] : [series]];
  const namedX = options.x === undefined ? [] : [options.x];
  const given = [namedX, options.y, options.series].map((names) => placesOf(names, dataset));
  const hadNoChoice = (at: number): boolean => dataset.columns.length === 2 && !given[at]?.length;
  if (roles.every((role, at) => String(role) === String(given[at]) || hadNoChoice(at))) return;
  const [across, drawn, split] = roles.map((role) => role.map((index) => `"${dataset.columns[index]}"`).join(" and "));
  note(
    `The chart of "${dataset.name}" was assumed to be of ${drawn} by ${across}${split && `, for each ${split}`}. Its block can name x, y and series.`,
  );
}

function tellsApart(rows: Cell[][], x: number, series: number): boolean {
  const pairs = new Set(rows.map((row) => `${row[x]?.value}\n${row[series]?.value}`));
  return (
    pairs.size === rows.length &&
    new Set(rows.map((row) => row[series]?.value)).size <= Math.min(MOST.series, rows.length - 1)
  );
}

/** Rows are never added together, since a sum of rates or averages would be a made-up number. */
function pivot(
  table: Table,
  { x, ys, series: splitBy }: Roles,
  scatter: boolean,
): Pick<Chart, "categories" | "xValues" | "series"> {
  const rows = scatter ? table.rows.filter((row) => typeof row[x]?.value === "number") : table.rows;
  const placeOf = new Map<string | number, number>();
  const categories: string[] = [];
  const byName = new Map<string, Map<number, number | null>>();
  for (const [index, row] of rows.entries()) {
    const label =
      typeof row[x]?.value === "number" && !row[x].spans ? String(withoutNoise(row[x].value)) : labelIn(row[x]);
    const key = splitBy === undefined || scatter ? index : label;
    if (!placeOf.has(key)) placeOf.set(key, categories.push(label) - 1);
    const place = placeOf.get(key) ?? 0;
    for (const y of ys) {
      const yName = plainText(table.columns[y]?.label ?? []) || "—";
      const name = splitBy === undefined ? yName : labelIn(row[splitBy]) + (ys.length > 1 ? `: ${yName}` : "");
      const values = byName.get(name) ?? new Map();
      if (values.has(place)) throw badChart(table, `has several rows for ${label} and ${name}. Group the rows first.`);
      const value = row[y]?.value;
      byName.set(name, values.set(place, typeof value === "number" ? withoutNoise(value) : null));
    }
  }
  if (byName.size > MOST.series) throw badChart(table, `has ${byName.size} series. Draw at most ${MOST.series}.`);
  const series = [...byName].map(([name, row]) => ({ name, values: categories.map((_, at) => row.get(at) ?? null) }));
  return { categories, xValues: scatter ? numbersIn(rows.map((row) => row[x])) : [], series };
}

function chartFormat({ rows }: Table, ys: number[], values: number[]): NumberFormat {
  const formats = ys.map((y) => rows.find((row) => row[y]?.format)?.[y]?.format);
  const arePercent = formats.every((each) => each?.percent);
  const format = formatFor(values, arePercent, MOST.decimals);
  const currency = formats.every((each) => each?.currency === formats[0]?.currency) ? formats[0]?.currency : undefined;
  // Cents are clutter on a bar worth thousands.
  return {
    ...format,
    currency,
    decimals: !format.percent && values.every((value) => !value || Math.abs(value) >= 1000) ? 0 : format.decimals,
  };
}

export function valuesOf({ series }: Pick<Chart, "series">): number[] {
  return series.flatMap(({ values }) => values.filter((value) => value !== null));
}

export function chartOf(options: BlockOptions, dataset: Dataset, table: Table, note: Note): Chart {
  const asked = kindOf(options.type);
  const roles = rolesOf(options, dataset, table, asked);
  if (table.rows.length * roles.ys.length > MOST.points) {
    throw badChart(dataset, `has more than 20,000 points. Aggregate or sample the rows first.`);
  }
  noteRoles(roles, options, dataset, note);
  if (asked && asked !== options.type?.toLowerCase()) note(`The chart type "${options.type}" was read as ${asked}.`);
  let { categories, xValues, series } = pivot(table, roles, asked === "scatter");
  const values = valuesOf({ series });
  const overTime = categories.every(looksLikePeriod);
  let kind = asked ?? (overTime && categories.length > 5 ? "line" : "bar");
  const redraw = (as: Chart["kind"], why: string): void => {
    note(`The ${kind} chart of "${dataset.name}" is drawn as a ${as} chart, because ${why}.`);
    kind = as;
  };

  const unread = table.rows.filter(
    (row) =>
      roles.ys.some((y) => typeof row[y]?.value === "string" && /\d/.test(row[y].value)) ||
      (kind === "scatter" && typeof row[roles.x]?.value !== "number"),
  );
  if (unread.length)
    note(
      `The chart of "${dataset.name}" leaves out values that are not plain numbers, in ${unread.length} of its rows.`,
    );
  if (kind === "pie" && values.some((value) => value < 0)) redraw("bar", "it has negative values");
  if (kind === "pie" && (series.length > 1 || categories.length > MOST.slices)) redraw("bar", "it has too many parts");
  if (kind === "line" || kind === "area") {
    const steps = evenSteps(categories);
    categories = steps.map(({ label }) => label);
    series = series.map(({ name, values }) => ({ name, values: steps.map(({ from }) => values[from ?? -1] ?? null) }));
  }
  if (kind === "area" && series.length > 1 && options.stacked === false) redraw("line", "areas are always stacked");
  if (kind === "area" && series.some((each) => each.values.includes(null))) redraw("line", "some values are missing");

  const inOrder = overTime || categories.every((label) => Number.isFinite(Number(label)));
  if (kind === "bar" && !inOrder && categories.length > MOST.rankedBars) {
    throw badChart(dataset, `has ${categories.length} bars. Draw at most ${MOST.rankedBars}, or use a table.`);
  }
  const crowded = !inOrder && categories.some((label) => (textWidth(label) + 1) * categories.length > 44);
  const labelAt = (index = 0): string => plainText(table.columns[index]?.label ?? []);
  return {
    type: "chart",
    kind,
    title: table.title,
    categories,
    xValues,
    series,
    xTitle: kind === "scatter" || (inOrder && !overTime) ? labelAt(roles.x) : "",
    yTitle: roles.ys.length === 1 ? labelAt(roles.ys[0]) : "",
    format: chartFormat(table, roles.ys, values),
    horizontal:
      kind === "bar" &&
      categories.length <= MOST.rankedBars &&
      (crowded || (options.horizontal ?? /horizontal|barh|hbar/i.test(options.type ?? ""))),
    stacked:
      series.length > 1 &&
      (kind === "area" || (kind === "bar" && (options.stacked ?? /stack/i.test(options.type ?? "")))),
    table,
    drawn: [...new Set([roles.x, roles.series ?? roles.x, ...roles.ys])],
  };
}

/** Whether each bar has room for its value. */
export function showsValues({ kind, categories, series, stacked, horizontal }: Chart): boolean {
  return kind === "bar" && !stacked && (horizontal ? series.length <= 2 : categories.length * series.length <= 12);
}

export function valuesReplaceAxis(chart: Chart): boolean {
  return chart.horizontal && showsValues(chart);
}
