import { expect, it } from "vitest";
import { extractText } from "../../functions/execute/tools/files/extract.ts";
import { read } from "./office-samples.ts";

const EVERYWHERE = [
  ["4. a\n9. b\n10. c", '<ol start="4"><li>a<li value="9">b<li>c</ol>'],
  ["ii. a\ni. b", '<ol reversed type="i"><li>a<li>b</ol>'],
  ["AB. a", '<ol start="28" style="list-style-type: upper-alpha"><li>a</ol>'],
  ["1. a\n   a. b", '<ol><li>a<ol type="a"><li>b</ol></ol>'],
  ["10⁶ of H₂O, ~~$500~~ $350", "<p>10<sup>6</sup> of H<sub>2</sub>O, <s>$500</s> $350</p>"],
  ["~~30~~<ins>45</ins> days", "<p><del>30</del><ins>45</ins> days</p>"],
  [
    "10⁶ ~~old~~",
    '<style>.c1{vertical-align:super}</style><p>10<span class="c1">6</span> <span style="text-decoration:line-through">old</span></p>',
  ],
  ["☒ Tea ☐ Milk", '<p><input type="checkbox" checked>Tea <input type="checkbox">Milk</p>'],
  [
    "So 2(1/x²)",
    "<p>So <math><mn>2</mn><mrow><mfrac><mn>1</mn><msup><mi>x</mi><mn>2</mn></msup></mfrac></mrow></math></p>",
  ],
];

it.each([
  ...EVERYWHERE,
  [
    "Pay [12.50] in [EUR]",
    '<p>Pay <input value="12.50"><input type="hidden" value="k"> in <select><option>USD<option selected>EUR</select></p>',
  ],
  ["[hidden: 007]7", '<p><span style="display:none">007</span>7</p>'],
  [
    "| a | b |\n| --- | --- |\n| [1; 2] | ~~3~~ |",
    '<table><tr><th>a<th>b<tr><td><table><tr><td>1<td>2</table><td style="text-decoration:line-through">3</table>',
  ],
  [
    "| a | b |\n| --- | --- |\n| x | 1 |\n| x | 2 |\n| Sum | 3 |",
    "<table><thead><tr><th>a<th>b<tfoot><tr><td>Sum<td>3<tbody><tr><td rowspan=0>x<td>1<tr><td>2</table>",
  ],
])("an HTML file shows %j", async (text, html) => {
  expect(await read("a.html", html)).toMatchObject({ text, notes: [] });
});

it.each(EVERYWHERE)("a web page's article shows %j", async (expected, html) => {
  const prose = `<p>${"Prices rose again this month, the office said. ".repeat(20)}</p>`;
  const page = `<html><body><nav><a href="/">Home</a></nav><article>${prose}${html}${prose}</article></body></html>`;
  const { text } = await extractText(Buffer.from(page), { name: "a.html", url: "https://example.com/a" });
  // Cutting out the article adds spaces between some elements.
  expect(text.replaceAll(" ", "")).toContain(expected.replaceAll(" ", ""));
  expect(text).not.toContain("Home");
});

it("says which pictures an HTML file does not describe", async () => {
  expect((await read("a.html", '<p>A<img src="a.png"><img src="b.png" alt="">')).notes).toEqual([
    "a.html: Left out 1 picture with no alt text.",
  ]);
});

it("refuses a small table that merged cells would make vast", async () => {
  const html = `<table><tr><td rowspan=0>${"word ".repeat(9999)}<td>1${"<tr><td>2".repeat(999)}</table>`;
  await expect(read("a.html", html)).rejects.toMatchObject({ code: "file_too_large" });
});
