import { CFB, utils, write } from "@e965/xlsx";
import { strToU8, zipSync } from "fflate";
import { describe, expect, it } from "vitest";
import { openFile } from "../../functions/execute/formats/file/format.ts";
import { readSheets } from "../../functions/execute/formats/workbook/sheets.ts";
import { extractText } from "../../functions/execute/tools/files/extract.ts";
import { withPart, workbook } from "./samples.ts";
import { tableOf } from "./tools.ts";

const zip = (parts: Record<string, string>) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([path, text]) => [path, strToU8(text)])));
const relations = (...links: [type: string, target: string][]) =>
  `<Relationships>${links.map(([type, target], at) => `<Relationship Id="r${at}" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/${type}" Target="${target}"/>`).join("")}</Relationships>`;

/** A strict workbook with unusual part names, whose style 1 has `format`. */
function xlsx(rows: string, { format = 0 as string | number, settings = "", after = "", parts = {} } = {}) {
  const custom = `<numFmts><numFmt numFmtId="164" formatCode='${String(format).replaceAll("<", "&lt;")}'/></numFmts>`;
  return zip({
    "_rels/.rels": relations(["officeDocument", "/book/main.xml"]),
    "book/main.xml": `<workbook>${settings}<sheets><sheet name="Plot" q:id="r3"/><sheet name="S" q:id="r0"/></sheets></workbook>`,
    "book/_rels/main.xml.rels": relations(
      ["worksheet", "my%20data"],
      ["styles", "LOOK.xml"],
      ["sharedStrings", "../text.xml"],
      ["chartsheet", "plot.xml"],
    ),
    "book/look.xml": `<styleSheet>${custom}<cellXfs><xf/><xf numFmtId="${typeof format === "number" ? format : 164}"/></cellXfs></styleSheet>`,
    "text.xml": '<sst><si/><si><t>東</t><r><t>京</t></r><rPh sb="0"><t>トウ</t></rPh></si></sst>',
    "book/my data": `<x:worksheet><x:sheetData>${rows}</x:sheetData>${after}</x:worksheet>`,
    ...parts,
  });
}

const ods = (rows: string, styles = "") =>
  zip({
    mimetype: "application/vnd.oasis.opendocument.spreadsheet",
    "content.xml": `<o:document-content>${styles}<o:spreadsheet><t:table t:name="S" t:style-name="sheet">${rows}</t:table></o:spreadsheet></o:document-content>`,
  });

function container(...streams: string[]) {
  const file = CFB.utils.cfb_new();
  for (const stream of streams) CFB.utils.cfb_add(file, `/${stream}`, Buffer.from("content"));
  return CFB.write(file, { type: "buffer" });
}

const sheetOf = async (bytes: Uint8Array, name = "t.xlsx") => (await readSheets(await openFile(bytes, name))).at(-1);
const numberIn = async (value: number | string, options = {}) =>
  (await sheetOf(xlsx(`<row><c s="1"><v>${value}</v></c></row>`, options)))?.rows[0]?.[0];

describe("a number", () => {
  it.each<[string | number, number | string, unknown]>([
    ["yyyymmdd", 45730, "2025-03-14"],
    ['[$-411]ggge"年"m"月"d"日"', 45730, "2025-03-14"],
    ["[$-x-sysdate]dddd, mmmm dd", 45730.5, "2025-03-14T12:00:00"],
    ["mmm", 45730, "2025-03-14"],
    [31, 45730, "2025-03-14"],
    [57, 45730, "2025-03-14"],
    [14, 1, "1900-01-01"],
    [14, 59, "1900-02-28"],
    [14, 60, "1900-02-29"],
    [14, 61, "1900-03-01"],
    [14, 20250314, 20250314],
    [32, 0.75, "18:00:00"],
    ["h:mm AM/PM", 45730.25, "2025-03-14T06:00:00"],
    ["mm:ss.00", 61.25 / 86400, "00:01:01.250"],
    ["[h]:mm", 100.5, "2412:00:00"],
    ["[mm]:ss", -0.5, "-12:00:00"],
    ['0 "days"', 3, 3],
    ["[Red]0.0\\h", 3, 3],
    ['General"m"', 3, 3],
    ["[$USD] 0.00E+00", 3, 3],
    ["[<=99999]00000;00000-0000", 1234, "01234"],
    ["[<=99999]00000;00000-0000", 12345678, "01234-5678"],
    [0, "0.30000000000000004", 0.3],
    [0, "1234567890123456", 1234567890123456],
    [0, "12345678901234567891", "12345678901234567891"],
  ])("in the format %s, stored as %s, is %s", async (format, stored, expected) => {
    expect(await numberIn(stored, { format })).toBe(expected);
  });

  it.each([
    ["1", "2025-03-14"],
    ["true", "2025-03-14"],
    ["false", "2021-03-13"],
  ])("is a date under date1904=%s", async (flag, expected) => {
    expect(await numberIn(44268, { format: 14, settings: `<workbookPr date1904="${flag}"/>` })).toBe(expected);
  });
});

