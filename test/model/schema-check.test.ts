import { expect, test } from "vitest";
import { compileSchema } from "../../shared/json-schema/check.ts";

test("each bad path is named, with the reason", () => {
  const check = compileSchema({
    type: "object",
    required: ["id"],
    additionalProperties: false,
    properties: { rows: { items: { properties: { unit: { enum: ["kg", "g"] } } } } },
  });
  expect(check({ rows: [{ unit: "lb" }], idd: 1 })).toBe(
    'id: is required; idd: is not a known field; rows[0].unit: must be one of ["kg","g"]',
  );
  expect(check(3)).toBe("the value: must be object");
});

test.each([
  [{ $schema: "http://json-schema.org/draft-07/schema#", items: [{ type: "string" }] }, ["a"], [1]],
  [{ items: [{ type: "string" }] }, ["a"], [1]],
  [{ prefixItems: [{ type: "string" }] }, ["a"], [1]],
  [{ $schema: "http://json-schema.org/draft-04/schema#", id: "old", type: "string" }, "a", 1],
  [{ pattern: "^\\p{L}+$" }, "搜索", "1"],
  [{ pattern: "^a\\_b$" }, "a_b", "ab"],
  [{ type: "string", nullable: true, "x-vendor": 1, format: "made-up" }, null, 1],
  [{ $id: "same", type: "string" }, "a", 1],
  [{ $id: "same", type: "number" }, 1, "a"],
  [{ $async: true, type: "string" }, "a", 1],
  [{ multipleOf: 0.01 }, 19.99, 19.995],
  [{ required: ["constructor"] }, { constructor: 1 }, {}],
])("%j takes %j and refuses %j", (schema, good, bad) => {
  expect(compileSchema(schema)(good)).toBeUndefined();
  expect(compileSchema(schema)(bad)).toBeTypeOf("string");
});

test("a value is neither coerced nor filled in", () => {
  const value = { n: "1" };
  expect(compileSchema({ properties: { n: { type: "number" }, m: { default: 2 } } })(value)).toBe("n: must be number");
  expect(value).toEqual({ n: "1" });
});

test("a long list of problems is cut short", () => {
  expect(compileSchema({ items: { type: "string" } })(Array(1000).fill(0))).toMatch(
    /\[7\]: must be string; and 992 more$/,
  );
});

test.each([{ type: "text" }, { $ref: "#/nowhere" }, { pattern: "(" }])("%j is a bad schema", (schema) => {
  expect(() => compileSchema(schema)).toThrow(expect.objectContaining({ code: "bad_schema" }));
});
