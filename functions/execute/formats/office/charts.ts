import { markdownTable } from "../text/markdown-table.ts";
import { numberCell, parseFormat } from "../text/number-formats.ts";
import type { Part } from "./package.ts";
import { child, children, descendants, indexBy, isOn, property, textOf, type XmlNode } from "./xml.ts";
import { isTrue } from "./xml-walk.ts";

/** Texts by their place in a series, which may have gaps. */
type Points = Map<number, string>;
type Series = { name: string; levels: Points[]; values: Points; sizes?: Points };

/** In one of Office's charts. */
const MOST_SERIES = 255;

function numberText(stored: string, code: string, is1904: boolean): string {
  const value = Number(stored);
  if (!stored || !Number.isFinite(value)) return stored;
  return String(numberCell(value, parseFormat(code), is1904));
}

function points(list: XmlNode | undefined, is1904: boolean, code?: string): Points {
  return new Map(
    descendants(list, "pt").map((point) => {
      const stored = (child(point, "v") ?? point).text.trim();
      const text = code === undefined ? stored : numberText(stored, point.attributes.formatCode ?? code, is1904);
      return [Number(point.attributes.idx), text];
    }),
  );
}

function label(node: XmlNode | undefined): string {
  const lines = descendants(node, "p").map((line) => textOf(line, "t"));
  return lines.join(" ").trim() || textOf(node, "v", " ");
}

function classicSeries(root: XmlNode): Series[] {
  const is1904 = isOn(child(root, "date1904"));
  const area = child(root, "chart", "plotArea");
  const read = (source: XmlNode | undefined, axisCode?: string): Points => {
    const numbers = child(source, "numRef", "numCache") ?? child(source, "numLit");
    return points(source, is1904, numbers && (axisCode ?? child(numbers, "formatCode")?.text ?? "General"));
  };
  return (area?.children ?? []).flatMap((plot) => {
    const all = descendants(plot, "ser");
    if (!all.length) return [];
    const axis = area?.children.find(
      (each) => each.name.endsWith("Ax") && property(each, "axId") === property(plot, "axId"),
    );
    const { formatCode = "General", sourceLinked } = child(axis, "numFmt")?.attributes ?? {};
    const axisCode = !isTrue(sourceLinked) && parseFormat(formatCode).sections[0]?.date ? formatCode : undefined;
    const shared = all.length <= MOST_SERIES ? child(all[0], "cat") : undefined;
    const shown = new Set(children(plot, "ser"));
    return all.map((series) => {
      const labels = child(series, "cat") ?? child(series, "xVal") ?? shared;
      const levels = descendants(labels, "lvl").map((level) => read(level));
      return {
        name: label(child(series, "tx")) + (shown.has(series) ? "" : " (hidden)"),
        levels: levels.length ? levels : [read(labels, axisCode)],
        values: read(child(series, "val") ?? child(series, "yVal")),
        sizes: child(series, "bubbleSize") && read(child(series, "bubbleSize")),
      };
    });
  });
}

/** Waterfalls, treemaps and the other kinds from Office 2016 keep their data apart from their series. */
function extendedSeries(root: XmlNode): Series[] {
  const sets = indexBy(children(child(root, "chartData"), "data"), "id");
  return descendants(root, "series").map((series) => {
    const data = sets.get(property(series, "dataId"));
    const levels = (name: string): Points[] =>
      children(child(data, name), "lvl").map((level) => points(level, false, level.attributes.formatCode));
    return { name: label(child(series, "tx")), levels: levels("strDim"), values: levels("numDim")[0] ?? new Map() };
  });
}

function rowsOf({ name, levels: [leaves, ...groups], values, sizes }: Series): string[][] {
  const places = new Set([values, leaves, ...groups].flatMap((list) => [...(list?.keys() ?? [])]));
  // A group is named only at its first point.
  let current: (string | undefined)[] = [];
  return [...places]
    .sort((a, b) => a - b)
    .map((at) => {
      current = groups.map((group, level) => group.get(at) ?? current[level]);
      const path = [leaves?.size ? leaves.get(at) : String(at + 1), ...current].filter(Boolean).reverse();
      return [name, path.join(" / "), values.get(at) ?? "", ...(sizes ? [sizes.get(at) ?? ""] : [])];
    });
}

/** A chart's titles, and a row for each point. */
export function chartText({ root, omissions, byType }: Part): string {
  const series = [...classicSeries(root), ...extendedSeries(root)];
  if (!series.some(({ values }) => values.size)) omissions.add("chart");
  const titles = [...descendants(root, "title"), ...descendants(root, "dispUnitsLbl"), byType("chartUserShapes")?.root];
  const header = [
    "Series",
    ...(descendants(root, "cat").length || !descendants(root, "yVal").length ? ["Category", "Value"] : ["X", "Y"]),
    ...(series.some(({ sizes }) => sizes) ? ["Size"] : []),
  ];
  return `Chart: ${titles.map(label).filter(Boolean).join(", ")}\n${markdownTable([header, ...series.flatMap(rowsOf)])}`;
}
