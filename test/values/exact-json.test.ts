import fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactJson, stringifyExactJson } from "../../shared/util/json.ts";
import { exactLines } from "../../shared/util/json-wire.ts";

test.each([
  ["[9007199254740991, 9007199254740992, -9007199254740993]", [2 ** 53 - 1, "9007199254740992", "-9007199254740993"]],
  ["[0.12345678901234567890, 12345678901234567890.5, 1e21]", [0.12345678901234568, 12345678901234567000, 1e21]],
  [
    String.raw`["a\\", 12345678901234567890, "\": 12345678901234567890"]`,
    ["a\\", "12345678901234567890", '": 12345678901234567890'],
  ],
])("%s", (text, value) => expect(parseExactJson(text)).toEqual(value));

test.each(["{12345678901234567890: 1}", "[012345678901234567890]"])("%s is still not JSON", (text) => {
  expect(() => parseExactJson(text)).toThrow(SyntaxError);
});

test("a string of millions of escapes is read", () => {
  const text = "\n".repeat(5_000_000);
  expect(parseExactJson(`[${JSON.stringify(text)},12345678901234567890]`)).toEqual([text, "12345678901234567890"]);
});

test("any JSON value comes back as it was, and a long integer as its digits, however a stream is cut", () => {
  const long = fc.bigInt({ min: 2n ** 53n, max: 2n ** 130n });
  fc.assert(
    fc.property(fc.jsonValue({ stringUnit: "grapheme" }), long, fc.nat(), (value, id, at) => {
      const line = `[${stringifyExactJson([value, Number(id)])},${id}]`;
      const expected = [JSON.parse(JSON.stringify([value, Number(id)])), String(id)];
      expect(parseExactJson(line)).toEqual(expected);
      const bytes = Buffer.from(`id: ${id}\ndata: ${line}`);
      const take = exactLines({ isEvents: true });
      const cut = at % bytes.length;
      const [first, data] = [take(bytes.subarray(0, cut)), take(bytes.subarray(cut)), take()]
        .join("")
        .split("\ndata: ");
      expect([first, JSON.parse(data)]).toEqual([`id: ${id}`, expected]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
