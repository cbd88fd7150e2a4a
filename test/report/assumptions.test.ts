import readXlsxFile from "read-excel-file/node";
import { expect, test } from "vitest";
import { languageOf } from "../../functions/execute/tools/report/document/language.ts";
import { createMarkdown } from "../../shared/util/markdown.ts";
import { toolContext } from "../support/tool-context.ts";
import { runReport } from "./samples.ts";

const d = [
  { region: "North", sales: 120, margin: 0.33 },
  { region: "South", sales: 90, margin: 0.22 },
];
const block = (kind, body) => `~~~${kind}\n${body}\n~~~`;

async function made(args) {
  const context = toolContext();
  const file = await runReport({ title: "T", markdown: "", format: "md", ...args }, context);
  return { bytes: file.bytes, text: file.text, notes: context.noted };
}

test.each([
  [{ markdown: block("chart", "d"), data: { d } }, 'assumed to be of "sales" by "region"'],
  [{ markdown: block("chart", "x: sales\ny: region"), data: { d } }, 'assumed to be of "sales" by "region"'],
  [{ markdown: block("chart", "x: region\nvalue: margin"), data: { d } }, '"value" was read as "y"'],
  [{ markdown: block("chart", "x: region\ny: sales\ntype: donut"), data: { d } }, '"donut" was read as pie'],
  [{ markdown: block("table", '{"limit":1}'), data: { d } }, 'no option "limit"'],
  [
    { markdown: block("chart", "type: scatter\nx: sales\ny: margin"), data: { d: [...d, { margin: 1 }] } },
    "in 1 of its rows",
  ],
  [{ data: { d: [["a"], [1]] } }, "first row"],
  [{ data: { d: [{ share: 1 / 3 }] } }, '"share" rounded'],
  [{ data: { d: [{ a: "=1+1" }] }, format: "csv" }, "formula"],
  [{ markdown: "| A |\n|-|\n| 1,200 |", format: "xlsx" }, "thousands mark"],
  [{ markdown: "```md\n## A\n```" }, "shown as a document"],
  [{ markdown: "\n    a = 1\n\nText" }, "not as code"],
])("a report of %j says what it assumed", async (args, note) => {
  expect((await made(args)).notes).toEqual([expect.stringContaining(note)]);
});

test.each([
  [{ markdown: block("chart", "x: region\ny: sales"), data: { d } }, "| North | 120 |"],
  [{ markdown: block("table", "title: Sales\nsource: Annual report"), data: { d } }, "Sales (Annual report)"],
  [{ data: { d: [{ latitude: 51.507351, ticket: 123456 }] } }, "| 51.507351 | 123456 |"],
  [{ data: { d: [{ pattern: "a[^sad]" }] } }, "a[^sad]"],
  [{ data: { d: [{ a: "1.10", b: "+44", c: 0.12345678901234566 }] }, format: "csv" }, "1.10,+44,0.12345678901234566"],
  [{ markdown: "| A | B |\n|-|-|\n| a | b | c |" }, "| a | b \\| c |"],
  [{ markdown: "# See [this](https://example.org/a)\n\n## B" }, "[this](https://example.org/a)"],
])("a report of %j keeps what it was given", async (args, text) => {
  expect(await made(args)).toMatchObject({ text: expect.stringContaining(text), notes: [] });
});

test("a line chart keeps labels that only look like months", async () => {
  const data = { d: ["2022-23", "2023-24"].map((year, n) => ({ year, n })) };
  const { text } = await made({ markdown: block("chart", "type: line"), data, format: "html" });
  expect(text).toContain(">2023-24<");
}, 60_000);

test.each([[["1.234"]], [["€1.234"]], [["1.234", "1.234.567"]], [["1,234", "12,5"]]])(
  "a column of %j stays text in a spreadsheet, whatever the language",
  async (cells) => {
    const { bytes } = await made({ markdown: `| Importo |\n|-|\n| ${cells.join(" |\n| ")} |`, format: "xlsx" });
    expect((await readXlsxFile(Buffer.from(bytes)))[0].data.slice(1).flat()).toEqual(cells);
  },
);

test.each([
  [{ markdown: block("table", '{"data":[{"n":1},{"n":2') }, /not one whole JSON value/],
  [{ markdown: block("table", '{"data":[{"n":1}, ...]}') }, /not one whole JSON value/],
  [{ markdown: block("table", "columns: AB"), data: { d: [{ a_b: 1, ab: 2 }] } }, /a_b, ab/],
])("%j is refused, and not guessed at", (args, message) => expect(made(args)).rejects.toThrow(message));

test.each(["\\[a](tel:1)", "\\[a]: tel:1\n\n\\[a]", "[^a]: tel:1\n\n[^a]", "\\[a]: b\n\n\\[a]"])(
  "the brackets of %j make no link in a Markdown file",
  async (markdown) => {
    const viewer = Object.assign(createMarkdown().disable("footnote"), { validateLink: () => true });
    expect(viewer.render((await made({ markdown })).text)).not.toContain("<a ");
  },
);

test("a link's entities do not become a scheme in a Markdown file", async () => {
  expect((await made({ markdown: "[a](tel&amp;colon;1)" })).text).toContain("[a](tel&amp;colon;1)");
});

test.each([
  ["en", "Sales at 华为 rose in the spring."],
  ["zh", "OpenAI 和 Google 的销量增长了。"],
  ["zh-Hant", "這是本年度的市場報告。"],
  ["ja", "売上は春に増えました。"],
  ["de", "Der Umsatz ist im Frühjahr um 5 % gestiegen."],
])("fixed words are in %s for %j", (language, text) => expect(languageOf(text)).toBe(language));
