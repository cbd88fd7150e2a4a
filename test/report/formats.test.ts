import { strFromU8, unzipSync } from "fflate";
import readXlsxFile from "read-excel-file/node";
import { describe, expect, it } from "vitest";
import { reportFormatSchema } from "../../shared/config/task-settings.ts";
import { themeSchema } from "../../shared/config/theme.ts";
import { createMarkdown } from "../../shared/util/markdown.ts";
import { type StoredFile, toolContext } from "../support/tool-context.ts";
import { chinese, contextWithSources, english, runReport } from "./samples.ts";

const LOGO =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const DOCUMENTS = ["html", "md", "pptx", "docx", "xlsx"];

function parts({ bytes }: StoredFile, names: RegExp): string[] {
  return Object.values(unzipSync(bytes, { filter: ({ name }) => names.test(name) })).map((part) => strFromU8(part));
}

function sourceOf(file: StoredFile): string {
  return /\.(pptx|docx|xlsx)$/.test(file.name) ? parts(file, /\.(xml|rels)$/).join("\n") : file.text;
}

describe.each(DOCUMENTS)("a %s report", { timeout: 60_000 }, (format) => {
  it("holds Chinese text, numbered citations, and fixed words in Chinese", async () => {
    const context = contextWithSources();
    const file = await runReport({ ...chinese, format }, context);
    expect(file.name).toBe(`2026年充电网络运营回顾.${format}`);
    const source = sourceOf(file);
    for (const text of ["参考来源", "国际机场长期停车场", "8400台", "[2]", "https://example.com/stats/annual"]) {
      expect(source).toContain(text);
    }
    expect(source).not.toContain("[^s");
    expect(source).not.toContain("未经核实");
  });

  it("keeps hostile text as text", async () => {
    const hostile = `"'><evil a="1">&x;]]>\u0000\u0008\uffff\ud800$&`;
    const context = toolContext();
    context.source({ title: hostile, url: "javascript:evil()" });
    const rows = [1, 2].map((n) => ({
      [hostile]: hostile + n,
      [`${hostile}y`]: n,
      link: "https://example.org/?a=1&x;'",
    }));
    const charts = ["bar", "pie"]
      .map((type) => `~~~chart\n${JSON.stringify({ type, title: hostile })}\n~~~`)
      .join("\n");
    const markdown = `## ${hostile}\n${hostile}[^s1] ![i](https://example.org/i.png?a&x;)\n${charts}\n~~~table\n~~~`;
    const file = await runReport({ title: `../a:b${hostile}`, markdown, format, data: { [hostile]: rows } }, context);
    const source = format === "md" ? createMarkdown().set({ html: true }).render(file.text) : sourceOf(file);
    expect(file.name).toBe(`a-b-evil-a-1-x.${format}`);
    expect(source).toContain("&lt;evil");
    expect(source).not.toMatch(/<evil|&x;|<img|javascript:|[^\P{Cc}\t\r\n]|\uffff/u);
  });

  it("loses no word of a long text", async () => {
    const words = Array.from({ length: 6000 }, (_, at) => `w${at}x`);
    const markdown = `${words.slice(0, 5000).join(" ")}\n\n| A | B |\n|-|-|\n| a | ${words.slice(5000).join(" ")} |`;
    const found = new Set(sourceOf(await runReport({ title: "T", markdown, format })).match(/w\d+x/g));
    expect(found.size).toBe(words.length);
  });

  it("shows a dataset that no block uses", async () => {
    const file = await runReport({ title: "T", markdown: "Text", format, data: { spare: [{ a: "kept" }] } });
    expect(sourceOf(file)).toContain("kept");
  });

  it.skipIf(format === "md")("takes the theme's logo, colour and font", async () => {
    const theme = { logo: LOGO, colors: ["#603"], font: "Georgia" };
    const source = sourceOf(await runReport({ title: "T", markdown: "## A\nText", format }, toolContext(), theme));
    for (const sign of [/660033/, /Georgia/, /data:image\/png|media\/[\w-]+\.png/]) expect(source).toMatch(sign);
  });
});