describe("an .xlsx file", () => {
  it("has its cells read however they are written", async () => {
    const cells = [
      ['t="s"', "<x:v>1</x:v>", "東京"],
      [
        't="inlineStr"',
        "<is><r><t>a_x000D_</t></r><r><t>&#x1F600;<![CDATA[<]]>_x005F_x000D_</t></r></is>",
        "a\r😀<_x000D_",
      ],
      ["t='b'", "<v>true</v>", true],
      ['t="e"', "<f>1/0</f><v>#DIV/0!</v>", "#DIV/0!"],
      ['t="str"', '<f>""</f><v/>', null],
      ["", "<f>A1</f>", null],
      ['t="d"', "<v>2025-03-14T00:00:00Z</v>", "2025-03-14"],
      ['t="d"', "<v>2025-03-14T08:30:00.25</v>", "2025-03-14T08:30:00.250"],
      ['t="d"', "<v>08:30:00</v>", "08:30:00"],
      ['t="d"', "<v>PT36H5M</v>", "36:05:00"],
    ];
    const row = cells.map(([attributes, content]) => `<x:c ${attributes}>${content}</x:c>`).join("\n");
    expect(await sheetOf(xlsx(`<x:row>${row}</x:row>`))).toMatchObject({
      rows: [cells.map((cell) => cell[2])],
      notes: [expect.stringMatching(/No result is saved for 1 formula/)],
    });
  });

  it("is a table beside a chart sheet", async () => {
    const rows = '<row><c t="s"><v>1</v></c></row><row><c><v>4</v></c></row><row><c><v>6</v></c></row>';
    expect((await tableOf(xlsx(rows), "xlsx")).rows).toEqual([[4], [6]]);
  });

  it.each([
    ["0", [1, null, null]],
    ["2", [1, 0, 2]],
  ])("that awaits calculation has no results only if all are 0: %s", async (last, expected) => {
    const row = `<row><c><v>1</v></c><c><f>A1-1</f><v>0</v></c><c><f>A1*2</f><v>${last}</v></c></row>`;
    expect((await sheetOf(xlsx(row, { settings: '<calcPr fullCalcOnLoad="1"/>' })))?.rows).toEqual([expected]);
  });

  it("gives comments, links and text boxes, and names what it leaves out", async () => {
    const book = xlsx('<row hidden="1"><c><v>1</v></c></row>', {
      after: '<hyperlink ref="A1" q:id="r0"/>',
      parts: {
        "book/_rels/my%20data.rels": relations(
          ["hyperlink", "https://example.com/a"],
          ["comments", "c.xml"],
          ["drawing", "d.xml"],
        ),
        "book/c.xml": '<comments><comment ref="A1"><text><t>Estimate</t></text></comment></comments>',
        "book/d.xml": "<wsDr><pic/><sp><txBody><p><r><t>In thousands</t></r></p></txBody></sp></wsDr>",
      },
    });
    expect(await extractText(book, { name: "t.xlsx" })).toEqual({
      text: expect.stringContaining(
        "[link at A1: https://example.com/a]\n[comment at A1: Estimate]\n[text box: In thousands]",
      ),
      notes: [
        "Sheet Plot: Left out 1 chart.",
        expect.stringMatching(/Rows that are hidden/),
        "Sheet S: Left out 1 picture.",
      ],
    });
    expect((await sheetOf(book))?.notes.at(-1)).toMatch(/1 link, 1 comment, 1 text box, which read_file gives/);
  });
});

