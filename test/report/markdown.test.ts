import { expect, it } from "vitest";
import { createMarkdown } from "../../shared/util/markdown.ts";

const render = (text: string, env = {}) => createMarkdown().renderInline(text, env);

it("keeps raw HTML as text, apart from a line break", () => {
  expect(render("<img src=x onerror=f()>a<br>b")).toBe("&lt;img src=x onerror=f()&gt;a<br>\nb");
});

it("shows an image as a link, so that nothing is loaded", () => {
  expect(render("![Plot](https://example.org/p.png)")).toBe(
    '<a href="https://example.org/p.png" rel="noopener noreferrer">Plot</a>',
  );
});

it.each([
  "javascript:f()",
  "JaVaScRiPt&#58;f()",
  "data:image/png;base64,AA",
  "file:///a",
  "ms-word:x",
  "//host/a",
  "\\\\\\\\host/a",
])("makes no link to %s", (url) => expect(render(`[a](${url}) ![b](${url})`)).not.toMatch(/<a |<img/));

it("links addresses but not file names", () => {
  expect(render("report.md https://example.org。好").match(/href="[^"]*"/g)).toEqual(['href="https://example.org"']);
});

it("reads emphasis that ends in Chinese punctuation", () => {
  expect(render("**注意：**这")).toBe("<strong>注意：</strong>这");
});

it("numbers citations when it is given the sources", () => {
  const sources = [{ id: "s1", title: '"A"', url: "javascript:f()" }];
  expect(render("Up[^s1] [^s2]", { sources })).toBe('Up<sup title="&quot;A&quot;">[1]</sup> [^s2]');
});
