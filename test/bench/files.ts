// Usage: [ONLY=WORDS] npx tsx test/bench/files.ts [WTQ_FOLDER], where WORDS picks the cases whose label has them.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parse } from "csv-parse/sync";
import iconv from "iconv-lite";
import { readFile, sql } from "../files/tools.ts";
import { toolContext } from "../support/tool-context.ts";
import { timedWhole } from "./figures.ts";

type Content = string | Uint8Array;
type Case = { label: string; name: string; size: number; make(size: number): Content | Promise<Content> };

const GROUPING = "SELECT region, count(*) AS n, sum(amount) AS total FROM sales GROUP BY region";
const HEADER = ["id", "day", "region", "product", "amount"];
const SENTENCE = "Revenue in the northern region rose again, while costs stayed where they were.";

const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));
const sale = (id: number) => [
  id,
  `2024-0${1 + (id % 9)}-1${id % 10}`,
  `region ${id % 12}`,
  `item ${id % 997}`,
  (id % 99_991) / 100,
];
const joined = (rows: unknown[][], separator = ",") => rows.map((row) => row.join(separator)).join("\n");
const lines = (rows: number, separator: string) => joined([HEADER, ...times(rows, sale)], separator);
/** The usual table with more columns. */
const widened = (rows: number, labels: string[], cells: (id: number) => unknown[]) => [
  [...HEADER, ...labels],
  ...times(rows, (id) => [...sale(id), ...cells(id)]),
];
const samples = () => import("../files/samples.ts");

const CASES: Case[] = [
  { label: "CSV rows", name: "sales.csv", size: 100_000, make: (rows) => lines(rows, ",") },
  {
    label: "CSV rows with a title, decimal commas and a footer",
    name: "sales.csv",
    size: 100_000,
    make: (rows) => `Sales\n\n${lines(rows, ";").replaceAll(".", ",")}\n\nSource: ledger\n`,
  },
  {
    label: "CSV columns of 500 rows and a total",
    name: "sales.csv",
    size: 100,
    make: (width) => {
      const labels = times(width, (at) => `q${at}`);
      const rows = widened(500, labels, (id) => times(width, (at) => (at % 2 ? id + at : `$${id}.50`)));
      const sums = times(width, (at) => (at % 2 ? 124_750 + 500 * at : "$125000.00"));
      return joined([...rows, ["Total", "", "", "", "", ...sums]]);
    },
  },
  {
    label: "CSV rows with a title and long quoted cells",
    name: "sales.csv",
    size: 2000,
    make: (rows) =>
      `Tickets\n${joined(widened(rows, ["text"], (id) => [`"${`${SENTENCE} ""${id}""\r\n`.repeat(20)}"`]))}`,
  },
  {
    label: "CSV rows with three kinds of date and a total",
    name: "sales.csv",
    size: 30_000,
    make: (rows) => {
      const dates = (id: number, day = 1 + (id % 28)) => [
        `${day}/${1 + (id % 12)}/2024`,
        `3/${day}/2024 ${1 + (id % 12)}:${10 + (id % 50)} PM`,
        `${day} Mar 2024`,
      ];
      return `${joined(widened(rows, ["due", "paid", "sent"], dates))}\nTotal,,,,1,,,`;
    },
  },
  {
    label: "CSV rows of Chinese in GBK, some short",
    name: "sales.csv",
    size: 30_000,
    make: (rows) => {
      const cells = (id: number) => [`北京市第${id}销售中心`, `2024年3月${1 + (id % 28)}日`, "已付款"];
      const table = widened(rows, ["客户", "日期", "备注"], (id) => cells(id).slice(0, id % 3 ? 3 : 2));
      return iconv.encode(joined(table), "gbk");
    },
  },
  {
    label: "XLSX sheets of 100 rows",
    name: "sales.xlsx",
    size: 15,
    make: async (count) =>
      (await samples()).workbook(Object.fromEntries(times(count, (at) => [`S${at}`, [HEADER, ...times(100, sale)]]))),
  },
  {
    label: "JSON records",
    name: "sales.json",
    size: 20_000,
    make: (rows) =>
      JSON.stringify(times(rows, (id) => Object.fromEntries(sale(id).map((value, at) => [HEADER[at], value])))),
  },
  {
    label: "XLSX rows",
    name: "sales.xlsx",
    size: 10_000,
    make: async (rows) => (await samples()).workbook({ Sales: [HEADER, ...times(rows, sale)] }),
  },
  {
    label: "Parquet rows",
    name: "sales.parquet",
    size: 100_000,
    make: async (rows) =>
      (await samples()).parquet(`SELECT range AS id, range % 12 AS region, range / 7 AS amount FROM range(${rows})`),
  },
  {
    label: "PDF pages",
    name: "a.pdf",
    size: 50,
    make: async (pages) => (await samples()).pdf(times(pages, () => times(40, () => SENTENCE).join("\n"))),
  },
  {
    label: "DOCX paragraphs",
    name: "a.docx",
    size: 2000,
    make: async (count) =>
      (await samples()).wordDocument(
        "Report",
        times(count, () => SENTENCE),
        [HEADER],
      ),
  },
  {
    label: "PPTX slides",
    name: "a.pptx",
    size: 30,
    make: async (slides) => (await samples()).deck(times(slides, () => SENTENCE)),
  },
  {
    label: "HTML paragraphs and table rows",
    name: "a.html",
    size: 2000,
    make: (count) => `${`<p>${SENTENCE}</p>`.repeat(count)}<table>${"<tr><td>north<td>12".repeat(count)}</table>`,
  },
];