describe("merged cells", () => {
  const down = (value: unknown, more = {}) => ({ value, rowSpan: 2, ...more });

  it.each<[string, unknown[][], string, number]>([
    [
      "a year",
      [
        ["year", "n"],
        [down(2023), 1],
        [null, 2],
      ],
      "sum(n) FROM t WHERE year = 2023",
      3,
    ],
    [
      "a later year",
      [
        ["n", "Fiscal year"],
        [1, down(2023)],
        [2, null],
      ],
      'sum(n) FROM t WHERE "Fiscal year" = 2023',
      3,
    ],
    [
      "a truth value",
      [
        ["paid", "n"],
        [down(true), 1],
        [null, 2],
      ],
      "sum(n) FROM t WHERE paid",
      3,
    ],
    [
      "a block",
      [
        ["k", null, "n"],
        [down("A", { columnSpan: 2 }), null, 1],
        [null, null, 2],
      ],
      "sum(n) FROM t WHERE k = 'A'",
      3,
    ],
    [
      "an amount",
      [
        ["item", "rent"],
        ["a", down(2000)],
        ["b", null],
      ],
      "sum(rent) FROM t",
      2000,
    ],
    [
      "an amount as text",
      [
        ["item", "rent"],
        ["a", down("$50")],
        ["b", null],
      ],
      "sum(rent) FROM t",
      50,
    ],
    [
      "a leading amount",
      [
        ["budget", "item"],
        [down(50), "a"],
        [null, "b"],
      ],
      "sum(budget) FROM t",
      50,
    ],
    [
      "a formatted amount",
      [
        ["rent", "item"],
        [down(50, { format: "0.00" }), "a"],
        [null, "b"],
      ],
      "sum(rent) FROM t",
      50,
    ],
  ])("count rightly, with a note, for %s", async (_, rows, query, expected) => {
    const table = await tableOf(await workbook({ S: rows }), "xlsx", `SELECT (SELECT ${query})::INTEGER`);
    expect(table).toMatchObject({ rows: [[expected]], notes: expect.stringMatching(/merged down/) });
  });

  it("make neither a header of a title nor two records of a tall one", async () => {
    const title = [down("Sales", { columnSpan: 3 }), null, null];
    const blank = [null, null, null];
    const rows = [title, blank, ["k", "m", "n"], [down("a"), down(1), down(2)], blank, ["b", 3, 4]];
    expect(await tableOf(await workbook({ S: rows }), "xlsx")).toMatchObject({
      columns: ["k", "m", "n"],
      rows: [
        ["a", 1, 2],
        ["b", 3, 4],
      ],
    });
  });

  it("hide the values that they cover", async () => {
    const book = xlsx("<row><c><v>1</v></c><c><v>9</v></c></row>", { after: '<mergeCell ref="A1:XFD1048576"/>' });
    expect(await sheetOf(book)).toMatchObject({
      rows: [[1, null]],
      notes: [expect.stringMatching(/hidden under .* B1/)],
    });
  });
});

