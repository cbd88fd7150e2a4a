import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { withDatabase } from "../../functions/execute/tools/tables/duckdb.ts";
import { ErrandError } from "../../shared/util/errors.ts";
import { toolContext } from "../support/tool-context.ts";
import { sql, writeFile } from "./tools.ts";

const SALES = "region,amount\nNorth,0.1\nNorth,0.2\nSouth,5\n";
const withSales = () => toolContext({ files: { "sales.csv": SALES } });

describe("results", () => {
  it("are plain JSON", async () => {
    const { rows } = await sql(
      withSales(),
      `SELECT count(*) AS n, sum(amount) AS total, 9007199254740993 AS big, 1.25 AS price, [1::BIGINT] AS list,
        TIMESTAMPTZ '2024-01-05 10:00:00+02' AS moment, INTERVAL 2 DAY AS gap, 'nan'::DOUBLE AS nan, 1 AS n
       FROM sales WHERE region = 'North';`,
    );
    expect(rows).toEqual([
      {
        n: 2,
        total: 0.3,
        big: "9007199254740993",
        price: 1.25,
        list: [1],
        moment: "2024-01-05T08:00:00Z",
        gap: "2 days",
        nan: null,
        n_2: 1,
      },
    ]);
  });

  it("are refused past the limit", async () => {
    await expect(sql(withSales(), "SELECT repeat('x', 1000) FROM range(1000000000)")).rejects.toThrow(/limit of 20 MB/);
  });

  it("are never cut short by an error late in the stream", async () => {
    const query = "SELECT if(range < 400000, '1', 'x')::INT AS n FROM range(500000)";
    await expect(sql(withSales(), query)).rejects.toThrow(/Conversion Error/);
  });

  it("carry the notes of the tables used, and no others", async () => {
    const context = toolContext({ files: { "a.csv": "Title\nx,y\n1,2\n", "a_b.csv": SALES } });
    expect((await sql(context, "FROM a_b")).notes).toEqual([]);
    const { notes } = await sql(context, "FROM a");
    expect(notes).toEqual(['a.csv: Left out 1 row above the table: "Title".']);
    expect(context.noted).toEqual(notes);
  });
});

describe("table names", () => {
  it.each(["Q1 sales", "2024-sales", "销售", "order", "it's", "v1.2"])("include %s", async (stem) => {
    const context = toolContext({ files: { [`${stem}.csv`]: SALES } });
    expect((await sql(context, `FROM "${stem}"`)).rows).toHaveLength(3);
  });

  it("ignore case, and may be the whole file name", async () => {
    expect((await sql(withSales(), "FROM SALES, 'sales.csv' AS other")).rows).toHaveLength(9);
  });

  it("follow what earlier steps wrote", async () => {
    const context = withSales();
    await sql(context, "FROM sales");
    await writeFile(context, "sales.csv", "n\n1\n");
    await writeFile(context, "sales.json", '[{"n":2}]');
    expect(await sql(context, "FROM sales")).toMatchObject({
      rows: [{ n: 1 }],
      notes: [expect.stringMatching(/not sales.json/)],
    });
    expect((await sql(context, "FROM sales_json")).rows).toEqual([{ n: 2 }]);
  });

  it.each(["SHOW TABLES", "SELECT table_name FROM information_schema.tables"])("are listed by %s", async (query) => {
    expect((await sql(withSales(), query)).rows.flatMap(Object.values)).toContain("sales");
  });
});

describe("errors", () => {
  it.each(["FROM sale", "SELECT price FROM sales", "SELEC 1"])("say what exists: %s", async (query) => {
    await expect(sql(withSales(), query)).rejects.toMatchObject({
      code: "bad_query",
      message: expect.stringContaining("sales(region VARCHAR, amount DECIMAL(19,1))"),
    });
  });

  it("in one file leave the others usable", async () => {
    const context = toolContext({ files: { "sales.xlsx": "junk", "sales_2024.csv": SALES } });
    expect((await sql(context, "FROM sales_2024")).rows).toHaveLength(3);
    await expect(sql(context, "FROM sales")).rejects.toThrow(/sales.xlsx is corrupt/);
  });

  it("in storage are passed on, and not remembered", async () => {
    const context = withSales();
    vi.spyOn(context.files, "read").mockRejectedValueOnce(new ErrandError("busy", "Slow down", { retryable: true }));
    await expect(sql(context, "FROM sales")).rejects.toMatchObject({ retryable: true });
    expect((await sql(context, "FROM sales")).rows).toHaveLength(3);
  });
});

describe("a query", () => {
  it.each([
    "SELECT 1; SELECT 2",
    "DROP VIEW sales",
    "SET enable_external_access = true",
    "COPY sales TO 'out.csv'",
    "WITH gone AS (DELETE FROM sales RETURNING *) FROM gone",
  ])("must be one SELECT: %s", async (query) => {
    await expect(sql(withSales(), query)).rejects.toThrow(/exactly one SELECT/);
  });

  it("cannot read the machine's files", async () => {
    const folder = mkdtempSync(join(tmpdir(), "errand-test-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, "private.csv");
    writeFileSync(path, "a\nhidden\n");
    for (const from of [`'${path}'`, `read_text('${path}')`, `glob('${folder}/*')`, `query('FROM "${path}"')`]) {
      await expect(sql(withSales(), `SELECT * FROM ${from}`)).rejects.toMatchObject({ code: "bad_query" });
    }
  });

  it("cannot see another task's table, though it is loaded", async () => {
    await sql(withSales(), "FROM sales");
    await expect(sql(toolContext(), "FROM sales")).rejects.toThrow(/There are no tables/);
    expect((await sql(toolContext({ files: { "sales.csv": "n\n1\n" } }), "FROM sales")).rows).toEqual([{ n: 1 }]);
  });

  it("stops at the signal, without harming one that shares its file", async () => {
    const context = withSales();
    const endless = "SELECT sum(a.range * b.range) FROM sales, range(10000000) a, range(10000000) b";
    const stopped = sql({ ...context, signal: AbortSignal.timeout(400) }, endless);
    const other = sql(context, "FROM sales");
    await expect(stopped).rejects.toMatchObject({ name: "TimeoutError" });
    expect((await other).rows).toHaveLength(3);
  });
});

describe("the cache", () => {
  it("loads a file once, and only when it is used", async () => {
    const context = toolContext({ files: { "sales.csv": SALES, "unused.csv": SALES } });
    const read = vi.spyOn(context.files, "read");
    await Promise.all([sql(context, "FROM sales"), sql(context, "FROM sales")]);
    await sql(context, "SELECT count(*) FROM sales");
    expect(read).toHaveBeenCalledTimes(1);
  });

  it("keeps a bounded number of files on disk", async () => {
    const files = Object.fromEntries(Array.from({ length: 110 }, (_, index) => [`t${index}.xlsx`, ""]));
    await sql(toolContext({ files }), "SHOW TABLES");
    const folder = await withDatabase(undefined, async (db) => dirname(db.folder));
    await vi.waitFor(() => expect(readdirSync(folder)).toHaveLength(100));
  }, 60_000);
});
