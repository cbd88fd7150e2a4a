import { strFromU8, unzipSync } from "fflate";
import readXlsxFile from "read-excel-file/node";
import { expect, test, vi } from "vitest";
import { optionsSchema } from "../../functions/execute/tools/report/document/block-options.ts";
import { KINDS } from "../../functions/execute/tools/report/document/charts.ts";
import { reportFormatSchema } from "../../shared/config/task-settings.ts";
import { plan, startErrand, textOf } from "../support/stack.ts";

vi.setConfig({ testTimeout: 120_000 });

const FILES = {
  "sales.csv": "region,product,amount\nNorth,Tea,10\nSouth,Tea,10\nWest,Jam,7\n",
  "umsatz.csv": "Ort;Betrag\nKöln;1.234,50\nBonn;10,25\n",
  "kosten.csv": "Ort;Preis\nKöln;2.345,50\nBonn;10,25\n",
};
const REGIONS = 'sql({ query: "select region, sum(amount) as total from sales group by 1 order by 1" })';
const PRODUCTS = 'sql({ query: "select product, count(*) as orders from sales group by 1 order by 1" })';
const BOTH = `byRegion = ${REGIONS}\nproducts = ${PRODUCTS}\n`;
const NOTED = `u = sql({ query: "select sum(Betrag) as total from umsatz" })
k = sql({ query: "select sum(Preis) as cost from kosten" })\n`;

async function run(request, model?) {
  const { client } = await startErrand({}, { model });
  const uploads = await Promise.all(Object.entries(FILES).map(([name, text]) => client.upload(name, text)));
  const task = await client.run({ ...request, files: uploads.map(({ id }) => id) });
  expect(task.error).toBeUndefined();
  const files = await Promise.all(
    task.files.map(async ({ id, name }) => {
      const bytes = Buffer.from(await (await client.download(id)).arrayBuffer());
      const parts = name.endsWith("x") ? Object.entries(unzipSync(bytes)) : [[name, bytes] as const];
      const textIn = (names) => parts.filter(([part]) => names.test(part)).map(([, part]) => strFromU8(part));
      return {
        name,
        bytes,
        text: textIn(/\.(?:xml|md|html|csv|txt)$/).join(),
        slides: textIn(/slides\/slide\d+\.xml$/),
      };
    }),
  );
  return { task, files };
}

async function sheetsOf({ files }) {
  const sheets = await readXlsxFile(files.at(-1).bytes);
  return Object.fromEntries(sheets.filter(({ sheet }) => sheet !== "Report").map(({ sheet, data }) => [sheet, data]));
}

const report = (args) => `report(${JSON.stringify({ title: "T", markdown: "", ...args })})`;
const block = (kind, options) => `~~~${kind}\n${JSON.stringify(options)}\n~~~\n`;

test.each([
  ["text", `${BOTH}again = ${REGIONS}\nanswer("Done.")`, ["By region", "Products"]],
  ["a table of its own", `${BOTH}answer("## Top\\n| A |\\n|---|\\n| x |")`, ["Top", "By region", "Products"]],
  [
    "a query's rows as a table",
    `${BOTH}answer("## Top\\n| Item | Sold |\\n|---|---|\\n| Jam | 1 |\\n| Tea | 2 |")`,
    ["Top", "By region"],
  ],
  [
    "several lists",
    `${BOTH}answer({ areas: byRegion.rows, more: { products }, n: 3 })`,
    ["Areas", "More Products", "Summary"],
  ],
  ["one query's result", `${BOTH}answer(products)`, ["Products", "By region"]],
  [
    "queries with no name",
    `answer([${REGIONS}.rows.length, ${PRODUCTS}.rows.length].join())`,
    ["Region, Total", "Product, Orders"],
  ],
  [
    "a map whose results are equal",
    `sums = ["North", "South"].map(r => sql({ query: "select sum(amount) as total from sales where region = '" + r + "'" }))\nanswer("Done.")`,
    ["North - Sums", "South - Sums"],
  ],
])("a workbook holds each query once, for an answer with %s", async (_, plan, names) => {
  expect(Object.keys(await sheetsOf(await run({ plan, output: "xlsx" })))).toEqual(names);
});