describe("other kinds of workbook", () => {
  function written(bookType: "xls" | "xlsb" | "xlml" | "ods" | "fods", date1904 = false): Buffer {
    const day = { t: "n", v: date1904 ? 44268 : 45730, z: "yyyymmdd" };
    const sheet = utils.aoa_to_sheet([
      ["year", "day", "city", "n"],
      [2023, day, "Zürich 北京", 0.1 + 0.2],
      [null, day, "Oslo", 2],
    ]);
    sheet["!merges"] = [utils.decode_range("A2:A3")];
    return write(
      { SheetNames: ["S"], Sheets: { S: sheet }, Workbook: { WBProps: { date1904 } } },
      { type: "buffer", bookType },
    );
  }

  it.each<[Parameters<typeof written>[0], string, boolean]>([
    ["xls", "xls", false],
    ["xls", "xlsx", true],
    ["xlsb", "xlsb", true],
    ["xlml", "xls", false],
    ["ods", "ods", false],
    ["ods", "csv", false],
    ["fods", "fods", false],
  ])("reads %s named .%s", async (type, extension, date1904) => {
    expect((await tableOf(written(type, date1904), extension)).rows).toEqual([
      [2023, "2025-03-14", "Zürich 北京", 0.3],
      [2023, "2025-03-14", "Oslo", 2],
    ]);
  });

  it("reads an .ods file's repeats, codes, comments and hidden sheets", async () => {
    const styles = `<n:number-style s:name="N"><n:number n:min-integer-digits="5"/></n:number-style>
      <s:style s:name="zip" s:data-style-name="N"/><s:style s:name="sheet"><s:table-properties t:display="false"/></s:style>`;
    const rows = `<t:table-column t:default-cell-style-name="zip"/><t:table-row t:number-rows-repeated="2">
      <t:table-cell o:value-type="float" o:value="12" t:number-columns-repeated="2"/>
      <t:table-cell><o:annotation><x:p>Why?</x:p></o:annotation><x:p>a<x:s x:c="2"/>b</x:p></t:table-cell></t:table-row>
      <t:table-row t:number-rows-repeated="1048574"><t:table-cell t:number-columns-repeated="16384"/></t:table-row>`;
    expect(await extractText(ods(rows, styles), { name: "t.ods" })).toEqual({
      text: "## S\n\n00012,12,a  b\n00012,12,a  b\n\n[comment at C1: Why?]\n",
      notes: ["Sheet S: The sheet is hidden in the workbook."],
    });
  });

  it.each([
    ["HTML", "<html><style>td{}</style><table><tr><th>k<th>n<tr><td rowspan=2>R&amp;D<td>1<tr><td>2</table>"],
    ["tabs", "k\tn\nR&D\t1\nR&D\t2\n"],
    ["UTF-16", Buffer.from("\ufeffk\tn\nR&D\t1\nR&D\t2\n", "utf16le")],
  ])("reads %s named .xls", async (_, content) => {
    expect((await tableOf(content, "xls")).rows).toEqual([
      ["R&D", 1],
      ["R&D", 2],
    ]);
  });

  const repeated = (rows: number, content: string) =>
    ods(
      `<t:table-row t:number-rows-repeated="${rows}"><t:table-cell t:number-columns-repeated="99"><x:p>${content}</x:p></t:table-cell></t:table-row>`,
    );
  const locked = CFB.utils.cfb_new();
  CFB.utils.cfb_add(locked, "/Workbook", Buffer.from(`0908100000060500${"00".repeat(12)}2f000600000001000100`, "hex"));

  it.each<[string, Uint8Array, RegExp]>([
    ["repeats.ods", repeated(1e6, "a"), /20,000,000 cells/],
    ["long.ods", repeated(1000, "a".repeat(30_000)), /200 MB/],
    ["spaces.ods", repeated(1, '<x:s x:c="999999999"/>'), /200 MB/],
    ["locked.ods", zip({ "META-INF/manifest.xml": "<m><m:encryption-data/></m>" }), /is encrypted/],
    ["locked.xls", CFB.write(locked, { type: "buffer" }), /is encrypted/],
    ["letter.xls", container("WordDocument", "ObjectPool/Workbook"), /Save it as \.docx/],
    ["talk.ppt", container("PowerPoint Document"), /Save it as \.pptx/],
    ["cut.xls", written("xls").subarray(0, 700), /corrupt/],
    ["cut.xlsx", xlsx("", { parts: { "book/my data": "<worksheet><sheetData><row>" } }), /corrupt/],
    [
      "cut.xlsb",
      withPart(written("xlsb"), "xl/worksheets/sheet1.bin", () => "\x07\x0c\0\0\0\0\0\0\0\0zzzz"),
      /corrupt/,
    ],
    ["junk.xlsx", Buffer.from("junk"), /corrupt/],
    ["login.xls", Buffer.from("<html><p>Sign in</p></html>"), /web page with no table/],
  ])("refuses %s", async (name, content, message) => {
    await expect(extractText(content, { name })).rejects.toThrow(message);
  });
});

