import type pptxgen from "pptxgenjs";
import { formatCode } from "../document/cells.ts";
import { showsValues, valuesReplaceAxis } from "../document/charts.ts";
import type { Chart } from "../document/model.ts";
import { hasMarkers, labelSlant, valueAxisOf } from "./office-chart.ts";
import { GRID, INK, MUTED, RULE, type Style } from "./style.ts";

export function addChart(
  slide: pptxgen.default.Slide,
  chart: Chart,
  box: pptxgen.default.PositionProps,
  { palette, font }: Style,
): void {
  const { kind, categories, series, horizontal, stacked } = chart;
  const { min, max, format } = valueAxisOf(chart);
  const isPie = kind === "pie";
  const columns = kind === "scatter" ? [{ name: chart.xTitle, values: chart.xValues }, ...series] : series;
  // As text, since the library leaves the number 0 out of the chart's workbook.
  const data = columns.map(({ name, values }) => ({
    name,
    labels: [...categories],
    values: values.map((value) => String(value ?? "")),
  }));
  slide.addChart(kind, data, {
    ...box,
    altText: chart.table.name,
    chartColors: palette.slice(0, isPie ? categories.length : series.length),
    barDir: horizontal ? "bar" : "col",
    barGrouping: stacked ? "stacked" : kind === "bar" ? "clustered" : "standard",
    barGapWidthPct: 50,
    displayBlanksAs: kind === "line" ? "span" : "gap",
    lineSize: kind === "scatter" ? 0 : 2.5,
    lineDataSymbol: kind === "scatter" || hasMarkers(chart) ? "circle" : "none",
    lineDataSymbolSize: kind === "scatter" && categories.length <= 200 ? 9 : 5,

    showLegend: isPie || series.length > 1,
    legendPos: isPie ? "r" : "b",
    legendFontSize: isPie ? 14 : 12,
    legendFontFace: font,
    legendColor: INK,

    showValue: showsValues(chart),
    showPercent: isPie,
    dataLabelPosition: isPie ? "outEnd" : undefined,
    dataLabelFormatCode: isPie ? "0.0%" : formatCode(chart.format),
    dataLabelFontSize: isPie ? 14 : 12,
    dataLabelFontFace: font,
    dataLabelColor: INK,

    catAxisOrientation: (horizontal ? "maxMin" : "minMax") as "minMax",
    catAxisLabelPos: "low",
    catAxisLabelRotate: labelSlant(chart, 62),
    catAxisLabelFontSize: 12,
    catAxisLabelFontFace: font,
    catAxisLabelColor: MUTED,
    catAxisLineColor: RULE,
    showCatAxisTitle: !!chart.xTitle,
    catAxisTitle: chart.xTitle,
    catAxisTitleFontSize: 12,
    catAxisTitleFontFace: font,
    catAxisTitleColor: MUTED,

    valAxisMinVal: min,
    valAxisMaxVal: max,
    valAxisLabelFormatCode: format,
    valAxisLabelFontSize: 12,
    valAxisLabelFontFace: font,
    valAxisLabelColor: MUTED,
    valAxisLineShow: false,
    valAxisLabelPos: valuesReplaceAxis(chart) ? "none" : horizontal ? "high" : "low",
    valGridLine: valuesReplaceAxis(chart) ? { style: "none" } : { color: GRID, size: 1 },
    catGridLine: { style: "none" },
    showValAxisTitle: !!chart.yTitle,
    valAxisTitle: chart.yTitle,
    valAxisTitleRotate: horizontal ? undefined : -90,
    valAxisTitleFontSize: 12,
    valAxisTitleFontFace: font,
    valAxisTitleColor: MUTED,
  });
}