test("a workbook holds the queries of every round", async () => {
  const model = [
    plan(`regions = ${REGIONS}`),
    plan(`again = ${REGIONS}`, `products = ${PRODUCTS}`, "summarize()"),
    "Tea.",
  ];
  expect(await sheetsOf(await run({ input: "What sells?", output: "xlsx" }, model))).toEqual({
    Regions: [
      ["region", "total"],
      ["North", 10],
      ["South", 10],
      ["West", 7],
    ],
    Products: [
      ["product", "orders"],
      ["Jam", 1],
      ["Tea", 2],
    ],
  });
});

test("a query that the plan's own workbook leaves out is delivered beside it", async () => {
  const own = `${BOTH}report({ title: "T", markdown: "", data: { byRegion } })`;
  const made = await run({ plan: `${own}\nanswer("Kinds: " + products.rows.length)`, output: "xlsx" });
  expect(Object.keys(await sheetsOf(made))).toEqual(["Products"]);
  expect(made.task.notes).toEqual([expect.stringContaining("another xlsx file")]);
  const whole = await run({ plan: own.replace("{ byRegion }", "{ byRegion, products }"), output: "xlsx" });
  expect(whole.files.map(({ name }) => name)).toEqual(["T.xlsx"]);
});

test("a deck lists a result's plain values, and shows long fractions as percentages", async () => {
  const deck = await run({ plan: "answer({ grandTotal: 27 })", output: "pptx" });
  expect(deck.files[0].slides[1]).toContain("Grand total: 27");
  const [markdown, data] = [block("table", { percent: "share" }), { d: [{ share: "0.333333333333333333" }] }];
  expect((await run({ plan: report({ markdown, data, format: "md" }) })).files[0].text).toContain("| 33.3% |");
});

test("csv gives a file for each query, and a scratch file does not pass for them", async () => {
  const { task, files } = await run({
    plan: `write_file({ name: "tmp.csv", text: "a\\n1" })\n${BOTH}answer("Done.")`,
    output: "csv",
  });
  expect(files.map(({ text }) => text.trim().split(/\s/)[0])).toEqual(["a", "region,total", "product,orders"]);
  for (const { name } of files) expect(task.notes.join()).toContain(name);
});