describe("fonts that change a cell's meaning", () => {
  const expected = {
    rows: [["10⁶", "~~$500~~ $350", 7, "✓"]],
    notes: ["Cells that are struck out in the workbook are included: C1."],
  };

  it("are read in .xlsx", async () => {
    const look = `<styleSheet><fonts><font><strike val="0"/></font><font><strike/></font><font><name val="Wingdings"/></font></fonts>
      <cellXfs><xf/><xf fontId="1"/><xf fontId="2"/></cellXfs></styleSheet>`;
    const row = `<row><c t="inlineStr"><is><r><t>10</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>6</t></r></is></c>
      <c t="s" s="1"><v>0</v></c><c s="1"><v>7</v></c><c s="2" t="str"><v>ü</v></c></row>`;
    const strings = "<sst><si><r><t>$500</t></r><r><rPr/><t> $350</t></r></si></sst>";
    expect(await sheetOf(xlsx(row, { parts: { "book/look.xml": look, "text.xml": strings } }))).toMatchObject(expected);
  });

  it("are read in .ods", async () => {
    const styles = Object.entries({
      up: 'text-position="33% 58%"',
      out: 'text-line-through-style="solid"',
      cut: 'text-line-through-type="single"',
      sign: 'font-name="Wingdings"',
    }).map(([name, font]) => `<style name="${name}"><text-properties ${font}/></style>`);
    const row = `<table-row><table-cell><p>10<span style-name="up">6</span></p></table-cell>
      <table-cell><p><span style-name="cut">$500</span> $350</p></table-cell>
      <table-cell style-name="out" value-type="float" value="7"/><table-cell style-name="sign"><p>ü</p></table-cell></table-row>`;
    expect(await sheetOf(ods(row, styles.join("")), "t.ods")).toMatchObject(expected);
  });

  it("are read in a web page", async () => {
    const html = "<html><table><tr><td>10<sup>6</sup><td><s>$500</s> $350<td><del>7</del></table></html>";
    expect(await sheetOf(Buffer.from(html), "t.xls")).toMatchObject({
      ...expected,
      rows: [["10⁶", "~~$500~~ $350", "7"]],
    });
  });

  it("are read in .xls, as are hidden columns", async () => {
    const words = (...values: number[]) => Buffer.from(Uint16Array.from(values).buffer);
    const record = (type: number, ...parts: (Buffer | string)[]) => {
      const data = Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part, "latin1") : part)));
      return Buffer.concat([words(type, data.length), data]);
    };
    const begin = (kind: number) => record(0x809, words(0x600, kind, 0, 0, 0, 0, 0, 0));
    const font = (flags: number, rise: number, name = "Arial") =>
      record(0x31, words(200, flags, 0, 400, rise, 0, 0, name.length), name);
    const head = (offset: number) =>
      Buffer.concat([
        begin(5),
        ...[font(0, 0), font(8, 0), font(0, 0, "Wingdings"), font(0, 0), font(0, 1)],
        ...[0, 1, 2].map((id) => record(0xe0, words(id, 0, 0, 0, 0, 0, 0, 0, 0, 0))),
        record(0x85, words(offset, 0, 0, 1), "S"),
        record(0xfc, words(3, 0, 3, 0, 3), "\x08", words(1), "10"),
        record(0x3c, "\x006", words(2, 5, 9), "\x08", words(1), "$500 $350", words(4, 0, 1), "\0ü"),
        record(0x0a),
      ]);
    const sheet = [
      begin(16),
      record(0x7d, words(1, 1, 2000, 0, 1, 0)),
      record(0xfd, words(0, 0, 0, 0, 0)),
      record(0xfd, words(0, 1, 1, 1, 0)),
      record(0x27e, words(0, 2, 1, 7 * 4 + 2, 0)),
      record(0xfd, words(0, 3, 2, 2, 0)),
      record(0x0a),
    ];
    const file = CFB.utils.cfb_new();
    CFB.utils.cfb_add(file, "/Workbook", Buffer.concat([head(head(0).length), ...sheet]));
    expect(await sheetOf(CFB.write(file, { type: "buffer" }), "t.xls")).toMatchObject({
      ...expected,
      notes: ["Columns that are hidden in the workbook are included.", ...expected.notes],
    });
  });
});
