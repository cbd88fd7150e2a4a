import { compileSchema } from "../../../shared/json-schema/check.ts";
import { BOUND_KEYWORDS, followRef, mapSchema, mapValues, standardTypes } from "../../../shared/json-schema/walk.ts";
import { canonical, isLongInteger, isObject, type Json, type JsonObject } from "../../../shared/util/json.ts";

type Test = (value: Json) => boolean;

const known = new WeakMap<JsonObject, JsonObject>();

const isSchema: Test = (value) => isObject(value) || typeof value === "boolean";
const isSchemaList: Test = (value) => Array.isArray(value) && value.length > 0 && value.every(isSchema);
const isNumber: Test = (value) => typeof value === "number" || isLongInteger(value);
const isString: Test = (value) => typeof value === "string";

/** Another dialect's pattern, such as Python's `\A`, may compile without the Unicode flag and mean something else. */
function isPattern(value: Json): boolean {
  try {
    return typeof value === "string" && new RegExp(value, "u").unicode;
  } catch {
    return false;
  }
}

const each = (keywords: string, test: Test): [string, Test][] => keywords.split(" ").map((name) => [name, test]);

const WELL_FORMED = new Map<string, Test>([
  ...each(`${BOUND_KEYWORDS.join(" ")} minLength maxLength minItems maxItems`, isNumber),
  ...each("minProperties maxProperties minContains maxContains", isNumber),
  ...each("not if then else contains propertyNames additionalProperties additionalItems", isSchema),
  ...each("unevaluatedProperties unevaluatedItems", isSchema),
  ...each("allOf anyOf oneOf prefixItems", isSchemaList),
  ...each("properties patternProperties dependencies dependentRequired dependentSchemas", isObject),
  ...each("format $schema $ref", isString),
  ...each("uniqueItems nullable", (value) => typeof value === "boolean"),
  ["items", (value) => isSchema(value) || isSchemaList(value)],
  ["required", (value) => Array.isArray(value) && value.every(isString)],
  ["enum", (value) => Array.isArray(value) && value.length > 0],
  ["multipleOf", (value) => typeof value === "number" && value > 0],
  ["pattern", isPattern],
]);

/**
 * As much of a server's schema as can be checked. A rule that cannot be read is left to the server, and the rest still
 * hold, so the result never refuses a value that the server might take.
 */
export function checkableSchema(schema: JsonObject): JsonObject {
  const checkable = known.get(schema) ?? loosened(schema);
  known.set(schema, checkable);
  return checkable;
}

function loosened(schema: JsonObject): JsonObject {
  const isLocal = (ref: Json): boolean => isSchema(followRef(schema, String(ref)) ?? null);
  // References are the one part that can be judged only by compiling, so fewer are kept at each try.
  const tries: ((keyword: string, value: Json) => boolean)[] = [
    () => true,
    (keyword, value) => keyword === "$defs" || (keyword === "$ref" && isLocal(value)),
    () => false,
  ];
  for (const keeps of tries) {
    const readable = mapSchema(schema, (part) => readablePart(part, keeps));
    const candidate = canonical(readable) === canonical(schema) ? schema : mapSchema(readable, withoutExclusions);
    try {
      compileSchema(candidate);
      return candidate;
    } catch {}
  }
  return {};
}

function readablePart(given: JsonObject, keeps: (keyword: string, value: Json) => boolean): JsonObject {
  const part = Object.fromEntries(
    Object.entries(given).filter(
      ([keyword, value]) =>
        (WELL_FORMED.get(keyword)?.(value) ?? true) && (keyword[0] !== "$" || keeps(keyword, value)),
    ),
  );
  const type = standardTypes(part.type);
  if (type) part.type = type;
  else delete part.type;
  if (!type || (part.nullable === false && [type].flat().includes("null"))) delete part.nullable;
  if (isObject(part.properties)) part.properties = mapValues(part.properties, (item) => (isSchema(item) ? item : {}));
  if (!Object.keys(part.patternProperties ?? {}).every(isPattern)) {
    delete part.patternProperties;
    delete part.additionalProperties;
  }
  return part;
}

/** Under these keywords, a part that has been loosened would refuse more, not less. */
function withoutExclusions(part: JsonObject): JsonObject {
  const { not: _not, if: _if, then: _then, else: _else, unevaluatedProperties: _rest, oneOf, ...kept } = part;
  return oneOf ? { anyOf: oneOf, ...kept } : kept;
}
