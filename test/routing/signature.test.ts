import fc from "fast-check";
import { expect, test } from "vitest";
import type { ToolSpec } from "../../shared/config/tool.ts";
import { signatureOf } from "../../shared/tools/signature.ts";
import type { Json, JsonObject } from "../../shared/util/json.ts";

const object = (properties: JsonObject, required: string[] = []) => ({ type: "object", properties, required });
const tool = (more: Partial<ToolSpec>): ToolSpec => ({
  name: "f",
  description: "",
  parameters: object({}),
  effect: "read",
  ...more,
});
const string = { type: "string" };

test("shows a call, its result and its purpose on one line", () => {
  const spec = tool({
    name: "flight_search",
    description: "Finds\n  flights.",
    parameters: object({ from: string, to: string, day: { ...string, description: "ISO date" } }, ["from", "to"]),
    returns: { type: "array", items: object({ no: string, price: { type: "number" } }, ["no", "price"]) },
  });
  expect(signatureOf(spec)).toBe(
    "flight_search({from: string, to: string, day?: string /* ISO date */}) -> {no: string, price: number}[] // Finds flights.",
  );
});

test.each([
  ["crm.find", "crm.find()"],
  ["crm.delete", "crm.delete()"],
  ["文本字数计算工具", "文本字数计算工具()"],
  ["files.read-text", 'tools["files.read-text"]()'],
  ['say "hi"', 'tools["say \\"hi\\""]()'],
  ["delete", 'tools["delete"]()'],
])("calls %s as JavaScript allows", (name, expected) => {
  expect(signatureOf(tool({ name }))).toBe(expected);
});

test.each<[Json, string]>([
  [{ enum: ["a", 1], default: "a" }, '"a"|1 = "a"'],
  [{ const: false }, "false"],
  [{ type: ["integer", "null"] }, "int|null"],
  [{ ...string, nullable: true }, "string|null"],
  [{ type: "array", items: { anyOf: [string, { type: "number" }] } }, "(string|number)[]"],
  [{ type: "array", items: string, enum: ["a", "b"] }, '("a"|"b")[]'],
  [{ type: "array", prefixItems: [string, { type: "boolean" }] }, "[string, boolean]"],
  [{ type: "object", additionalProperties: string }, "{[key: string]: string}"],
  [{ allOf: [object({ a: string }, ["a"]), object({ "b-c": string })] }, '{a: string, "b-c"?: string}'],
  [
    { ...object({ a: string, b: string }), oneOf: [{ required: ["a"] }, { required: ["b"] }] },
    "{a: string, b?: string}|{a?: string, b: string}",
  ],
  [{ ...string, format: "date-time" }, "string /* date-time */"],
  [{ type: "integer", minimum: 1, maximum: Number.MAX_SAFE_INTEGER }, "int /* >=1 */"],
  [{ ...string, description: "Such as */*" }, "string /* Such as * /* */"],
  [{ ...string, description: "The value." }, "string"],
  [{ type: "dict" }, "object"],
  [{ type: "float" }, "number"],
  [{ type: "tuple", items: { type: "str" } }, "string[]"],
  [{ $ref: "#/$defs/missing" }, "any"],
  [true, "any"],
])("writes %j as %s", (value, expected) => {
  expect(signatureOf(tool({ parameters: object({ value }, ["value"]) }))).toBe(`f({value: ${expected}})`);
});

test("follows references, and stops at a cycle", () => {
  const node = { $ref: "#/$defs/node" };
  const parameters = { ...object({ a: node, b: node }), $defs: { node: object({ next: node }) } };
  expect(signatureOf(tool({ parameters }))).toBe("f({a?: {next?: {/* recursive */}}, b?: {next?: {/* recursive */}}})");
});

test("stays bounded when references double at each level", () => {
  const level = (n: number) => ({ $ref: `#/$defs/${n}` });
  const $defs = Object.fromEntries(
    Array.from({ length: 40 }, (_, n) => [n, object({ a: level(n + 1), b: level(n + 1) }, ["a", "b"])]),
  );
  expect(signatureOf(tool({ parameters: { ...level(0), $defs } })).length).toBeLessThan(2000);
});

test("gives up words before parameters, and keeps how a value is written", () => {
  const day = { ...string, description: `${"Some day or other ".repeat(20)}in the format 'DD/MM/YYYY'.` };
  const spec = tool({ description: "Books a room. ".repeat(500), parameters: object({ day, note: string }, ["day"]) });
  expect(signatureOf(spec, { maxChars: 66 })).toBe("f({day: string /* DD/MM/YYYY */, note?: string}) // Books a…");
});

test("fits its limit in bytes, unless the required parameters alone do not", () => {
  const words = fc.string({ unit: "grapheme", maxLength: 200, size: "max" });
  const parameter = fc.record({ description: words, required: fc.boolean() });
  fc.assert(
    fc.property(words, fc.array(parameter, { maxLength: 60, size: "max" }), (description, list) => {
      const properties = Object.fromEntries(list.map(({ description }, n) => [`p${n}`, { ...string, description }]));
      const required = list.flatMap(({ required }, n) => (required ? [`p${n}`] : []));
      const line = signatureOf(tool({ description, parameters: object(properties, required) }), { maxChars: 300 });
      for (const name of required) expect(line).toContain(`${name}: string`);
      expect(line).not.toMatch(/[\n\r]|\p{Cs}/u);
      expect(Buffer.byteLength(line)).toBeLessThanOrEqual(Math.max(300, 13 * required.length + 10));
    }),
    { seed: 1, numRuns: 40 },
  );
});
