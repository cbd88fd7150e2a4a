import { describe, expect, it } from "vitest";
import { toolContext } from "../support/tool-context.ts";
import { parquet, workbook } from "./samples.ts";
import { sql, tableOf } from "./tools.ts";

/** " / " stands for a line end. */
const csv = (text: string, query?: string) => tableOf(`${text.replaceAll(" / ", "\n")}\n`, "csv", query);
const repeated = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join(" / ");

describe("decimals", () => {
  it.each<[string, () => Promise<Uint8Array> | string]>([
    ["csv", () => "net,tax,paid\n1.10,2.20,3.30\n"],
    ["csv", () => "net;tax;paid\n1,10 €;2,20 €;3,30 €\n"],
    ["json", () => '[{"net":1.1,"tax":2.2,"paid":3.3}]'],
    [
      "xlsx",
      () =>
        workbook({
          S: [
            ["net", "tax", "paid"],
            [1.1, 2.2, 1.1 + 2.2],
          ],
        }),
    ],
  ])("compare exactly in %s", async (extension, make) => {
    const query = "SELECT net + tax = paid, typeof(paid) LIKE 'DECIMAL%' FROM t";
    expect((await tableOf(await make(), extension, query)).rows).toEqual([[true, true]]);
  });

  it.each<[string, string, unknown[][]]>([
    ["c,a / A,100.10 / A,200.20 / A,-300.30", "SELECT c FROM t GROUP BY c HAVING sum(a) <> 0", []],
    ["a,r / 123456789.12,1.2345671", "SELECT a * r FROM t", [[Number("152415690.119189952")]]],
    ["debit / 10.5 / 10.50 / 2.25", "SELECT sum(debit) FROM t", [[23.25]]],
    [
      "a / 19.99",
      "WITH RECURSIVE r(n, b) AS (SELECT 0, a FROM t UNION ALL SELECT n + 1, b * 1.005 FROM r WHERE n < 2) SELECT max(b) FROM r",
      [[20.19039975]],
    ],
    ["p,q,r / 99999999.99,5000000,0.0825", "SELECT p * q * r FROM t", [[41249999995875]]],
    ["p,q / 123456789.12,1234567.5", "SELECT p * q * q FROM t", [["188167518477518841828.00"]]],
    [
      "a / 1.01 / 1.02",
      "SELECT median(a), quantile_cont(a, 0.25), avg(a), sum(a) / 2 FROM t",
      [[1.015, 1.0125, 1.015, 1.015]],
    ],
    ["a / 12345678901234567.89 / 0.02", "SELECT sum(a) FROM t", [["12345678901234567.91"]]],
    ["a / 1.123456789012345678 / 2", "FROM t", [["1.123456789012345678"], [2]]],
    [
      "a,b / 1.5e-7,0.12345678901234566",
      "SELECT typeof(a), typeof(b), b FROM t",
      [["DOUBLE", "DOUBLE", 0.12345678901234566]],
    ],
    [`a,b / ${repeated(600, () => "1.5,$1.5")} / 0.125,$0.125`, "SELECT sum(a), sum(b) FROM t", [[900.125, 900.125]]],
  ])("keep every digit: %#", async (text, query, rows) => {
    expect(await csv(text, query)).toMatchObject({ rows });
  });

  it.each<[string, unknown[]]>([
    ["SELECT a FROM t UNION ALL SELECT b FROM t", [1.5, 1.54]],
    ["SELECT sum(a) FROM t UNION ALL SELECT sum(b) FROM t", [1.5, 1.54]],
    ["SELECT CASE WHEN q > 1 THEN b * q * 0.85 ELSE b * q END, greatest(a, b) FROM t", [3.927, 1.54]],
    ["SELECT coalesce(sum(a) FILTER (q > 5), 0.005) FROM t", [0.005]],
    ["SELECT round(sum(a)) FROM t UNION ALL SELECT sum(b) FROM t", [2, 1.54]],
    ["SELECT round(b * 1.0825, 2), (b * 1.0825)::DECIMAL(38, 1), (b * q)::DECIMAL(9, 1) FROM t", [1.67, 1.7, 4.6]],
  ])("are rounded only where the query says: %s", async (query, values) => {
    expect((await csv("a,b,q / 1.5,1.54,3", query)).rows.flat()).toEqual(values);
  });

  it("are exact in JSON, however long or deep", async () => {
    const text = '[{"big":12345678901234567.89,"o":{"a b":0.3,"items":[{"p":0.1},{"p":0.2}]}}]';
    const query = 'SELECT big, o.items[1].p + o.items[2].p = o."a b", median(o.items[1].p) FROM t GROUP BY ALL';
    expect((await tableOf(text, "json", query)).rows).toEqual([["12345678901234567.89", true, 0.1]]);
  });

  it("fall back on floating point past 38 digits, and say so", async () => {
    expect(await csv("r / 0.500000", "SELECT r * r * r * r * r * r * r FROM t")).toMatchObject({
      rows: [[0.0078125]],
      notes: expect.stringMatching(/floating point/),
    });
    expect((await csv("r / 100000000000000.00", "SELECT r * r * r > 0 FROM t")).rows).toEqual([[true]]);
  });

  it("multiply exactly though Parquet stored them narrow", async () => {
    const file = await parquet("SELECT 9999999999.99::DECIMAL(12, 2) AS p");
    expect((await tableOf(file, "parquet", "SELECT p * p FROM t")).rows).toEqual([["99999999999800000000.0001"]]);
  });
});