describe("HTML", { timeout: 60_000 }, () => {
  it("stands alone, with a policy, charts, and contents that lead somewhere", async () => {
    const { name, text } = await runReport(english, contextWithSources());
    expect(name).toBe("Charging-network-review-2026.html");
    expect(text).toContain("default-src 'none'");
    expect(text).not.toMatch(/<script|<link| src=|@import|NaN/);
    expect(text.match(/<figure class="chart">/g)).toHaveLength(6);
    expect(text.match(/<h1>/g)).toHaveLength(1);
    const targets = [...text.matchAll(/href="#([^"]+)"/g)].map(([, id]) => id);
    expect(targets).toContain("section-1");
    for (const id of targets) expect(text).toContain(`id="${id}"`);
  });
});

describe("Markdown", () => {
  it("reads back as the same text", async () => {
    const markdown =
      "**a `b` c** *d* ~~e~~ 2\\*3 snake_case [f](https://example.org/)\n\n3. g\n   - h\n\n> i\n\n````\n```\n````\n\n| A |\n|-|\n| j\\|k |";
    const { text } = await runReport({ title: "T", markdown, format: "md" });
    expect(createMarkdown().render(text)).toBe(createMarkdown().render(`# T\n${markdown}`));
  });

  it.each([
    "\n    ## Costs\n\n    Up[^s1][^s000000].\n  ",
    "## Costs\n    ### More\n    Up[^s1][^s000000].",
    "```markdown\n## Costs\nUp[^s1][^s000000].\n```",
    "## Costs\n~~~table\n| A |\n|-|\n| Up[^s1][^s000000]. |\n~~~",
  ])("reads and checks %j, which only looks like code", async (markdown) => {
    const { text } = await runReport({ title: "T", markdown, format: "md" }, contextWithSources());
    expect(text).toContain("\n## Costs\n");
    expect(text).toContain("Up\\[1].");
  });
});

describe("PPTX", { timeout: 60_000 }, () => {
  it("has native charts and tables, and none of the library's invalid XML", async () => {
    const file = await runReport({ ...english, format: "pptx" }, contextWithSources());
    const charts = parts(file, /charts\/chart\d+\.xml$/);
    expect(charts).toHaveLength(6);
    for (const chart of charts) {
      const axes = [...chart.matchAll(/<c:axId val="(\d+)"/g)].map(([, id]) => id);
      expect(axes).toHaveLength(new Set(axes).size * 2);
    }
    const slides = parts(file, /slides\/slide\d+\.xml$/).join("");
    expect(slides).toContain("<a:tbl>");
    expect(slides).not.toMatch(/<\/a:r><a:pPr|<p:pic>/);
  });

  it("keeps every shape on its slide, and repeats a table's header", async () => {
    const rows = Array.from({ length: 60 }, (_, at) => ({
      name: `Row ${at}`,
      note: "很长的说明。".repeat(at % 20),
      n: at,
    }));
    const markdown = `## A\n${"- An item of some length\n".repeat(50)}\n~~~table\n~~~\n~~~chart\n~~~`;
    const slides = parts(
      await runReport({ title: "T", markdown, format: "pptx", data: { rows } }),
      /slides\/slide\d+\.xml$/,
    );
    const boxes = [...slides.join("").matchAll(/<a:off x="\d+" y="(\d+)"\/>\s*<a:ext cx="\d+" cy="(\d+)"/g)];
    expect(boxes.length).toBeGreaterThan(10);
    for (const [, top, height] of boxes) expect(Number(top) + Number(height)).toBeLessThanOrEqual(6_858_000);
    for (const slide of slides.filter((each) => each.includes("<a:tbl>"))) expect(slide).toContain(">Note<");
  });

  it("says where the rest of a very long table is", async () => {
    const context = toolContext();
    const rows = Array.from({ length: 500 }, (_, n) => ({ n }));
    const file = await runReport({ title: "T", markdown: "", format: "pptx", data: { rows } }, context);
    expect(sourceOf(file)).toContain("The first 120 of 500 rows. All are in T-Rows.csv.");
    expect(context.noted[0]).toContain("T-Rows.csv");
    expect(context.written[0]?.text.trim().split("\r\n")).toHaveLength(501);
  });
});

it("gives DOCX real headings, lists, tables and charts", { timeout: 60_000 }, async () => {
  const [body] = parts(await runReport({ ...english, format: "docx" }, contextWithSources()), /word\/document\.xml$/);
  for (const sign of ['w:val="Heading1"', "<w:numPr>", "<w:tblHeader", "<c:chart "]) expect(body).toContain(sign);
});

