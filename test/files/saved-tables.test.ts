import { gzipSync } from "node:zlib";
import fc from "fast-check";
import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { csvLine } from "../../functions/execute/formats/file/cells.ts";
import { tableOf } from "./tools.ts";

const CLEAN = "city,sales\nZürich,1234.5\nOslo,7\n";
const ROWS = [
  ["Zürich", 1234.5],
  ["Oslo", 7],
];
const many = (count: number, line: (id: number) => string) =>
  Array.from({ length: count }, (_, id) => `${line(id)}\n`).join("");

describe("a table saved another way", () => {
  it.each<[string, string | Uint8Array]>([
    ["clean", CLEAN],
    ["semicolons", CLEAN.replaceAll(",", ";")],
    ["tabs", CLEAN.replaceAll(",", "\t")],
    ["bars", CLEAN.replaceAll(",", "|")],
    ["mixed line ends", "city,sales\r\nZürich,1234.5\rOslo,7"],
    ["a sep= line", `sep=:\n${CLEAN.replaceAll(",", ":")}`],
    ["a byte-order mark", `\ufeff${CLEAN}`],
    ["UTF-16", iconv.encode(CLEAN, "utf-16le", { addBOM: true })],
    ["big-endian UTF-16", iconv.encode(CLEAN, "utf-16be", { addBOM: true })],
    ["UTF-16 with no mark", iconv.encode(CLEAN, "utf-16le")],
    ["gzip", gzipSync(CLEAN)],
    ["separate accents", CLEAN.normalize("NFD")],
    ["spaces and quotes", 'city , "sales"\n "Zürich" , 1234.5\n"Oslo",7\t\n'],
    ["trailing empty columns and rows", "city,sales,,\nZürich,1234.5,,\nOslo,7,,\n,,,\n\n"],
    ["a code fence", `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ])("reads the same, with no notes: %s", async (_, content) => {
    expect(await tableOf(content)).toEqual({ columns: ["city", "sales"], rows: ROWS, notes: "" });
  });

  it.each([
    ["a title", `Sales 2024\n\n${CLEAN}`, /above the table: "Sales 2024"/],
    ["a padded title", `Sales 2024,\n${CLEAN}`, /above the table/],
    ["export details", `Exported:,2024-01-05\nBy:,Finance\n\n${CLEAN}`, /2 rows above/],
    ["an empty row", "city,sales\nZürich,1234.5\n,\nOslo,7\n", /1 empty row/],
    ["a total", `${CLEAN}Total,1241.5\n`, /Moved 1 total row/],
    ["a Chinese total", `${CLEAN}合计,1241.5\n`, /Moved 1 total row/],
    ["subtotals", "city,sales\nZürich,1234.5\nCH Total,1234.5\nOslo,7\nNO Total,7\nGrand Total,1241.5\n", /Moved 3/],
    ["a footer", `${CLEAN}\nFigures are provisional\n`, /below the table: "Figures/],
    ["a repeated header", "city,sales\nZürich,1234.5\ncity,sales\nOslo,7\n", /repeated the header/],
    ["units", "city,sales\n,EUR\nZürich,1234.5\nOslo,7\n", /sales in EUR/],
    ["decimal commas", "city;sales\nZürich;1.234,50\nOslo;7\n", /"1.234,50" is 1234.5/],
    ["currency", 'city,sales\nZürich,"$1,234.50"\nOslo,$7\n', /"\$1,234.50" is 1234.5/],
    ["Swiss marks", "city;sales\nZürich;CHF 1'234.50\nOslo;CHF 7\n", /is 1234.5/],
  ])("reads the same, and says what it assumed: %s", async (_, content, note) => {
    expect(await tableOf(content)).toEqual({
      columns: ["city", "sales"],
      rows: ROWS,
      notes: expect.stringMatching(note),
    });
  });

  it.each([
    ["gbk", "城市,销售额\n北京,100\n上海,200\n广州,300\n", "北京"],
    ["windows-1252", `city,sales\n${many(40_000, (id) => `Oslo,${id}`)}Zürich,1\n`, "Zürich"],
    ["gbk", `city,sales\n${many(9000, (id) => `Oslo,${id}`)}北京市的销售中心,1\n`, "北京市的销售中心"],
    ["windows-1251", "город;сумма\nМосква;1\nКазань;2\n", "Москва"],
    ["big5", "城市,銷售額\n台北,100\n高雄,200\n", "台北"],
    ["gbk", "city,sales\n北京,1\n上海,2\n", "北京"],
    ["shift_jis", "都市,売上\nとうきょう,100\nおおさか,200\n", "とうきょう"],
    ["windows-1252", "name;note\nMüller;“Preis” in € für Käufer\n", "“Preis” in € für Käufer"],
  ])("decodes %s and names it", async (encoding, text, value) => {
    const { rows, notes } = await tableOf(iconv.encode(text, encoding));
    expect(rows.flat()).toContain(value);
    expect(notes).toMatch(/not UTF-8/);
  });

  it.each([
    ["one late accent", `city,sales\n${many(40_000, (id) => `Oslo,${id}`)}Málaga,1\n`, "Málaga"],
    [
      "one accent in English",
      "note\nThe team is meeting at the café in the morning\n",
      "The team is meeting at the café in the morning",
    ],
    ["the opening letters of a bitmap", "BMI,name\n21,Zoë\n", "Zoë"],
    ["another encoding's name", "tag,name\n<meta charset=gbk>,价格\n", "价格"],
    ["what could be UTF-7", "key,name\n1,+ZeVnLIqe-\n", "+ZeVnLIqe-"],
  ])("knows UTF-8 with %s", async (_, text, value) => {
    const { rows, notes } = await tableOf(text);
    expect(rows.at(-1)).toContain(value);
    expect(notes).toBe("");
  });

  it("reads Excel's Unicode Text", async () => {
    const bytes = iconv.encode(CLEAN.replaceAll(",", "\t"), "utf-16le", { addBOM: true });
    expect((await tableOf(bytes, "txt")).rows).toEqual(ROWS);
  });
});

describe("a long file", () => {
  const body = `name,n,note\n${many(200, (id) => `r${id},1,x`)}`;

  it("loses its title and footer, and keeps short rows and the gaps inside a cell", async () => {
    const text = `Sales\n\n${body}short,1\nblank,1,\n\n  "a,b",1,"x\n\ny"\n\nProvisional\n`;
    const { rows, notes } = await tableOf(text, "csv", "FROM t OFFSET 200");
    expect(rows).toEqual([
      ["short", 1, null],
      ["blank", 1, null],
      ["a,b", 1, "x\n\ny"],
    ]);
    expect(notes).toMatch(/"Sales".*"Provisional".*1 empty row.*1 row \(first row 204\) with fewer cells/s);
  });

  it("keeps a late row with too many cells", async () => {
    const { rows, notes } = await tableOf(`${body}a,1,x,y\n`, "csv", "FROM t OFFSET 200");
    expect(rows).toEqual([["a", 1, "x", "y"]]);
    expect(notes).toMatch(/first row 202\) with more cells/);
  });

  it("is refused if a late quote is never closed", async () => {
    await expect(tableOf(`${body}a,1,"open\nb,1,x\n`)).rejects.toThrow(/quote is not closed/);
  });

  it("has its subtotals moved, and a total that does not add up kept", async () => {
    const text = `${body}A total,200,\nb,2,x\nc,3,x\nB total,5,\nd,4,x\nD total,77,\nGrand total,209,\n`;
    expect((await tableOf(text, "csv", "SELECT name FROM t_totals")).rows.flat()).toEqual([
      "A total",
      "B total",
      "Grand total",
    ]);
  });
});

it("reads a table as wide as the limit", async () => {
  const line = (cell: (at: number) => unknown) => `${Array.from({ length: 2000 }, (_, at) => cell(at))}\n`;
  const text = line((at) => `q${at}`) + line((at) => at + 0.5).repeat(200);
  expect((await tableOf(text, "csv", "SELECT sum(q1999) FROM t")).rows).toEqual([[399_900]]);
});

describe("a column", () => {
  const column = async (values: string[], separator = ",") => {
    const lines = values.map((value) => `x${separator}"${value.replaceAll('"', '""')}"\n`);
    const { rows, notes } = await tableOf(`key${separator}value\n${lines.join("")}`);
    return { values: rows.map((row) => row[1]), notes };
  };

  it.each<[string[], unknown[], RegExp]>([
    [["00123", "456"], ["00123", "456"], /^$/],
    [["+4915112345678", "+4915112345679"], ["+4915112345678", "+4915112345679"], /^$/],
    [["12345678901234567890", "1"], ["12345678901234567890", 1], /^$/],
    [["1.234", "2.500"], [1.234, 2.5], /^$/],
    [["NA", "DE"], ["NA", "DE"], /^$/],
    [["TRUE", "false"], [true, false], /^$/],
    [["2024-01-05 10:30", "2024-01-06"], ["2024-01-05T10:30:00", "2024-01-06T00:00:00"], /^$/],
    [["2024年1月5日", "2024/2/3"], ["2024-01-05", "2024-02-03"], /^$/],
    [["5 Jan 2024", "March 3, 2024"], ["2024-01-05", "2024-03-03"], /^$/],
    [["2024-01-05T10:30:00+02:00"], ["2024-01-05T08:30:00Z"], /UTC/],
    [["13/02/2024", "01/02/2024"], ["2024-02-13", "2024-02-01"], /day first/],
    [["2/13/2024 3:05 PM", "1/2/2024"], ["2024-02-13T15:05:00", "2024-01-02T00:00:00"], /month first/],
    [
      ["13.2.2024 1:02:03.25", "1.2.2024 1:02:03 pm", "1.2.2024, 13:05"],
      ["2024-02-13T01:02:03.25", "2024-02-01T13:02:03", "2024-02-01T13:05:00"],
      /day first/,
    ],
    [["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"], /day or the month first/],
    [["01/02/03"], ["01/02/03"], /which part is the year/],
    [["2024-02-30", "2024-01-01"], ["2024-02-30", "2024-01-01"], /"2024-02-30" is not a date/],
    [["1", "N/A", "-", "#DIV/0!"], [1, null, null, null], /as missing \(3 rows\)/],
    [["12.5%", "7%"], [12.5, 7], /"12.5%" is 12.5/],
    [["12%", "0.07"], ["12%", "0.07"], /mixes units/],
    [["$5", "€6"], ["$5", "€6"], /mixes units/],
    [["(1,200.50)", "3"], [-1200.5, 3], /is -1200.5/],
    [["1", "2", "about 3"], ["1", "2", "about 3"], /"about 3" is not a number/],
    [['="007"'], ["007"], /as text/],
  ])("of %j is %j", async (values, expected, note) => {
    expect(await column(values)).toEqual({ values: expected, notes: expect.stringMatching(note) });
  });

  it("keeps 1.234 as text in a semicolon file, unless another column settles it", async () => {
    expect(await column(["1.234", "12"], ";")).toEqual({
      values: ["1.234", "12"],
      notes: expect.stringMatching(/thousands mark/),
    });
    expect((await tableOf("a;b\n1.234;0,5\n")).rows).toEqual([[1234, 0.5]]);
    expect((await tableOf("a;b\n1.234;0.5\n")).rows).toEqual([[1.234, 0.5]]);
  });

  it("says when it may hold spreadsheet dates", async () => {
    expect((await tableOf("day,paid_on,n\n45306,45310,45000\n")).notes).toMatch(/"day", "paid_on" as .*dates.*30\.$/);
  });

  it("takes its date order from another column", async () => {
    expect((await tableOf("from,to\n01/02/2024,25/02/2024\n")).rows).toEqual([["2024-02-01", "2024-02-25"]]);
  });

  it("is typed by every row, however late", async () => {
    const text = `a,b,c,d\n${many(45_000, () => "1,1,1,")}1.6,N/A,007,5\n`;
    const { rows } = await tableOf(text, "csv", "SELECT max(a), count(b), min(c), sum(d) FROM t");
    expect(rows).toEqual([[1.6, 45_000, "007", 5]]);
  });

  it("takes its date order and its units from every row, whatever its neighbours hold", async () => {
    const text = `a,b,c,d\n${many(600, () => "01/02/2024,01/02/2024,$1,$1")}13/02/2024,02/13/2024,€1,N/A\n`;
    const { rows, notes } = await tableOf(text, "csv", "FROM t LIMIT 1");
    expect(rows).toEqual([["2024-02-01", "2024-01-02", "$1", 1]]);
    expect(notes).toMatch(/"c" as text: it mixes units.*"N\/A" in "d" as missing/s);
  });

  it("stands alone without being split at its decimal commas", async () => {
    expect((await tableOf("price\n1,5\n2,25\n")).rows).toEqual([[1.5], [2.25]]);
  });
});

describe("a header", () => {
  it("alone is an empty table, whose columns can be summed and searched", async () => {
    expect(await tableOf("city,sales\n")).toEqual({ columns: ["city", "sales"], rows: [], notes: "" });
    const query = "SELECT count(*), sum(sales) FROM t WHERE sales > 3 AND city LIKE 'O%'";
    expect((await tableOf("city,sales\n", "csv", query)).rows).toEqual([[0, null]]);
  });

  it.each([
    ["a,A,,b\n1,2,3,4\n", ["a", "A_2", "column_3", "b"], /blank or repeated/],
    [",name,city\nx,Ann,Rome\ny,Bo,Oslo\n", ["column_1", "name", "city"], /blank/],
    ["Ann,31\nBo,45\n", ["column_1", "column_2"], /looks like data/],
    ["region,2023,2024\nNorth,5,6\n", ["region", "2023", "2024"], /^$/],
    ["team,1,2,3\nReds,5,0,2\n", ["team", "1", "2", "3"], /^$/],
    [",Q1,,Q2,\nshop,in,out,in,out\nA,1,2,3,4\n", ["shop", "Q1 in", "Q1 out", "Q2 in", "Q2 out"], /above/],
    ["c1,c0,rowid,__proto__\n1,2,3,4\n", ["c1", "c0", "rowid", "__proto__"], /^$/],
    ['"a""); DROP TABLE t; --",b\n1,2\n', ['a"); DROP TABLE t; --', "b"], /^$/],
  ])("in %j", async (text, columns, note) => {
    expect(await tableOf(text)).toMatchObject({ columns, notes: expect.stringMatching(note) });
  });
});

describe("no row is lost", () => {
  it("when rows are ragged, even far down", async () => {
    const text = `a,b\n${many(500, (id) => `x,${id}`)}short\ny,1,extra\n`;
    const { rows, notes } = await tableOf(text);
    expect(rows.slice(500)).toEqual([
      ["short", null, null],
      ["y", 1, "extra"],
    ]);
    expect(notes).toMatch(/first row 502\) with fewer cells.*\n.*first row 503\) with more cells/);
  });

  it("when tab-separated cells are empty", async () => {
    expect((await tableOf("a\tb\tc\n\t\t1\nx\t\t2\n", "tsv")).rows).toEqual([
      [null, null, 1],
      ["x", null, 2],
    ]);
  });

  it("when a company is called Total", async () => {
    const { rows, notes } = await tableOf("company,sales\nShell,5\nBP,6\nTotal,4\n");
    expect(rows).toHaveLength(3);
    expect(notes).toMatch(/may be totals/);
  });

  it("when totals are a statement's line items", async () => {
    const text = "item,value\nGoods,5\nServices,6\nTotal revenue,11\nRent,1\nPay,2\nTotal costs,3\n";
    expect((await tableOf(text)).rows).toHaveLength(6);
  });

  it("when a total is moved aside", async () => {
    expect((await tableOf("id,n\n1,5\n2,6\nTotal,11\n", "csv", "FROM t_totals")).rows).toEqual([["Total", 11]]);
  });

  it("to stray quotes", async () => {
    expect((await tableOf('a,b\n5" pipe,1\n"Big" Al,2\n')).rows).toEqual([
      ['5" pipe', 1],
      ['"Big" Al', 2],
    ]);
    expect((await tableOf('a\tb\n"x\t1\n"y\t2\nz\t3\n', "tsv")).rows).toHaveLength(3);
    await expect(tableOf('a,b\n"x,1\n"y,2\nz,3\n')).rejects.toThrow(/corrupt.*quote is not closed/);
    await expect(tableOf('a,b\nx,1\n"cut sh')).rejects.toThrow(/cut short.*not closed in row 3/);
    await expect(tableOf(`a,b\n${many(200, (id) => `x,${id}`)}1,"cut\n2,3\n`)).rejects.toThrow(/corrupt/);
  });

  it("whatever text the cells hold", async () => {
    const cell = fc.string({ unit: fc.constantFrom(..."ab,;\"'\n\t|\\中 "), maxLength: 8 }).map((text) => `<${text}>`);
    const property = fc.asyncProperty(
      fc.array(fc.tuple(cell, cell), { minLength: 1, maxLength: 150, size: "max" }),
      async (rows) => {
        expect((await tableOf([["left", "right"], ...rows].map(csvLine).join(""))).rows).toEqual(rows);
      },
    );
    await fc.assert(property, { seed: 5, numRuns: 12, endOnFailure: true });
  });
});

it("reads full-width digits as numbers, but not a code with a leading zero", async () => {
  const { rows, notes } = await tableOf("code,amount\n００１,１２３４.５\n００２,－４２\n００３,7\n");
  expect(rows).toEqual([
    ["００１", 1234.5],
    ["００２", -42],
    ["００３", 7],
  ]);
  expect(notes).toContain("as numbers");
});