describe("a column", () => {
  const column = async (name: string, values: string[]) => {
    const { rows, notes } = await csv(`k,${name} / ${values.map((value) => `x,"${value}"`).join(" / ")}`);
    return { values: rows.map((row) => row[1]), notes };
  };

  it.each([
    ["v", ["1.1", "1.10"]],
    ["v", ["2.8", "2.9", "2.10", "2.11"]],
    ["v", [...Array(600).fill("1.1"), "1.10"]],
    ["appVersion", ["1.2", "2.0"]],
    ["Section", ["3.10", "4.2"]],
    ["host", ["192.168.100.200", "172.217.160.110"]],
    ["contact", ["612 345 678", "699 111 222"]],
    ["phone", ["12 345 678", "1 234 567"]],
    ["customer_id", ["12.345.678", "1.234.567"]],
    ["seat", ["1E5", "2E3"]],
  ])("%s stays text: %#", async (name, values) => {
    expect(await column(name, values)).toEqual({ values, notes: expect.stringMatching(/as text: .*load_table/) });
  });

  it.each([
    ["x", ["1.5", "2.50", "3"], [1.5, 2.5, 3]],
    ["price", ["1.5", "1.50"], [1.5, 1.5]],
    ["x", ["1.5", "1.50", "2.05"], [1.5, 1.5, 2.05]],
    ["x", ["1.234.567", "12.000,50"], [1234567, 12000.5]],
    ["revenue", ["123 456 789", "223 456 789"], [123456789, 223456789]],
    ["phone bill", ["12.50", "3.20"], [12.5, 3.2]],
    ["id", ["1.0", "2.0"], [1, 2]],
    ["No.", ["1.", "2."], [1, 2]],
  ])("%s of %j is numbers", async (name, values, expected) => {
    expect((await column(name, values)).values).toEqual(expected);
  });

  it("keeps the rare forms of characters in names", async () => {
    expect((await column("name", ["\ufa19田"])).values).toEqual(["\ufa19田"]);
  });
});

