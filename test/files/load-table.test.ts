import iconv from "iconv-lite";
import { describe, expect, it } from "vitest";
import { startErrand } from "../support/stack.ts";
import { toolContext } from "../support/tool-context.ts";
import { parquet, workbook } from "./samples.ts";
import { loadTable, sql, writeFile } from "./tools.ts";

const TOTALLED = "k,n\na,5\nb,6\nTotal,11\n";

async function loaded(content, options, query = "FROM t", extension = "csv") {
  const context = toolContext({ files: { [`t.${extension}`]: content } });
  await loadTable(context, { file: `t.${extension}`, ...options });
  const { rows, notes } = await sql(context, query);
  return { rows: rows.map(Object.values), notes };
}
const typed = (type, values) =>
  loaded(`k;v\n${values.map((value) => `x;${value}\n`).join("")}`, { types: { V: type } }, "SELECT v FROM t");

describe("types", () => {
  it.each([
    ["VARCHAR", ["1.50", "N/A"], ["1.50", "N/A"]],
    ["Number", ["1.1", "1.10", "007"], [1.1, 1.1, 7]],
    ["number", ["1.234,5", "2"], [1234.5, 2]],
    ["integer", ["007", "5.0"], [7, 5]],
    ["DECIMAL(10, 2)", ["1.5", "$2"], [1.5, 2]],
    ["decimal comma", ["1.234", "12"], [1234, 12]],
    ["decimal_point", ["1,234", "12"], [1234, 12]],
    ["double", ["1e3", "0.5"], [1000, 0.5]],
    ["boolean", ["yes", "0"], [true, false]],
    ["date", ["45730"], ["2025-03-14"]],
    ["DATE", ["20250314"], ["2025-03-14"]],
    ["dmy", ["01/02/03", "1.2.2024", "2024-05-06"], ["2003-02-01", "2024-02-01", "2024-05-06"]],
    ["date (month first)", ["01/02/2024"], ["2024-01-02"]],
    ["DD/MM/YYYY", ["01/02/2024"], ["2024-02-01"]],
    ["date:%m/%d/%y", ["01/02/24"], ["2024-01-02"]],
    ["dd.MM.yyyy HH:mm", ["01.02.2024 13:05"], ["2024-02-01T13:05:00"]],
    ["timestamp", ["2024-02-01"], ["2024-02-01T00:00:00"]],
  ])("%s reads %j, with no note", async (type, values, expected) => {
    expect(await typed(type, values)).toEqual({ rows: expected.map((value) => [value]), notes: [] });
  });

  it.each([
    ["number", ["1", "about 3"], /"about 3" in row 3 of the column "v" does not fit number/],
    ["integer", ["1", "2.5"], /"2.5" in row 3/],
    ["DECIMAL(10,2)", ["0.125"], /"0.125" in row 2/],
    ["DECIMAL(3,2)", ["12.5"], /"12.5" in row 2/],
    ["number", ["1.234"], /a decimal or a thousands mark.*decimal comma/],
    ["date", ["01/02/2024"], /day or the month first.*DD\/MM/],
    ["mdy", ["01/02/2024", "13/02/2024"], /"13\/02\/2024" in row 3/],
    ["DD/MM/YYYY", ["01/02/24"], /"01\/02\/24" in row 2/],
    ["number", [...Array(600).fill("1"), "x"], /"x" in row 602/],
    ["colour", ["1"], /"colour" is not a type/],
  ])("%s refuses what does not fit: %#", async (type, values, message) => {
    await expect(typed(type, values)).rejects.toThrow(message);
  });

  it("apply to JSON and Parquet", async () => {
    const options = { types: { a: "integer" } };
    expect((await loaded('[{"a":"007"}]', options, "FROM t", "json")).rows).toEqual([[7]]);
    const file = await parquet("SELECT '007' AS a, [1] AS b");
    expect((await loaded(file, options, "FROM t", "parquet")).rows).toEqual([[7, [1]]]);
  });
});

