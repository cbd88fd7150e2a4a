import { _, type Ajv, type KeywordCxt } from "ajv";
import { isLongInteger } from "../util/exact-json.ts";
import type { Json, JsonObject } from "../util/json.ts";
import { BOUND_KEYWORDS, mapSchema } from "./walk.ts";

// An integer past 2^53 is held as a string. This teaches Ajv to take one where a schema asks for a number. A validator
// is called on a list, to which it adds the JSON pointer of each string that it took so.

const KEYWORD = "errand:numeric";

const BOUNDS: Record<(typeof BOUND_KEYWORDS)[number], [string, (value: bigint, bound: bigint | number) => boolean]> = {
  minimum: [">=", (value, bound) => value >= bound],
  maximum: ["<=", (value, bound) => value <= bound],
  exclusiveMinimum: [">", (value, bound) => value > bound],
  exclusiveMaximum: ["<", (value, bound) => value < bound],
};

/** Lets a string into each numeric type, for the keyword to judge. */
export function admittingDigits(schema: JsonObject): JsonObject {
  return mapSchema(schema, (part) => {
    const types = [part.type ?? []].flat();
    if (types.includes("string") || !types.some((type) => type === "integer" || type === "number")) return part;
    const rules = [...BOUND_KEYWORDS, "multipleOf", "type"].filter((keyword) => keyword in part);
    // As text, so that no later walk takes the rules for a schema.
    const original = JSON.stringify(Object.fromEntries(rules.map((keyword) => [keyword, part[keyword]])));
    return { ...part, type: [...types, "string"], [KEYWORD]: original };
  });
}

export function withDigitKeywords<T extends Pick<Ajv, "addKeyword" | "removeKeyword">>(ajv: T): T {
  ajv.addKeyword({ keyword: KEYWORD, type: "string", compile: digitsCheck });
  for (const keyword of ["anyOf", "oneOf"]) {
    ajv.removeKeyword(keyword);
    const error = { message: `must match a schema in ${keyword}` };
    ajv.addKeyword({ keyword, schemaType: "array", trackErrors: true, error, code: chooseBranch });
  }
  return ajv;
}

type DigitsCheck = {
  (this: string[], data: string, place?: { instancePath: string }): boolean;
  errors?: { keyword: string; message: string; params: object }[];
};

function digitsCheck(original: string): DigitsCheck {
  const rules: JsonObject = JSON.parse(original);
  const check: DigitsCheck = function (data, place) {
    const message = isLongInteger(data) ? brokenRule(BigInt(data), rules) : `must be ${rules.type}`;
    if (message) check.errors = [{ keyword: KEYWORD, message, params: {} }];
    else this.push(place?.instancePath ?? "");
    return !message;
  };
  return check;
}

function brokenRule(value: bigint, rules: JsonObject): string | undefined {
  const exact = (rule: Json | undefined): bigint | number => (isLongInteger(rule) ? BigInt(rule) : Number(rule));
  for (const keyword of BOUND_KEYWORDS) {
    const [sign, holds] = BOUNDS[keyword];
    if (keyword in rules && !holds(value, exact(rules[keyword]))) return `must be ${sign} ${rules[keyword]}`;
  }
  const step = rules.multipleOf as number;
  return Number.isInteger(step) && step > 0 && value % BigInt(step) !== 0n ? `must be multiple of ${step}` : undefined;
}

/**
 * Keeps the pointers of one branch only: of those that fit, the one that takes the fewest strings as numbers.
 * Digits fit both "string" and "integer", so more than one branch of a `oneOf` may fit.
 */
function chooseBranch(cxt: KeywordCxt): void {
  const { gen, keyword, schema } = cxt;
  const start = gen.const("start", _`this.length`);
  const best = gen.let("best");
  const fits = gen.name("fits");
  for (const schemaProp of (schema as Json[]).keys()) {
    cxt.mergeValidEvaluated(cxt.subschema({ keyword, schemaProp, compositeRule: true }, fits), fits);
    const taken = gen.const("taken", _`this.splice(${start})`);
    gen.if(_`${fits} && (!${best} || ${taken}.length < ${best}.length)`, () => gen.assign(best, taken));
  }
  const keep = (): void => {
    cxt.reset();
    gen.forOf("pointer", best, (pointer) => gen.code(_`this.push(${pointer})`));
  };
  cxt.result(best, keep, () => cxt.error(true));
}
