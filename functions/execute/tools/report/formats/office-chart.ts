import { formatCode } from "../document/cells.ts";
import { valuesOf } from "../document/charts.ts";
import { textWidth } from "../document/measure.ts";
import type { Chart } from "../document/model.ts";

/** Office would start bars above zero when their values are close, which exaggerates the differences. */
export function valueAxisOf(chart: Chart): { min?: number; max?: number; format: string } {
  const { kind, format, range } = chart;
  const values = valuesOf(chart);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const fromZero = (kind === "bar" || kind === "area") && low >= 0;
  const spread = (fromZero ? high : high - low) * (format.percent ? 100 : 1);
  const decimals = spread > 0 ? Math.min(10, Math.max(0, Math.ceil(-Math.log10(spread / 10)))) : format.decimals;
  return {
    min: range?.min ?? (fromZero ? 0 : undefined),
    max: range?.max,
    format: formatCode({ ...format, decimals }),
  };
}

export function hasMarkers({ series }: Chart): boolean {
  return series.every(({ values }) => values.filter((value) => value !== null).length <= 40);
}

/** The angle for category labels that do not fit side by side in a width, in ems. */
export function labelSlant({ categories, horizontal, kind }: Chart, width: number): number | undefined {
  const crowded = categories.some((label) => (textWidth(label) + 0.5) * categories.length > width);
  return crowded && !horizontal && kind !== "scatter" ? -45 : undefined;
}
