import { describe, expect, it } from "vitest";
import { toolContext } from "../support/tool-context.ts";
import { parquet, withPart, workbook } from "./samples.ts";
import { sql, tableOf } from "./tools.ts";

const SHEET = "xl/worksheets/sheet1.xml";

describe("a workbook", () => {
  it("has a table for each sheet, and the first is also the stem", async () => {
    const book = await workbook({
      "Read me": [["About"], ["Draft"]],
      明细: [
        ["a", "b"],
        [1, 2],
      ],
    });
    const context = toolContext({ files: { "book.xlsx": book } });
    expect(await sql(context, 'FROM "book_明细"')).toMatchObject({ rows: [{ a: 1, b: 2 }], notes: [] });
    expect((await sql(context, 'FROM "book_Read me"')).rows).toEqual([{ About: "Draft" }]);
    expect((await sql(context, "FROM book")).notes).toEqual([expect.stringMatching(/more data in book_明细/)]);
  });

  it("keeps dates, times, codes and numbers, below a title", async () => {
    const time = { value: 0.75, format: "hh:mm" };
    const rows = [
      ["Orders"],
      [],
      ["day", "at", "zip", "rate", "qty"],
      [{ value: new Date("2024-03-01"), format: "yyyy-mm-dd" }, time, "00123", 1.234, "12"],
    ];
    const table = await tableOf(await workbook({ Orders: rows }), "xlsx");
    expect(table.rows).toEqual([["2024-03-01", "18:00:00", "00123", 1.234, 12]]);
    expect(table.notes).toMatch(/above the table: "Orders"\.\n.*"qty" as numbers, though stored as text\.$/);
  });

  it.each<[string, number[], unknown[]]>([
    ["00000", [1234, 90210, 0, 123456], ["01234", "90210", "00000", "123456"]],
    ["00000", [12345, 90210], [12345, 90210]],
    ["00000\\-0000", [12345678], ["01234-5678"]],
    ['"R&D "000;@', [7], ["R&D 007"]],
    ["[$-409]000_ ", [7], ["007"]],
    ["0.00", [7, 1.234], [7, 1.234]],
    ["#,##0", [7000], [7000]],
  ])("gives numbers in the format %s as codes only if it pads them: %j", async (format, values, expected) => {
    const book = await workbook({ S: [["name", "code"], ...values.map((value) => ["x", { value, format }])] });
    expect(await tableOf(book, "xlsx", "SELECT code FROM t")).toMatchObject({
      rows: expected.map((value) => [value]),
      notes: "",
    });
  });

  it("names its other tables when the first is a cover sheet", async () => {
    const cover = [["Report"], ["Author", "Finance"], ["Status", "Draft"], ["Audience", "Board"]];
    const book = await workbook({ Cover: cover, Data: [["amount"], [1], [2]] });
    await expect(tableOf(book, "xlsx", "SELECT sum(amount) FROM t")).rejects.toThrow(/t_Data\(amount BIGINT\)/);
    expect((await tableOf(book, "xlsx", "SELECT count(*) FROM t")).notes).toMatch(/Cover\. .* in t_Data/);
  });

  it("repeats a label that is merged down", async () => {
    const rows = [[], [null, "region", "n"], [null, { value: "North", rowSpan: 2 }, 1], [null, null, 2]];
    expect(await tableOf(await workbook({ "P&L": rows }), "xlsx")).toMatchObject({
      rows: [
        ["North", 1],
        ["North", 2],
      ],
      notes: expect.stringMatching(/merged/),
    });
  });

  it("reports error cells and formulas with no result", async () => {
    const book = await workbook({
      S: [
        ["k", "n"],
        ["a", 1],
        ["b", 777],
        ["c", { type: "Formula", value: "B2*2" }],
      ],
    });
    const broken = withPart(book, SHEET, (xml) => xml.replace(/<c r="B3".*?<\/c>/, '<c r="B3" t="e"><v>#REF!</v></c>'));
    const { rows, notes } = await tableOf(broken, "xlsx");
    expect(rows).toEqual([
      ["a", 1],
      ["b", null],
      ["c", null],
    ]);
    expect(notes).toMatch(/No result is saved for 1 formula.*\n.*"#REF!" in "n" as missing/);
  });

  it("ignores formatting at the edge of a sheet, and refuses a value there", async () => {
    const book = await workbook({ S: [["a"], [1]] });
    const withCorner = (cell: string) =>
      withPart(book, SHEET, (xml) => xml.replace("</sheetData>", `<row r="1048576">${cell}</row></sheetData>`));
    expect((await tableOf(withCorner('<c r="XFD1048576" s="0"/>'), "xlsx")).rows).toEqual([[1]]);
    await expect(tableOf(withCorner('<c r="XFD1048576"><v>1</v></c>'), "xlsx")).rejects.toThrow(/20,000,000 cells/);
  });
});

