import { describe, expect, it } from "vitest";
import { chart, numbers, read, readWord } from "./office-samples.ts";
import { withPart, wordDocument } from "./samples.ts";

const run = (text: string, format = "") => `<w:r><w:rPr>${format}</w:rPr><w:t>${text}</w:t></w:r>`;
const p = (content: string, format = "") =>
  `<w:p><w:pPr>${format}</w:pPr>${content.startsWith("<") ? content : run(content)}</w:p>`;
const item = (list: number, level = 0) =>
  p("x", `<w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${list}"/></w:numPr>`);
const level = (at: number, format: string, pattern: string, more = "", start = 1) =>
  `<w:lvl w:ilvl="${at}"><w:start w:val="${start}"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${pattern}"/>${more}</w:lvl>`;
const numbering = (levels: string) =>
  `<w:numbering><w:abstractNum w:abstractNumId="0">${levels}</w:abstractNum>${[
    "",
    "",
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride>',
  ]
    .map((override, at) => `<w:num w:numId="${at + 1}"><w:abstractNumId w:val="0"/>${override}</w:num>`)
    .join("")}</w:numbering>`;
const lines = async (...args: Parameters<typeof readWord>) => (await readWord(...args)).text.split(/\n+ */);
const mark = (kind: string, form = "") =>
  `<w:r><w:fldChar w:fldCharType="${kind}"><w:ffData>${form}</w:ffData></w:fldChar></w:r>`;
const field = (code: string, result?: string, form = "") =>
  `${mark("begin", form)}<w:r><w:instrText>${code}</w:instrText></w:r>${result === undefined ? "" : mark("separate") + run(result)}${mark("end")}`;
const math = (tag: string, text: string) => `<m:${tag}><m:r><m:t>${text}</m:t></m:r></m:${tag}>`;

describe("list numbers in Word", () => {
  it("go on past other paragraphs, and restart only where told", async () => {
    const body = item(1) + p("Aside") + item(1) + item(2) + item(3) + item(3);
    expect(await lines(body, { numbering: numbering(level(0, "decimal", "%1.")) })).toEqual([
      "1. x",
      "Aside",
      "2. x",
      "3. x",
      "7. x",
      "8. x",
    ]);
  });

  it("have levels", async () => {
    const levels =
      level(0, "upperRoman", "Article %1") +
      level(1, "decimal", "%1.%2", "<w:isLgl/>") +
      level(2, "lowerLetter", "(%3)", '<w:lvlRestart w:val="1"/>');
    const body = [0, 1, 2, 1, 2, 0, 1, 2].map((at) => item(1, at)).join("");
    expect((await lines(body, { numbering: numbering(levels) })).join(" ")).toBe(
      "Article I x 1.1 x (a) x 1.2 x (b) x Article II x 2.1 x (a) x",
    );
  });

  it.each([
    ["lowerRoman", 4, "iv"],
    ["upperLetter", 28, "BB"],
    ["chineseCountingThousand", 12, "十二"],
    ["chineseCountingThousand", 105, "一百零五"],
    ["japaneseCounting", 105, "百五"],
    ["decimalEnclosedCircle", 3, "③"],
    ["ordinal", 112, "112th"],
    ["ordinalText", 21, "Twenty-first"],
    ["hebrew1", 15, "טו"],
  ])("are written in %s: %i is %s", async (format, start, label) => {
    expect(await lines(item(1), { numbering: numbering(level(0, format, "%1", "", start)) })).toEqual([`${label} x`]);
  });

  it("come from styles", async () => {
    const styles = `<w:styles><w:style w:styleId="H"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr></w:style>
      <w:style w:styleId="Own"><w:basedOn w:val="H"/></w:style></w:styles>`;
    const body =
      p("A", '<w:pStyle w:val="H"/>') +
      p("B", '<w:pStyle w:val="H"/><w:numPr><w:numId w:val="0"/></w:numPr>') +
      p("C", '<w:pStyle w:val="Own"/>');
    expect(await lines(body, { styles, numbering: numbering(level(0, "decimal", "%1")) })).toEqual([
      "# 1 A",
      "# B",
      "# 2 C",
    ]);
  });
});

