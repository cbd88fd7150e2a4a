import { describe, expect, it } from "vitest";
import { chart, numbers, points, readSlide } from "./office-samples.ts";

const run = (text: string, format = "", inner = "") => `<a:r><a:rPr ${format}>${inner}</a:rPr><a:t>${text}</a:t></a:r>`;
const p = (runs: string, bullet = "", level = 0) => `<a:p><a:pPr lvl="${level}">${bullet}</a:pPr>${runs}</a:p>`;
const shape = (paragraphs: string, about = "") =>
  `<p:sp><p:nvSpPr>${about}</p:nvSpPr><p:txBody>${paragraphs}</p:txBody></p:sp>`;
const lines = async (...args: Parameters<typeof readSlide>) => (await readSlide(...args)).text.split(/\n+/).slice(1);

describe("a slide", () => {
  it("numbers its lists", async () => {
    const outer = p(run("x"), '<a:buAutoNum type="arabicPeriod" startAt="4"/>');
    const inner = p(run("y"), '<a:buAutoNum type="alphaLcParenBoth"/>', 1);
    expect(await lines(shape(outer + inner + inner + p("") + outer + inner))).toEqual([
      "4. x",
      "  (a) y",
      "  (b) y",
      "5. x",
      "  (a) y",
    ]);
  });

  it("takes numbering and fixed text from its layout", async () => {
    const holder = '<p:nvPr><p:ph idx="1"/></p:nvPr>';
    const style = '<a:lstStyle><a:lvl1pPr><a:buAutoNum type="romanUcPeriod"/></a:lvl1pPr></a:lstStyle>';
    const slideLayout = `<p:sldLayout><p:cSld><p:spTree>${shape(style + p(run("Click to edit")), holder)}${shape(p(run("Draft")))}</p:spTree></p:cSld></p:sldLayout>`;
    expect(await lines(shape(p(run("x")) + p(run("y")) + p(run("z"), "<a:buNone/>"), holder), { slideLayout })).toEqual(
      ["I. x", "II. y", "z", "Draft"],
    );
  });

  it("shows marks, ticks, equations and links, in groups too", async () => {
    const text = [
      p(run("10") + run("6", 'baseline="30000"') + run(" $5", 'strike="sngStrike"')),
      p(run("Done"), '<a:buFont typeface="Wingdings"/><a:buChar char="ü"/>'),
      p("<a14:m><m:oMath><m:r><m:t>f=2b</m:t></m:r></m:oMath></a14:m>"),
      p(run("Prices", "", '<a:hlinkClick r:id="hyperlink1"/>')),
    ].join("");
    expect(await lines(`<p:grpSp>${shape(text)}</p:grpSp>`, { hyperlink1: "https://example.com/p" })).toEqual([
      "10⁶ ~~$5~~",
      "✓ Done",
      "f=2b",
      "[Prices](https://example.com/p)",
    ]);
  });

  it("says what is hidden", async () => {
    const { text } = await readSlide(shape(p(run("Old")), '<p:cNvPr hidden="1"/>'), {}, 'show="0"');
    expect(text).toBe("## Slide 1 (hidden)\n\n[hidden: Old]");
  });

  it("gives SmartArt as an outline", async () => {
    const nodes = ["Sales", "Board", "Legal"].map(
      (name) => `<dgm:pt modelId="${name}"><dgm:t>${p(run(name))}</dgm:t></dgm:pt>`,
    );
    const link = (from: string, to: string, order: number) =>
      `<dgm:cxn srcId="${from}" destId="${to}" srcOrd="${order}"/>`;
    const diagramData = `<dgm:dataModel><dgm:pt modelId="0" type="doc"/>${nodes.join("")}${link("0", "Board", 0)}${link("Board", "Sales", 1)}${link("Board", "Legal", 0)}</dgm:dataModel>`;
    expect(await lines('<dgm:relIds r:dm="diagramData"/>', { diagramData })).toEqual([
      "- Board",
      "  - Legal",
      "  - Sales",
    ]);
  });
});

describe("a chart", () => {
  const levels = `<c:cat><c:lvl>${points(["Q3", "Q4", "Q1"])}</c:lvl><c:lvl>${points({ 0: 2024, 2: 2025 })}</c:lvl></c:cat>`;
  const waterfall = `<cx:chartSpace><cx:chartData><cx:data id="0"><cx:strDim><cx:lvl><cx:pt idx="0">Tax</cx:pt></cx:lvl></cx:strDim>
    <cx:numDim><cx:lvl><cx:pt idx="0">-5</cx:pt></cx:lvl></cx:numDim></cx:data></cx:chartData>
    <cx:series><cx:tx><cx:v>kg</cx:v></cx:tx><cx:dataId val="0"/></cx:series></cx:chartSpace>`;
  it.each([
    ["dates", chart(numbers("cat", ["45717.0"], "yyyy\\-mm\\-dd") + numbers("val", [1])), ["2025-03-01 | 1"]],
    [
      "dates from 1904",
      chart(numbers("cat", [44255], "mmm yy") + numbers("val", [1]), '<c:date1904 val="1"/>'),
      ["2025-03-01 | 1"],
    ],
    [
      "levels and gaps",
      chart(levels + numbers("val", { 0: 1, 2: 3 })),
      ["2024 / Q3 | 1", "2024 / Q4 | ", "2025 / Q1 | 3"],
    ],
    [
      "bubbles",
      chart(numbers("xVal", [1.5]) + numbers("yVal", ["4.4000000000000004"]) + numbers("bubbleSize", [9])),
      ["1.5 | 4.4 | 9"],
    ],
    ["a waterfall", waterfall, ["Tax | -5"]],
  ])("gives %s", async (_, chart1, rows) => {
    expect((await lines('<c:chart r:id="chart1"/>', { chart1 })).slice(3)).toEqual(
      rows.map((row) => `| kg | ${row} |`),
    );
  });
});
