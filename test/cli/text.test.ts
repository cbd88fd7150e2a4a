import { readdir, readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { readPlan, saveFile } from "../../clients/cli/input/files.ts";
import { param } from "../../clients/cli/input/options.ts";
import { safe } from "../../clients/cli/output/terminal.ts";
import { describePending } from "../../clients/cli/tasks/pending.ts";
import { jsonOrText } from "../../shared/util/exact-json.ts";
import { folderWith } from "./harness.ts";

test.each([
  ["5", 5],
  ["-0.5", -0.5],
  ["true", true],
  ["null", null],
  ['"5"', "5"],
  ['{"a": [1, "x y"]}', { a: [1, "x y"] }],
  ["[12345678901234567890]", ["12345678901234567890"]],
  ['{"price": 19.90, "2": "\\u00e9"}', { price: 19.9, 2: "é" }],
])("the parameter %s is JSON", (text, value) => expect(jsonOrText(text)).toEqual(value));

test.each(["00123", "1.10", "1e3", "-0", " 5", "", "12345678901234567890", "Paris"])(
  "the parameter '%s' stays text",
  (text) => expect(jsonOrText(text)).toBe(text),
);

test("a parameter splits at its first equals sign, and is given once", () => {
  expect(param("q=a=b", { n: 1 })).toEqual({ n: 1, q: "a=b" });
  expect(() => param("n=2", { n: 1 })).toThrow("given twice");
  expect(() => param("n")).toThrow("NAME=VALUE");
});

test("control characters are spelt out, and JSON keeps its value", () => {
  expect(safe("a\x1b[2J\x9b\rb\r\n\t中")).toBe("a\\u001b[2J\\u009b\\u000db\n\t中");
  const value = { text: "\x9b\x7f\x1b" };
  expect(JSON.parse(safe(JSON.stringify(value)))).toEqual(value);
});

test("an approval shows long arguments whole, and characters that would be invisible", () => {
  const args = { to: "a\u202eb\u{e0041}", memo: "x".repeat(5000) };
  const shown = describePending({ kind: "approval", tool: "pay", args });
  expect(shown).toContain("a\\u202eb\\udb40\\udc41");
  expect(shown).toContain(args.memo);
});

test("plans are read as editors save them", async () => {
  const text = '\ufeff// 你好\r\nanswer("é")\r\n';
  const utf16 = Buffer.from(text, "utf16le");
  const folder = await folderWith({ bom: text, little: utf16, big: Buffer.from(utf16).swap16() });
  for (const name of await readdir(folder)) expect(await readPlan(join(folder, name))).toBe('// 你好\nanswer("é")\n');
});

test("a saved file stays in its folder, replaces nothing and is not copied twice", async () => {
  const folder = await folderWith({ "a.txt": "mine" });
  const save = (text) => saveFile(folder, "../a.txt", Buffer.from(text));
  const paths = [await save("one"), await save("two"), await save("one")];
  expect(paths.map((path) => basename(path))).toEqual(["a-2.txt", "a-3.txt", "a-2.txt"]);
  expect(await readFile(join(folder, "a.txt"), "utf8")).toBe("mine");
});
