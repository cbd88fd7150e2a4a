import { createHash } from "node:crypto";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { extractText } from "../../functions/execute/tools/files/extract.ts";
import { toolContext } from "../support/tool-context.ts";
import { pdf } from "./samples.ts";
import { readFile } from "./tools.ts";

vi.setConfig({ testTimeout: 120_000 });

const stream = (data: string, entries = "") => `<< /Length ${data.length} ${entries} >>\nstream\n${data}\nendstream`;
const hex = (text: string) => `<${Buffer.from(text, "utf16le").swap16().toString("hex")}>`;
const at = (x: number, y: number, text: string, size = 10) => `BT /F ${size} Tf ${x} ${y} Td (${text}) Tj ET\n`;
const lines = (x: number, y: number, texts: string[]) => texts.map((text, index) => at(x, y - 12 * index, text));

/** One page. The font H draws a to d as Hebrew letters and Z as ff, and V writes Japanese downwards. */
function page(content: string | string[], { entries = "", annotations = [], filter = "", trailer = "" } = {}) {
  const ids = annotations.map((_, index) => `${6 + index} 0 R`);
  const fields = ids.filter((_, index) => annotations[index].includes("/Widget"));
  const font = "/Type /Font /Subtype /Type1 /BaseFont /Helvetica";
  const objects = [
    `<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [${fields.join(" ")}] >> >>`,
    "<< /Type /Pages /Count 1 /Kids [3 0 R] >>",
    `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Annots [${ids.join(" ")}] ${entries}
      /Resources << /Font << /F << ${font} >> /H << ${font} /ToUnicode 5 0 R >>
      /V << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-V /DescendantFonts [
        << /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3
           /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> >> ] >> >> >> >>`,
    stream([content].flat().join(""), filter),
    stream("begincmap 1 beginbfrange <61> <64> <05D0> endbfrange 1 beginbfchar <5A> <00660066> endbfchar endcmap"),
    ...annotations.map((annotation) => `<< /Type /Annot ${annotation} >>`),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R ${trailer} >>\n%%EOF`, "latin1");
}

const read = (file: Buffer) => readFile(toolContext({ files: { "a.pdf": file } }), { name: "a.pdf" });
const textOf = async (...args: Parameters<typeof page>) => (await read(page(...args))).text;

describe("text in a PDF", () => {
  it.each([
    ["a shadow", [at(50, 700, "Total 1100"), at(51, 699, "Total 1100")], "Total 1100"],
    [
      "bold, drawn last",
      [at(50, 700, "Sum"), ...lines(50, 680, [..."abcdefg"]), at(50.3, 700, "Sum")],
      [..."Sabcdefg"].join("\n").replace("S", "Sum"),
    ],
    ["figures that touch", [at(61.5, 700, "340"), at(50, 680, "x"), at(50, 700, "12")], "12 340\nx"],
    ["Hebrew in brackets", "BT /H 10 Tf 50 700 Td (\\)dc\\( \\(ba\\)) Tj ET", "(אב) (גד)"],
    ["a justified line", "BT /F 10 Tf 30 Tw 50 700 Td (spread far apart) Tj ET", "spread far apart"],
    ["one glyph for two letters", "BT /H 10 Tf 50 700 Td (oZer) Tj ET", "offer"],
    ["a ligature", at(50, 700, "of\\256ce"), "office"],
    ["an accent drawn apart", "BT /F 10 Tf 50 700 Td [(caf) -100 (\\302) 433 (e)] TJ ET", "café"],
    ["spaced letters", "BT /F 10 Tf 2 Tc 50 700 Td (WIDE TYPE) Tj ET", "WIDE TYPE"],
    ["a power", [at(50, 700, "10"), at(61.2, 704, "6", 7), at(68, 700, "cells")], "10⁶ cells"],
    ["a rise at full size", "BT /F 10 Tf 50 700 Td (10) Tj 4 Ts (-3) Tj ET", "10⁻³"],
    ["a raised letter", [at(50, 700, "2"), at(55.6, 704, "n", 7)], "2^n"],
    ["an ordinal", [at(50, 700, "2"), at(55.6, 704, "nd", 7)], "2nd"],
    ["a footnote", [at(50, 704, "1", 7), at(54, 700, "2020 prices")], "¹2020 prices"],
    ["a slant", "BT /F 10 Tf .7 .7 -.7 .7 50 500 Tm (Draft copy) Tj ET", "Draft copy"],
    [
      "leaning lines",
      ["BT /F 10 Tf 1 .02 -.02 1 50 700 Tm (First) Tj ET\n", at(50, 686, "Second line")],
      "First\nSecond line",
    ],
    ["Hebrew around a number", "BT /H 10 Tf 50 700 Td (dc 12.5 ba) Tj ET", "אב 12.5 גד"],
    [
      "vertical writing",
      `BT /V 10 Tf 300 700 Td ${hex("日本語")} Tj -15 0 Td ${hex("縦書き")} Tj ET`,
      "日本語\n縦書き",
    ],
  ])("reads %s", async (_, content, text) => {
    expect(await read(page(content))).toMatchObject({ text, notes: [] });
  });

  const left = [
    "The first column begins here and",
    "runs on over several lines until",
    "it comes to an end at the foot.",
  ];
  const right = [
    "The second column starts at the",
    "top again and it is read only after",
    "the first one has been finished.",
  ];
  it.each([
    ["in turn", [...lines(50, 700, left), ...lines(300, 700, right)]],
    ["right first, out of level", [...lines(300, 695, right), ...lines(50, 700, left)]],
    [
      "line by line",
      left.flatMap((text, index) => [at(50, 700 - 12 * index, text), at(300, 700 - 12 * index, right[index])]),
    ],
  ])("reads columns of prose drawn %s", async (_, content) => {
    const text = await textOf([at(50, 760, "Head"), at(400, 760, "7"), ...content, at(50, 40, "Foot")]);
    expect(text.split("\n")).toEqual(["Head\t7", ...left, ...right, "Foot"]);
  });
});

describe("tables in a PDF", () => {
  const cells = [
    ...[at(50, 700, "Item"), at(200, 700, "Qty"), at(300, 700, "Price")],
    ...[at(50, 685, "Pears"), at(250, 685, "12"), at(345, 685, "340")],
    ...[at(50, 670, "Plums"), at(356, 670, "7")],
    ...[at(255, 655, "3"), at(350, 655, "15")],
  ];
  const turns = ["1 0 0 1 0 0", "0 1 -1 0 750 0", "-1 0 0 -1 600 800", "0 -1 1 0 -200 800"];

  it("keep rows and blank cells, in any order of drawing and at any turn", async () => {
    const orders = fc.shuffledSubarray(cells, { minLength: cells.length });
    const property = fc.asyncProperty(orders, fc.nat(3), fc.nat(3), async (order, turn, rotate) => {
      expect(await textOf([`${turns[turn]} cm\n`, ...order], { entries: `/Rotate ${90 * rotate}` })).toBe(
        "Item\tQty\tPrice\nPears\t12\t340\nPlums\t\t7\n\t3\t15",
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
  });

  it("keep a wrapped cell whole", async () => {
    const row = (y, name, price) => [...lines(50, y, name), at(300, y, price)];
    const content = [...row(700, ["Item"], "Price"), ...row(680, ["Pears in a", "wooden box"], "12")];
    expect(await textOf(content)).toBe("Item\tPrice\nPears in a wooden box\t12");
  });

  it("keep headings that stand on end above their columns", async () => {
    const onEnd = (x, text) => `BT /F 10 Tf 0 1 -1 0 ${x} 700 Tm (${text}) Tj ET\n`;
    const content = [
      at(50, 700, "Region name"),
      onEnd(208, "May"),
      onEnd(308, "June"),
      at(50, 685, "North"),
      at(300, 685, "4"),
    ];
    expect(await textOf(content)).toBe("Region name\tMay\tJune\nNorth\t\t4");
  });
});

describe("forms and comments in a PDF", () => {
  it.each([
    ["/FT /Tx /V (1,284.50)", "1,284.50"],
    ["/FT /Btn /V /Yes /AS /Yes", "[x]"],
    ["/FT /Btn /V /Yes", "[x]"],
    ["/FT /Btn /V /Off", "[ ]"],
    ["/FT /Btn", "[ ]"],
    ["/FT /Btn /Ff 32768 /V /Other /AS /Off", "[ ]"],
    ["/FT /Ch /Ff 131072 /Opt [[(no) (Norway)] [(it) (Italy)]] /V (it)", "Italy"],
    ["/FT /Ch /Ff 2097152 /Opt [(a) (b) (c)] /V [(a) (c)]", "a, c"],
    ["/FT /Tx /Ff 8192 /V (secret)", "••••"],
  ])("puts %s, with no saved appearance, beside its label", async (field, value) => {
    const annotations = [`/Subtype /Widget /T (f) /Rect [200 675 300 693] ${field}`];
    const content = [at(50, 700, "Before"), at(50, 680, "Label"), at(50, 650, "After")];
    expect(await textOf(content, { annotations })).toBe(`Before\nLabel\t${value}\nAfter`);
  });

  it("reads what is typed on, struck out or commented, but not what is hidden", async () => {
    const annotations = [
      "/Subtype /FreeText /Rect [50 600 200 620] /Contents (Typed on)",
      "/Subtype /Text /Rect [0 0 9 9] /T (Reviewer) /Contents (Too low)",
      "/Subtype /StrikeOut /Rect [49 697 73 710] /QuadPoints [49 710 73 710 49 697 73 697]",
      "/Subtype /Widget /FT /Tx /T (f) /F 2 /V (Hidden) /Rect [0 0 9 9]",
    ];
    expect(await textOf(at(50, 700, "$500 $350"), { annotations })).toBe(
      '$500 $350\nTyped on\n[Comment by Reviewer: Too low]\n[Struck out: "$500"]',
    );
  });
});

describe("a PDF file", () => {
  it("gives its title, and a note for text beyond the page", async () => {
    const file = page([at(50, 700, "Seen"), at(700, 700, "Unseen")], {
      trailer: "/Info 6 0 R",
      annotations: ["/Title (Accounts)"],
    });
    expect(await extractText(file, { name: "a.pdf" })).toMatchObject({
      text: "Seen",
      title: "Accounts",
      notes: [expect.stringContaining("beyond the edge")],
    });
  });

  it("opens with only an owner's password", async () => {
    const md5 = (...parts) => createHash("md5").update(Buffer.concat(parts)).digest();
    const rc4 = (key: Buffer, data: Buffer) => {
      const box = Array.from({ length: 256 }, (_, index) => index);
      let j = 0;
      const swap = (i, extra) => {
        j = (j + box[i] + extra) % 256;
        [box[i], box[j]] = [box[j], box[i]];
        return box[(box[i] + box[j]) % 256];
      };
      for (let i = 0; i < 256; i++) swap(i, key[i % key.length]);
      j = 0;
      return Buffer.from(data.map((byte, index) => byte ^ swap(index + 1, 0)));
    };
    const padding = Buffer.from("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a", "hex");
    const owner = Buffer.alloc(32, "a");
    const key = md5(padding, owner, Buffer.from("c0ffffff", "hex"), owner).subarray(0, 5);
    const content = rc4(md5(key, Buffer.from([4, 0, 0, 0, 0])).subarray(0, 10), Buffer.from(at(50, 700, "No copying")));
    const user = rc4(key, padding).toString("hex");
    const trailer = `/Encrypt << /Filter /Standard /V 1 /R 2 /O (${owner}) /U <${user}> /P -64 >> /ID [(${owner}) (${owner})]`;
    expect(await textOf(content.toString("latin1"), { trailer })).toBe("No copying");
  });

  it("is read to its last page", async () => {
    const { text, pages } = await read(pdf(Array.from({ length: 1100 }, (_, index) => `Page ${index + 1}`)));
    expect([pages, text.slice(-9)]).toEqual([1100, "Page 1100"]);
  });

  it("is refused if it swells past the memory limit, and harms no other file", async () => {
    const bomb = page(deflateSync(Buffer.alloc(600 * 2 ** 20, " "), { level: 1 }).toString("latin1"), {
      filter: "/Filter /FlateDecode",
    });
    const results = await Promise.allSettled([bomb, Buffer.from("%PDF-1.4 junk"), pdf(["Fine"])].map(read));
    expect(results).toMatchObject([
      { reason: { code: "file_too_large" } },
      { reason: { message: expect.stringContaining("corrupt") } },
      { value: { text: "Fine" } },
    ]);
  });
});

describe("a drawing in a PDF", () => {
  it.each([
    ["a line through words", "50 703 m 89 703 l S", "~~Fee 500~~ 350"],
    ["a thin bar through a word", "70 702.5 17 .6 re f", "Fee ~~500~~ 350"],
    ["an underline", "50 699 m 89 699 l S", "Fee 500 350"],
    ["a rule across the page", "10 703 m 500 703 l S", "Fee 500 350"],
    ["a tick", "36 704 m 39 700 l 45 709 l S", "✓ Fee 500 350"],
    ["an arrowhead", "36 706 m 40 700 l 44 706 l S", "Fee 500 350"],
  ])("that is %s is read as it is seen", async (_, drawing, expected) => {
    expect(await textOf([at(50, 700, "Fee 500 350"), drawing])).toBe(expected);
  });
});