describe("totals", () => {
  const SUM = "SELECT sum(n) FROM t";

  it.each([
    ["region,item,n / N,a,1 / N,b,2 / N,Total,3 / S,c,4 / S,d,5 / S,Total,9", 12],
    [
      "year,a,b,c,n / 2023,x,y,p,1 / 2023,x,y,q,2 / 2023,x,y,Zwischensumme,3 / 2024,x,y,p,4 / 2024,x,y,Zwischensumme,4 / ,,,Gesamt,7",
      7,
    ],
    ["region,item,n / N,a,1 / N,b,2 / Total N,,3 / S,c,4 / Total S,,4 / Total général,,7", 7],
    [
      "a,b,n / X,p,1 / X,q,2 / X,Subtotal,3 / X,r,4 / X,Subtotal,4 / X,Total,7 / Y,p,5 / Y,Subtotal,5 / Y,q,6 / Y,Subtotal,6 / Y,Total,11 / Итого,,18",
      18,
    ],
    ["n,what / 5,a / 6,b / 11,TOTAL:", 11],
    ["k,n / Total,11 / a,5 / b,6", 11],
    ["k,n / a,100.10 / b,-100.10 / c,5 / Total,$5.00", 5],
    ["k,n,rate / a,500,10 / b,700,20 / Total,1200,15.8", 1200],
    ["k,n / a,5 / Total Wine & More,70 / b,6 / Total,81", 81],
    ["k,n / a,5 / b,6 / c,7 / ,18", 18],
    [`g,k,n / ${repeated(2500, (at) => `g${at},a,1 / g${at},b,2 / g${at},Total,3`)}`, 7500],
  ])("are moved on proof, and the note names their table: %#", async (text, sum) => {
    expect(await csv(text, SUM)).toMatchObject({
      rows: [[sum]],
      notes: expect.stringMatching(/to the table t_totals/),
    });
  });

  it.each([
    ["customer,orders,n / Acme,1,500 / Bolt,2,700 / Total Wine & More,3,9100 / Zed,4,100", 10_400],
    ["customer,orders,n / Acme,1,500 / Bolt,2,700 / Total Wine & More,3,650", 1850],
    ["customer,n / Acme,1 / Bolt,2 / Total Wine & More,3 / Zed,4", 10],
    ["company,rank,n / Shell,1,500 / BP,2,700 / Total,3,9100", 10_300],
    ["company,rank,n / Shell,1,500 / BP,2,700 / Total,3,650", 1850],
    ["company,n / Shell,1 / BP,2 / Total,3 / Eni,4", 10],
    ["k,n / a,5000 / b,5000 / Total,10009", 20_009],
  ])("stay without it, and the note tells of the doubt: %#", async (text, sum) => {
    expect(await csv(text, SUM)).toMatchObject({
      rows: [[sum]],
      notes: expect.stringMatching(/may be totals.*load_table/),
    });
  });

  it("keep their own figures", async () => {
    const { rows } = await csv("k,n,age / a,500,10 / b,700,11 / Total,1200,10.5", "FROM t_totals");
    expect(rows).toEqual([["Total", 1200, 10.5]]);
  });
});

describe("a row", () => {
  it.each(["refused,refused", "absent,late", "(none given),(none given)"])("of %s is not units", async (row) => {
    expect(await csv(`q1,q2 / ${row} / 3,71 / 4,65 / 5,80`, "SELECT count(*) FROM t")).toMatchObject({
      rows: [[4]],
      notes: expect.stringMatching(/may be units.*skipRows: \[2\]/),
    });
  });

  it.each(["kg,m/s", "(°C),[%]", "EUR m,-", "万元,人"])("of %s is units", async (row) => {
    expect((await csv(`a,b / ${row} / 3,71 / 4,65`, "SELECT sum(a) FROM t")).rows).toEqual([[7]]);
  });

  it("with one cell is no footer in a file that is double-spaced", async () => {
    expect((await csv("k,n /  / a,1 /  / b,2 /  / Zed")).rows).toHaveLength(3);
  });

  it("is no repeated header if it has a value of its own", async () => {
    expect((await csv("a,b, / x,y,1 / a,b,2")).rows).toHaveLength(2);
  });
});

describe("like notes become one", () => {
  it("for many columns", async () => {
    const line = (cell: (at: number) => string) => Array.from({ length: 20 }, (_, at) => cell(at)).join();
    const { notes } = await csv(`${line((at) => `d${at}`)} / ${line(() => "13/02/2024")}`);
    expect(notes).toMatch(/^t.csv: Read "d0", .*"d19" as dates with the day first: [^\n]*$/);
  });

  it("for many sheets", async () => {
    const sheet = (title: string) => [[title], [], ["k", "n"], ["a", 5], ["b", 6], ["Total", 11]];
    const context = toolContext({
      files: { "b.xlsx": await workbook({ Jan: sheet("January"), Feb: sheet("February") }) },
    });
    expect((await sql(context, "FROM b_Jan UNION ALL FROM b_Feb")).notes).toEqual([
      expect.stringMatching(/"January"\. Likewise in Feb/),
      expect.stringMatching(/to the table b_totals.*Feb \(to b_Feb_totals\)/),
    ]);
  });
});