async function described(work: () => Promise<unknown>): Promise<string> {
  const { wall, cpu } = await timedWhole(work);
  return `${wall} ms (CPU ${cpu})`;
}

/** Runs in a process of its own, so the first figure includes loading libraries and the memory is this file's. */
async function measure(name: string, path: string): Promise<void> {
  const context = toolContext({ files: { [name]: readFileSync(path) } });
  const work = () => (name.startsWith("sales") ? sql(context, GROUPING) : readFile(context, { name }));
  const [first, second] = [await described(work), await described(work)];
  console.log(`first ${first}, again ${second}, peak ${Math.round(process.resourceUsage().maxRSS / 1024)} MB`);
}

async function measureAll(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "errand-bench-"));
  try {
    for (const { label, name, size, make } of CASES.filter((each) => each.label.includes(process.env.ONLY ?? ""))) {
      for (const count of [size, size * 10]) {
        const path = join(folder, name);
        writeFileSync(path, await make(count));
        const args = [...process.execArgv, fileURLToPath(import.meta.url), "--measure", name, path];
        console.log(
          `${count.toLocaleString("en")} ${label}: ${execFileSync(process.execPath, args).toString().trim()}`,
        );
      }
    }
  } finally {
    rmSync(folder, { recursive: true });
  }
}

async function checkWikiTables(folder: string): Promise<void> {
  const names = readdirSync(join(folder, "tables"));
  let right = 0;
  for (const name of names) {
    const bytes = readFileSync(join(folder, "tables", name));
    const context = toolContext({ files: { "t.csv": bytes } });
    const { rows, notes } = await sql(context, "FROM t");
    const totals = notes.some((note) => note.includes("Moved")) ? (await sql(context, "FROM t_totals")).rows.length : 0;
    const expected = parse(bytes).length - 1;
    if (rows.length + totals === expected) right++;
    if (rows.length !== expected) console.log(`${name}: ${rows.length} data and ${totals} total rows, of ${expected}`);
  }
  console.log(`WikiTableQuestions: ${right} of ${names.length} tables have every row`);
  if (right < names.length) process.exitCode = 1;
}

const [first, name = "", path = ""] = process.argv.slice(2);
if (first === "--measure") await measure(name, path);
else {
  if (first) await checkWikiTables(first);
  await measureAll();
}