describe("XLSX", { timeout: 60_000 }, () => {
  const sheetsOf = async (args: object) => {
    const { bytes } = await runReport({ title: "T", markdown: "", format: "xlsx", ...args }, contextWithSources());
    return readXlsxFile(Buffer.from(bytes));
  };

  it("types the cells of data, and writes no formula", async () => {
    const row = {
      n: 0.1 + 0.2,
      zip: "00123",
      on: "2026-02-03",
      bad: "2026-02-30",
      ok: true,
      f: "=1+1",
      odd: "1.234",
      fixed: "12.50",
    };
    const [first] = await sheetsOf({ data: { rows: [row] } });
    expect(first?.data[1]).toEqual([0.3, "00123", new Date("2026-02-03"), "2026-02-30", true, "=1+1", "1.234", 12.5]);
  });

  it("types the cells of a Markdown table, and keeps the text and the citations", async () => {
    const [prose, table] = await sheetsOf({
      markdown: "Intro\n\n## Costs\n| A | B |\n|-|-|\n| -$1,200.50 | **41%**[^s2] |",
    });
    expect(prose?.data.flat()).toContain("Intro");
    expect([table?.sheet, table?.data[1]]).toEqual(["Costs", [-1200.5, 0.41, "[1] https://example.com/stats/annual"]]);
  });

  it("leaves a German table's 1.234 as written", async () => {
    const [, table] = await sheetsOf({
      markdown: "Der Umsatz ist im Mai und im Juni gestiegen.\n\n| A |\n|-|\n| 1.234 |",
    });
    expect(table?.data[1]).toEqual(["1.234"]);
  });

  it("gives every sheet a name that Excel accepts", async () => {
    const data = Object.fromEntries(["a/b", "A:B", "history", "x".repeat(40)].map((name) => [name, [{ n: 1 }]]));
    expect((await sheetsOf({ data })).map(({ sheet }) => sheet)).toEqual([
      "a b",
      "A B (2)",
      "History (2)",
      `X${"x".repeat(30)}`,
      "Report",
    ]);
  });
});

describe("CSV", () => {
  const csv = (args: object, context = toolContext()) =>
    runReport({ title: "T", markdown: "", format: "csv", ...args }, context);

  it("opens in Excel with Chinese, with formulas defused and negative numbers whole", async () => {
    const values = ["=1+1", " @a", "-2+3", "a;=b", -5.5, "-12%", 'say "好", ok', 0.1 + 0.2];
    const { bytes, text } = await csv({
      data: { rows: [Object.fromEntries(values.map((value, at) => [`=c${at}`, value]))] },
    });
    expect([...bytes.slice(0, 3)]).toEqual([0xef, 0xbb, 0xbf]);
    expect(text).toMatch(/^'=c0,/);
    expect(text.split("\r\n")[1]).toBe(`'=1+1,' @a,'-2+3,"a;'=b",-5.5,-12%,"say ""好"", ok",0.3`);
  });

  it("writes a file for each of several tables, and says so", async () => {
    const context = toolContext();
    expect((await csv({ data: { a: [{ n: 1 }], b: [{ n: 2 }] } }, context)).name).toBe("T-A.csv");
    expect(context.noted).toEqual(["A CSV file holds one table, so each has its own: T-A.csv, T-B.csv."]);
  });

  it("writes the text when there is no table, and says so", async () => {
    const context = toolContext();
    expect((await csv({ markdown: "One\n\n- Two" }, context)).text).toBe("T\r\nOne\r\n• Two\r\n");
    expect(context.noted[0]).toContain("no table");
  });
});

it.each(reportFormatSchema.options)("refuses an empty %s report", async (format) => {
  await expect(runReport({ title: "T", markdown: " ", format })).rejects.toThrow(/would be empty/);
});

describe("a theme", () => {
  it.each([
    { logo: "./logo.png" },
    { logo: "data:image/png;base64,AAAA" },
    { colors: ['red"/>'] },
    { font: "a';}</style>" },
  ])("is refused with %j", (theme) => expect(themeSchema.safeParse(theme).success).toBe(false));

  it("names a logo that was cut short as the cause", async () => {
    await expect(runReport({ title: "T", markdown: "a" }, toolContext(), { logo: LOGO.slice(0, 40) })).rejects.toThrow(
      /theme.logo/,
    );
  });
});