it.each([
  ["Title\n\nx,y\n1,2\n3,4\n", { headerRow: 4 }, [[3, 4]]],
  [
    "Ann,Rome\nBo,Oslo\n",
    { headerRow: 0 },
    [
      ["Ann", "Rome"],
      ["Bo", "Oslo"],
    ],
  ],
  [
    TOTALLED,
    { keepTotals: true },
    [
      ["a", 5],
      ["b", 6],
      ["Total", 11],
    ],
  ],
  [TOTALLED, { skipRows: [3, 4] }, [["a", 5]]],
  [
    "k,n\n,kg\na,1\n",
    { keepAll: true, types: { n: "text" } },
    [
      [null, "kg"],
      ["a", "1"],
    ],
  ],
  [iconv.encode("k,n\nŁódź,1\n", "windows-1250"), { encoding: "windows-1250" }, [["Łódź", 1]]],
])("an option overrides an assumption, whose note goes: %#", async (content, options, rows) => {
  expect(await loaded(content, options)).toEqual({ rows, notes: [] });
});

it("takes out totals that do not add up, and values that mean missing, when told to", async () => {
  expect((await loaded("k,n\na,5\nb,?x\nTotal,99\n", { keepTotals: false, missing: ["?x"] })).rows).toEqual([
    ["a", 5],
    ["b", null],
  ]);
});

it.each([
  ["1.5", "-999", 2],
  ["1.5", "-999", 600],
  ["$2", "0", 2],
  ["2024-01-02", "1900-01-01", 2],
])("among values like %s, %s is missing when told to be", async (value, marker, count) => {
  const text = `k,v\n${`a,${value}\n`.repeat(count)}b,${marker}\n`;
  const { rows } = await loaded(text, { missing: [marker] }, "SELECT count(v), count(*) FROM t");
  expect(rows).toEqual([[count, count + 1]]);
});

it.each([
  [{ headerRow: 9 }, /Row 9 is not in the file/],
  [{ sheet: "Data" }, /no sheet "Data"/],
  [{ encoding: "klingon" }, /not an encoding/],
  [{ types: { m: "text" } }, /no column "m". The columns are "k", "n"/],
])("%j is refused", async (options, message) => {
  await expect(loaded(TOTALLED, options)).rejects.toThrow(message);
});