describe("a Word document", () => {
  const up = '<w:vertAlign w:val="superscript"/>';
  it.each([
    ["10⁻⁶", run("10") + run("-", up) + run("6", up)],
    ["2^(1.5) H₂O", run("2") + run("1.5", up) + run(" H") + run("2", '<w:vertAlign w:val="subscript"/>') + run("O")],
    ["~~$500~~ $350", run("$5", "<w:strike/>") + run("00 ", "<w:dstrike/>") + run("$350", '<w:strike w:val="0"/>')],
    ["10⁶ kg", run("10") + run("6", '<w:position w:val="8"/>') + run(" kg", '<w:position w:val="1"/>')],
    ["Pay [hidden: never]", run("Pay ") + run("never", "<w:vanish/>")],
    [
      "✓ 5 μg",
      `<w:r><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>${run(" 5 ")}${run("m", '<w:rFonts w:ascii="Symbol"/>')}${run("g")}`,
    ],
    ["☒", field("FORMCHECKBOX", undefined, '<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>')],
    [
      "No",
      field(
        "FORMDROPDOWN",
        undefined,
        '<w:ddList><w:result w:val="1"/><w:listEntry w:val="Yes"/><w:listEntry w:val="No"/></w:ddList>',
      ),
    ],
    ["1,284.50", field("FORMTEXT", "1,284.50")],
    [
      "[not filled in: Name]",
      `<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>${run("Name")}</w:sdtContent></w:sdt>`,
    ],
    ["[Terms](https://example.com/t)", field('HYPERLINK "https://example.com/t"', "Terms")],
    [
      "[Terms](https://example.com/?a&b#c)",
      `<w:hyperlink r:id="hyperlink1" w:anchor="c">${run("Terms")}</w:hyperlink>`,
    ],
    ["f=0.015×b", math("oMath", "f=0.015×b")],
    ["2(1/(a+b))", `<m:oMath><m:r><m:t>2</m:t></m:r><m:f>${math("num", "1")}${math("den", "a+b")}</m:f></m:oMath>`],
    ["³√(x+1)", `<m:oMath><m:rad>${math("deg", "3")}${math("e", "x+1")}</m:rad></m:oMath>`],
    ["שלום 中文", run("שלום", "<w:rtl/>") + run(" 中文")],
  ])("shows %s", async (text, content) => {
    expect(await readWord(p(content), { hyperlink1: "https://example.com/?a&amp;b" })).toMatchObject({
      text,
      notes: [],
    });
  });

  it("loses nothing after a field that is never closed", async () => {
    expect(await lines(p(mark("begin")) + p("Later"))).toEqual(["Later"]);
  });

  it("shows tracked changes", async () => {
    expect(
      await readWord(p(`<w:del><w:r><w:delText>30</w:delText></w:r></w:del><w:ins>${run("45")}</w:ins>`)),
    ).toMatchObject({
      text: "~~30~~<ins>45</ins>",
      notes: [expect.stringMatching(/Tracked changes/)],
    });
  });

  it("gives headers, footers, notes, comments and text boxes once each", async () => {
    const box = `<w:drawing><w:txbxContent>${p("Box")}</w:txbxContent></w:drawing>`;
    const section =
      '<w:sectPr><w:headerReference r:id="header1"/><w:headerReference w:type="first" r:id="header2"/><w:footerReference r:id="footer1"/></w:sectPr>';
    const body = p(
      `${run("Text")}<w:r><w:footnoteReference w:id="5"/><w:endnoteReference w:id="5"/><w:commentReference w:id="0"/>
      <mc:AlternateContent><mc:Choice>${box}</mc:Choice><mc:Fallback>${box}</mc:Fallback></mc:AlternateContent></w:r>`,
      section,
    );
    expect(
      await lines(body + section, {
        header1: `<w:hdr>${p("Draft")}</w:hdr>`,
        header2: `<w:hdr>${p("Never shown")}</w:hdr>`,
        footer1: `<w:ftr>${p("Private")}</w:ftr>`,
        footnotes: `<w:footnotes><w:footnote w:id="5">${p("Foot")}</w:footnote></w:footnotes>`,
        endnotes: `<w:endnotes><w:endnote w:id="5">${p("End")}</w:endnote></w:endnotes>`,
        comments: `<w:comments><w:comment w:id="0" w:author="Legal">${p("Why?")}</w:comment></w:comments>`,
      }),
    ).toEqual([
      "Header: Draft",
      "Text[footnote 1][endnote i][comment 1]",
      "Box",
      "[footnote 1] Foot",
      "[endnote i] End",
      "[comment 1] Legal: Why?",
      "Footer: Private",
    ]);
  });

  it("keeps values under their headings, past merged, skipped and nested cells", async () => {
    const cell = (text: string, format = "", more = "") => `<w:tc><w:tcPr>${format}</w:tcPr>${more}${p(text)}</w:tc>`;
    const table = (...rows: string[]) => `<w:tbl>${rows.map((row) => `<w:tr>${row}</w:tr>`).join("")}</w:tbl>`;
    const body = table(
      cell("Area") + cell("2024", '<w:gridSpan w:val="2"/>'),
      cell("North", '<w:vMerge w:val="restart"/>') + cell("1") + cell("2"),
      cell("", "<w:vMerge/>") + cell("", "", table(cell("a") + cell("b"))) + cell("4"),
      `<w:trPr><w:gridBefore w:val="2"/></w:trPr>${cell("6")}`,
    );
    expect(await lines(body)).toEqual([
      "| Area | 2024 | 2024 |",
      "| --- | --- | --- |",
      "| North | 1 | 2 |",
      "| North | [a; b] | 4 |",
      "|  |  | 6 |",
    ]);
  });

  it("reads charts and alt text, and says once what it left out", async () => {
    const picture = (alt: string) =>
      `<w:drawing><wp:inline><wp:docPr descr="${alt}"/><pic:pic/></wp:inline></w:drawing>`;
    const body = p(
      `<w:r>${picture("Logo")}${picture("")}${picture("scan 1.png")}<w:object/><w:drawing><c:chart r:id="chart1"/></w:drawing></w:r>`,
    );
    expect(
      await readWord(body, { chart1: chart(numbers("cat", [45717], "d-mmm") + numbers("val", [3])) }),
    ).toMatchObject({
      text: expect.stringMatching(/^\[picture: Logo\].*\| kg \| 2025-03-01 \| 3 \|$/s),
      notes: ["a.docx: Left out 2 pictures with no alt text, 1 embedded object."],
    });
  });

  it("is refused when it is cut short or nested without end, and says when it is only a picture", async () => {
    const cut = withPart(await wordDocument("A", ["B"], [["c"]]), "word/document.xml", (xml) =>
      xml.slice(0, xml.indexOf("<w:tbl>")),
    );
    await expect(read("a.docx", cut)).rejects.toThrow(/cut short/);
    await expect(readWord("<w:sdt>".repeat(9999))).rejects.toThrow(/nested too deeply/);
    expect((await readWord(p("<w:r><w:drawing><pic:pic/></w:drawing></w:r>"))).notes.join()).toMatch(/OCR/);
  });
});