describe("JSON", () => {
  it.each([
    ["a list", "json", '[{"a":1,"b":"x"},{"b":"y","a":2}]'],
    ["lines", "jsonl", '{"a":1,"b":"x"}\n\n{"a":2,"b":"y"}\n'],
    ["lines under the wrong extension", "json", '{"a":1,"b":"x"}\n{"a":2,"b":"y"}'],
    ["a wrapped list", "json", '{"result":{"items":[{"a":1,"b":"x"},{"a":2,"b":"y"}]}}'],
    ["columns", "json", '{"a":[1,2],"b":["x","y"]}'],
    ["lists of cells", "json", '[["a","b"],\n[1,"x"],\n[2,"y"]]'],
    ["columns and data", "json", '{"columns":["a","b"],"data":[[1,"x"],[2,"y"]]}'],
    ["a trailing comma", "json", '[{"a":1,"b":"x"},{"a":2,"b":"y"},]'],
  ])("is a table as %s", async (_, extension, text) => {
    expect(await tableOf(text, extension)).toMatchObject({
      columns: ["a", "b"],
      rows: [
        [1, "x"],
        [2, "y"],
      ],
    });
  });

  it("has a table for each list in an object, and says which the stem is", async () => {
    const text = '{"users":[{"id":1}],"orders":[{"n":1},{"n":2}]}';
    expect((await tableOf(text, "json", "FROM t_users")).rows).toEqual([[1]]);
    expect((await tableOf(text, "json")).notes).toMatch(/list under "orders", without "users"/);
  });

  it("keeps nested values, long ids and long fractions", async () => {
    const text =
      '[{"id":9007199254740993,"x":0.12345678901234566,"who":{"born":"01/02/03"},"items":[{"n":1},{"n":2}]}]';
    const { rows } = await tableOf(text, "json", "SELECT id, x, who.born, items[2].n - 5 FROM t");
    expect(rows).toEqual([["9007199254740993", 0.12345678901234566, "01/02/03", -3]]);
  });

  it("keeps a record with no values", async () => {
    expect((await tableOf('[{"a":1},{"a":null},{}]', "json")).rows).toEqual([[1], [null], [null]]);
  });

  it("is refused when cut short", async () => {
    await expect(tableOf('[{"a":1},{"a":2}', "json")).rejects.toThrow(/corrupt or cut short/);
    await expect(tableOf('{"a":1}\n{"a":', "jsonl")).rejects.toThrow(/line 2/);
  });
});

it("reads Parquet with its own types", async () => {
  const file = await parquet("SELECT '007' AS code, 1.50::DECIMAL(9, 2) AS price, DATE '2024-01-05' AS day");
  expect(await tableOf(file, "parquet")).toMatchObject({ rows: [["007", 1.5, "2024-01-05"]], notes: "" });
  await expect(tableOf(file.subarray(0, 60), "parquet")).rejects.toThrow(/corrupt/);
});