it("replaces one sheet under all its names, or adds a table beside it", async () => {
  const rows = [
    ["k", "n"],
    ["a", 5],
    ["b", 6],
    ["Total", 11],
  ];
  const context = toolContext({ files: { "b.xlsx": await workbook({ One: rows, Two: rows }) } });
  const sums = async (...names) =>
    (await sql(context, `SELECT ${names.map((name) => `(SELECT sum(n) FROM ${name}) AS ${name}`)}`)).rows[0];
  expect(await loadTable(context, { file: "b.xlsx", keepTotals: true })).toMatchObject({
    name: "b",
    columns: ["k", "n"],
    types: { k: "VARCHAR", n: "BIGINT" },
    rowCount: 3,
    notes: [],
  });
  await loadTable(context, { file: "b.xlsx", sheet: "two", name: "raw", keepTotals: true });
  expect(await sums("b", "b_One", "b_Two", "raw")).toEqual({ b: 22, b_One: 22, b_Two: 11, raw: 22 });
  await expect(sql(context, "FROM b_totals")).rejects.toThrow(/raw\(k VARCHAR/);
  await loadTable(context, { file: "b.xlsx", sheet: 1, name: "b_One" });
  expect(await sums("b", "b_totals")).toEqual({ b: 11, b_totals: 11 });
});

it("gives way to a later file of the same name", async () => {
  const context = toolContext({ files: { "t.csv": TOTALLED } });
  await loadTable(context, { file: "t.csv", keepTotals: true });
  await writeFile(context, "t.csv", "n\n1\n");
  expect((await sql(context, "FROM t")).rows).toEqual([{ n: 1 }]);
});

describe("in a task", () => {
  const LOAD = 'load_table({ file: "t.csv", keepTotals: true });';
  const QUERY = 'const found = sql({ query: "SELECT sum(n) AS n FROM t" });';
  const ANSWER = "answer(String(found.rows[0].n));";
  const plan = (...lines) => `\`\`\`plan\n${lines.join("\n")}\n\`\`\``;

  it("holds for later lines and turns, after a restart, and for no other conversation", async () => {
    const errand = await startErrand({}, { model: [plan(QUERY, ANSWER)] });
    const files = [(await errand.client.upload("t.csv", TOTALLED)).id];
    const first = await errand.client.run({ plan: LOAD + QUERY + ANSWER, files, conversationId: "c" });
    expect(first).toMatchObject({ status: "succeeded", answer: "22", notes: [] });
    await errand.restart();
    expect((await errand.client.run({ input: "Sum it again", conversationId: "c" })).answer).toBe("22");
    expect((await errand.client.run({ plan: QUERY + ANSWER, files })).answer).toBe("11");
  });

  it("makes a replan run its query again", async () => {
    const errand = await startErrand({}, { model: [plan(QUERY, "found.rows[5].n.x;"), plan(LOAD, QUERY, ANSWER)] });
    const files = [(await errand.client.upload("t.csv", TOTALLED)).id];
    expect((await errand.client.run({ input: "Sum every row", files })).answer).toBe("22");
  });

  const WRITE = (n) => `write_file({ name: "t.csv", text: "n\\n" + ${n} });`;
  const FAIL = "found.rows[5].n.x;";
  const DOUBLE = WRITE("found.rows[0].n * 2");
  it.each([
    ["reads a file that it has replaced afresh", [QUERY, FAIL], [WRITE(7), QUERY], "7"],
    ["reads a file that the failed plan replaced afresh", [QUERY, DOUBLE, FAIL], [QUERY], "22"],
    ["keeps a read from before a write that it names again", [QUERY, DOUBLE, FAIL], [QUERY, DOUBLE], "11"],
    ["writes again what has been overwritten", [WRITE(1), WRITE(2), QUERY, FAIL], [WRITE(1), QUERY], "1"],
  ])("a replan %s", async (_, first, second, answer) => {
    const errand = await startErrand({}, { model: [plan(...first), plan(...second, ANSWER)] });
    const files = [(await errand.client.upload("t.csv", TOTALLED)).id];
    expect((await errand.client.run({ input: "Sum", files })).answer).toBe(answer);
  });

  it.each([
    ["drops the note of a query that is run again", [LOAD, QUERY], false],
    ["keeps the note of a result that is still used", [LOAD], true],
  ])("%s", async (_, lines, isKept) => {
    const errand = await startErrand({}, { model: [plan(QUERY), plan(...lines, ANSWER)] });
    const files = [(await errand.client.upload("t.csv", TOTALLED)).id];
    const task = await errand.client.run({ input: "Sum", files, output: "md" });
    const report = await (await errand.client.download(task.files[0].id)).text();
    expect([task.notes.join(), report].map((text) => text.includes("Moved 1"))).toEqual([isKept, isKept]);
  });

  it("is not recommended to a report's reader", async () => {
    const { client } = await startErrand({});
    const text = iconv.encode("k,v,n\n£a,1.1,5\nb,1.10,6\nTotal,,99\n", "windows-1252");
    const task = await client.run({
      plan: QUERY + ANSWER,
      files: [(await client.upload("t.csv", text)).id],
      output: "md",
    });
    const report = await (await client.download(task.files[0].id)).text();
    expect(task.notes.join()).toContain("load_table");
    expect(report).toMatch(/Windows-1252.*may be totals.*as text/s);
    expect(report).not.toMatch(/load.{1,2}table|skipRows|save it/);
  });

  it("is shown to the planner only with tables, and later turns see the table as loaded", async () => {
    const errand = await startErrand({}, { model: () => "Hello" });
    const prompt = async (request) => {
      await errand.client.run({ input: "Look", ...request });
      return JSON.stringify(errand.requests.at(-1));
    };
    const upload = async (name, text) => [(await errand.client.upload(name, text)).id];
    expect(await prompt({})).not.toContain("load_table");
    expect(await prompt({ files: await upload("a.md", "Prose") })).not.toContain("load_table");
    expect(await prompt({ files: await upload("t.csv", TOTALLED), conversationId: "c" })).toMatch(
      /load_table\(.*Moved 1/,
    );
    await errand.client.run({ plan: `${LOAD} answer("ok")`, conversationId: "c" });
    expect(await prompt({ conversationId: "c" })).not.toContain("Moved 1");
  });

  it("gives way to a user's tool of its name", async () => {
    const own = { name: "load_table", description: "Mine", effect: "read" as const, run: () => "mine" };
    const errand = await startErrand({ tools: [own] });
    const files = [(await errand.client.upload("t.csv", TOTALLED)).id];
    const task = await errand.client.run({
      plan: `const a = load_table({}); ${QUERY} answer(a + found.rows[0].n)`,
      files,
    });
    expect(task.answer).toBe("mine11");
  });
});
