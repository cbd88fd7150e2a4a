import { ChartRun } from "docx/charts";
import { formatCode } from "../document/cells.ts";
import { showsValues, valuesReplaceAxis } from "../document/charts.ts";
import type { Chart } from "../document/model.ts";
import { barsPerCategory } from "./fit.ts";
import { hasMarkers, labelSlant, valueAxisOf } from "./office-chart.ts";
import type { Style } from "./style.ts";

/** Category labels would otherwise stand at zero, on top of any negative bars. */
export function withLabelsAtEdge(xml: string): string {
  return xml.replace(/(<c:catAx>.*?<c:tickLblPos val=")\w+/s, "$1low");
}

/** A native chart, whose data can be edited in Word. `width` is in pixels. */
export function chartRun(chart: Chart, { palette, font }: Style, width: number): ChartRun {
  const { kind, categories, horizontal, stacked } = chart;
  const series = chart.series.map((each, at) => ({ ...each, color: palette[at] }));
  const bars = categories.length * barsPerCategory(chart);
  const base = {
    transformation: { width, height: horizontal ? Math.max(180, bars * 26 + 80) : 290 },
    font: { name: font },
    chartArea: { border: "none" },
    legend: series.length > 1 ? {} : false,
  } as const;
  const { min, max, format } = valueAxisOf(chart);
  const valueAxis = { title: chart.yTitle || undefined, minimum: min, maximum: max, numberFormat: format };

  if (kind === "pie") {
    return new ChartRun({
      ...base,
      type: "pie",
      categories,
      legend: { position: "right" },
      series: chart.series.map((each) => ({ ...each, colors: palette.slice(0, categories.length) })),
      dataLabels: { percentage: true, position: "outsideEnd", numberFormat: "0.0%" },
    });
  }
  if (kind === "scatter") {
    const points = (values: (number | null)[]) =>
      values.flatMap((y, at) => (y === null ? [] : { x: chart.xValues[at] ?? 0, y }));
    return new ChartRun({
      ...base,
      type: "scatter",
      series: series
        .map(({ name, color, values }) => ({ name, color, points: points(values) }))
        .filter((each) => each.points.length),
      xAxis: { title: chart.xTitle || undefined },
      yAxis: valueAxis,
    });
  }
  const axes = {
    ...base,
    categories,
    series,
    stacking: stacked ? "stacked" : "none",
    categoryAxis: { title: chart.xTitle || undefined, reverseOrder: horizontal, labelRotation: labelSlant(chart, 44) },
    valueAxis: {
      ...valueAxis,
      crossesAt: horizontal ? "maximum" : "auto",
      gridlines: !valuesReplaceAxis(chart),
      ...(valuesReplaceAxis(chart) && { numberFormat: ";;;" }),
    },
  } as const;
  if (kind === "line")
    return new ChartRun({ ...axes, type: "line", markers: hasMarkers(chart), emptyValues: "connect" });
  if (kind === "area") return new ChartRun({ ...axes, type: "area" });
  const dataLabels = showsValues(chart) ? { value: true, numberFormat: formatCode(chart.format) } : undefined;
  return new ChartRun({
    ...axes,
    type: horizontal ? "bar" : "column",
    gapWidth: 50,
    overlap: stacked ? undefined : 0,
    dataLabels,
  });
}