test("a document shows each list of a result as a table, and every report is made in the format asked for", async () => {
  const lists = await run({ plan: `${BOTH}answer({ byRegion, products: products.rows })`, output: "md" });
  expect(lists.files[0].text).toMatch(/## By region.*\| West \| 7 \|.*## Products.*\| Jam \| 1 \|/s);
  const two = ["A", "B"].map((title) => report({ title, markdown: "Text", format: "html" })).join("\n");
  const { files } = await run({ plan: two, output: "md" });
  expect(files.map(({ name }) => name).sort()).toEqual(["A.html", "A.md", "B.html", "B.md"]);
});

test.each(reportFormatSchema.options)("the notes behind an answer travel with its %s report", async (output) => {
  const { task, files } = await run({ plan: `${NOTED}answer("It is " + u.rows[0].total)`, output });
  const text = files.map((file) => file.text).join();
  expect(task.notes.join()).toMatch(/umsatz\.csv/);
  expect(text.match(/umsatz\.csv/g)).toHaveLength(task.steps.find(({ id }) => id === "u").output.notes.length);
  expect(text.includes("kosten.csv")).toBe(output === "xlsx" || output === "csv");
  for (const file of files) if (file.name.endsWith(".csv")) expect(file.text).not.toContain("umsatz.csv");
});

test.each([
  ["the result", 'report({ title: "T", markdown: "", data: { u }, format: "md" })'],
  ["its rows", 'report({ title: "T", markdown: "", data: { u: u.rows }, format: "md" })'],
  ["a figure", 'const n = u.rows[0].total\nreport({ title: "T", markdown: "It is " + n, format: "md" })'],
  ["the notes themselves", 'report({ title: "T", markdown: u.notes.join(" "), format: "md" })'],
  [
    "what a function collected",
    'const all = []\nfunction add(r) { all.push(r.total) }\nadd(u.rows[0])\nreport({ title: "T", markdown: "It is " + all, format: "md" })',
  ],
  [
    "a file made from it",
    `write_file({ name: "mid.json", text: JSON.stringify(u.rows) })\nm = sql({ query: "from mid" })\nreport({ title: "T", markdown: "", data: { m }, format: "md" })`,
  ],
])("a report that is given %s has that query's notes once, and no other's", async (_, lines) => {
  const { task, files } = await run({ plan: `${NOTED}${lines}\nanswer(k.rows)` });
  const { text } = files.at(-1);
  expect(text.match(/umsatz\.csv/g)).toHaveLength(task.steps.find(({ id }) => id === "u").output.notes.length);
  expect(text).not.toContain("kosten");
});

test("a report that a model writes from earlier results has their notes", async () => {
  const model = [plan(NOTED), plan(report({ markdown: "About 1,245.", format: "md" }), 'answer("Done.")')];
  expect((await run({ input: "Report" }, model)).files[0].text).toMatch(/## Notes.*umsatz\.csv/s);
});

const days = [1, 2, 3].map((n) => ({ day: `2026-03-0${n}T00:00:00`, sales: n }));

test("a chart shares its slide with three rows, and unused data gets a file instead of a slide", async () => {
  const markdown = `## Sales\nSales rose.\n\n${block("chart", { data: "days", title: "By day" })}${block("table", { data: "days", title: "Figures" })}`;
  const { task, files } = await run({
    plan: report({ markdown, format: "pptx", data: { days, tmpRows: [{ a: "kept" }] } }),
  });
  expect(files[0].slides).toEqual([expect.any(String), expect.stringMatching(/<c:chart .*<a:tbl>/s)]);
  expect(files[0].text).not.toMatch(/tmp ?rows|T00:00/i);
  expect(files[1].text).toContain("kept");
  expect(task.notes.join()).toContain(files[1].name);
});

test("midnight is dropped only from a column that has no other time", async () => {
  const rows = ["00", "09"].map((hour) => ({ day: "2026-03-01T00:00:00Z", at: `2026-03-01T${hour}:00:00` }));
  const { files } = await run({ plan: report({ data: { rows }, format: "md" }) });
  expect(files[0].text).toContain("| 2026-03-01 | 2026-03-01T00:00:00 |");
});

test("long decimals are numbers that keep their digits, and +44 keeps its sign", async () => {
  const rows = [
    { dial: "+44", change: "+5", balance: "12345678901234567.89" },
    { dial: "+1", change: "-3", balance: 10000000000000.01 },
  ];
  const made = (format, markdown = "") => run({ plan: report({ data: { rows }, format, markdown }) });
  expect((await sheetsOf(await made("xlsx"))).Rows.slice(1)).toEqual([
    ["+44", 5, "12345678901234567.89"],
    ["+1", -3, 10000000000000.01],
  ]);
  expect((await made("csv")).files[0].text).toContain("+44,+5,12345678901234567.89\r\n+1,-3,10000000000000.01");
  const chart = await made("md", block("chart", { x: "dial", y: "balance" }));
  expect(chart.files[0].text).toContain("| 12,345,678,901,234,567.89 |");
  expect(chart.task.notes).toEqual([]);
});

test("the planner is shown every option, type and format of report, and only when it is shown report", async () => {
  const errand = await startErrand({}, { model: ["No.", "No."] });
  await errand.client.run({ input: "Hello", output: "md" });
  await errand.client.run({ input: "Hello" });
  const line = textOf(errand.requests[0]).match(/^report\(.*/m)[0];
  const keys = new Set([...line.matchAll(/"(\w+)":/g)].map(([, key]) => key));
  expect([...keys].sort()).toEqual(Object.keys(optionsSchema.shape).sort());
  expect(/Types: (.*?)\./.exec(line)[1].split(", ").sort()).toEqual([...KINDS].sort());
  for (const format of reportFormatSchema.options) expect(line).toContain(`"${format}"`);
  expect(line).toMatch(/no charts\.$/);
  expect(textOf(errand.requests[1])).not.toContain("stacked");
});
