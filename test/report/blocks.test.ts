import { describe, expect, it } from "vitest";
import type { Chart } from "../../functions/execute/tools/report/document/model.ts";
import { parseReport } from "../../functions/execute/tools/report/document/parse.ts";
import type { Json, JsonObject } from "../../shared/util/json.ts";
import { runReport } from "./samples.ts";

const sales = [
  { region: "North", net_sales: 120, cost: 80, margin: 0.33 },
  { region: "South", net_sales: 90, cost: 70, margin: 0.22 },
];

function chart(body: string, data: JsonObject = { sales }) {
  const { report, notes } = parseReport({ title: "T", markdown: `~~~chart\n${body}\n~~~`, data, sources: [] });
  return { ...(report.blocks[0] as Chart), notes };
}

async function shown(values: Json[], name = "amount") {
  const { text } = await runReport({
    title: "T",
    markdown: "",
    format: "md",
    data: { rows: values.map((value) => ({ [name]: value })) },
  });
  return text
    .split("\n")
    .filter((line) => line.startsWith("|"))
    .slice(2)
    .map((line) => line.slice(2, -2));
}

describe("a chart block", () => {
  it.each([
    '{"type":"bar","data":"sales","x":"region","y":["net_sales","cost"]}',
    "{type: 'column', dataset: 'sales', y: 'Net Sales, cost',}",
    "type: bar\ndata: sales\nx: region\ny: [net_sales, cost]",
    "data: sales\ny:\n  - net_sales\n  - cost",
    "type: bar, data: sales, series: net_sales, cost",
    "sales",
    "",
  ])("is read from %j", (body) => {
    expect(chart(body)).toMatchObject({
      kind: "bar",
      categories: ["North", "South"],
      series: [
        { name: "Net sales", values: [120, 90] },
        { name: "Cost", values: [80, 70] },
      ],
    });
  });

  it.each([
    ["data: sale", /no dataset named "sale". Use one of: sales/],
    ["y: profit", /"profit". Use one of: region, net_sales, cost, margin/],
    ["x: region\ny: region", /holds no numbers. Columns with numbers: net_sales/],
    ["type: radar", /bar, line, area, pie, scatter/],
    ["x: region\nplease draw it", /not a "key: value" line/],
  ])("refuses %j and says what would do", (body, message) => expect(() => chart(body)).toThrow(message));

  it("takes a sql result, finds its series, and leaves a gap where a row is missing", () => {
    const rows = [
      ["2026-01", "A", 1],
      ["2026-01", "B", 2],
      ["2026-02", "B", 3],
    ];
    expect(chart("", { result: { columns: ["month", "team", "n"], rows } }).series).toEqual([
      { name: "A", values: [1, null] },
      { name: "B", values: [2, 3] },
    ]);
  });

  it("puts a line's years in order and to scale", () => {
    const { categories, series } = chart("type: line", {
      d: [2020, 2000, 2005].map((year) => ({ year, n: year - 1990 })),
    });
    expect(categories).toEqual(["2000", "2005", "2010", "2015", "2020"]);
    expect(series[0]?.values).toEqual([10, 15, null, null, 30]);
  });

  it("never adds rows together", () => {
    const d = [1, 2].map((rate) => ({ day: "Mon", team: "A", rate }));
    expect(() => chart("x: day\nseries: team", { d })).toThrow(/Group the rows first/);
  });

  it("says so when a pie would mislead and is drawn as bars", () => {
    const { kind, notes } = chart("type: pie", {
      d: [
        { a: "x", n: 5 },
        { a: "y", n: -2 },
      ],
    });
    expect([kind, notes[0]]).toEqual(["bar", expect.stringContaining("negative values")]);
  });

  it("says that there are no rows, and draws nothing", () => {
    expect(chart("x: a\ny: b", { d: [] })).toMatchObject({ type: "table", remark: "No rows" });
  });
});

describe("numbers in a table", () => {
  it.each<[string, Json[], string[]]>([
    ["amount", [0.1 + 0.2, 1234.5], ["0.3", "1,234.5"]],
    ["amount", [1 / 3, 2 / 3], ["0.333", "0.667"]],
    ["amount", [1_234_567.891, -5000, null], ["1,234,567.891", "-5,000.000", ""]],
    ["amount", [10 / 3, 20 / 3, 0.0004], ["3.33", "6.67", "0.0004"]],
    ["amount", [5, -1e-17], ["5", "0"]],
    ["year", [2026], ["2026"]],
    ["founded", [1999, 2026], ["1999", "2026"]],
    ["customerId", [123_456], ["123456"]],
    ["订单编号", [123_456], ["123456"]],
    ["sales_this_year", [123_456], ["123,456"]],
    ["zip", ["00123"], ["00123"]],
  ])("shows %s %j as %j", async (name, values, expected) => expect(await shown(values, name)).toEqual(expected));
});
