import { runInNewContext } from "node:vm";
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { LRUCache } from "lru-cache";
import { ErrandError, messageOf } from "../util/errors.ts";
import { isLongInteger, type JsonObject, leavesOf, withChangesAt } from "../util/json.ts";
import { markInteger } from "../util/json-wire.ts";
import { admittingDigits, withDigitKeywords } from "./integers.ts";
import { keysOfPointer, mapSchema, mapValues } from "./walk.ts";

/** Says what is wrong with a value, or nothing when it fits. */
export type SchemaCheck = (value: unknown) => string | undefined;

/** `numbers` points at each string of digits that fits only as a number. */
type Judge = (value: unknown) => { problem?: string; numbers: string[] };

const LIMIT_KEYWORD = /^(m(in|ax)(imum|Length|Items|Properties|Contains)|exclusiveM(in|ax)imum|multipleOf)$/;
const MAX_PROBLEMS = 8;
const PATTERN_MS = 1000;
const judges = new LRUCache<string, Judge>({ max: 500, memoMethod: newJudge });

// Schemas come from MCP servers and from models, with vendor keywords and any draft.
const LENIENT: Options = {
  strict: false,
  meta: false,
  validateSchema: false,
  validateFormats: false,
  logger: false,
  allErrors: true,
  ownProperties: true,
  multipleOfPrecision: 9,
  passContext: true,
  code: { regExp: Object.assign(patternOf, { code: "patternOf" }) },
};

/** `\p{L}` needs the Unicode flag, and `\_` is an error under it. */
function patternOf(source: string): RegExp {
  try {
    return new RegExp(source, "u");
  } catch {
    return new RegExp(source);
  }
}

/** The digits of an integer past 2^53 fit "integer" and "number", as well as "string". */
export function compileSchema(schema: JsonObject): SchemaCheck {
  const judge = judges.memo(JSON.stringify(schema));
  return (value) => judge(value).problem;
}

/** A copy of a value for `bareIntegers`, with each long integer marked where the schema asks for a number. */
export function markIntegers<T>(schema: JsonObject | undefined, value: T): T {
  if (!schema || !holdsLongInteger(value)) return value;
  const change = (old: unknown): unknown => (isLongInteger(old) ? markInteger(old) : old);
  const { numbers } = judges.memo(JSON.stringify(schema))(value);
  return withChangesAt(
    value,
    numbers.map((pointer) => ({ path: keysOfPointer(pointer), change })),
  ) as T;
}

function holdsLongInteger(value: unknown): boolean {
  return leavesOf(value, isLongInteger).length > 0;
}

function newJudge(text: string): Judge {
  const schema: JsonObject = JSON.parse(text);
  const hasPatterns = /"pattern(Properties)?":/.test(text);
  const plain = compile(schema, false);
  let withDigits: ValidateFunction | undefined;
  const run = (validate: ValidateFunction, value: unknown): ReturnType<Judge> => {
    const numbers: string[] = [];
    const fits = (): boolean => validate.call(numbers, value);
    return (hasPatterns ? withinTime(fits) : fits()) ? { numbers } : { problem: problemsOf(validate), numbers: [] };
  };
  return (value) => {
    const verdict = run(plain, value);
    if (!verdict.problem || !holdsLongInteger(value)) return verdict;
    withDigits ??= compile(admittingDigits(schema), true);
    return run(withDigits, value);
  };
}

/** `$async` is dropped because it makes Ajv return a promise, which would pass every value. */
function compile({ $async: _, ...given }: JsonObject, takesDigits: boolean): ValidateFunction {
  const schema = mapSchema(given, withNumericLimits);
  const drafts = /draft-0\d/.test(String(schema.$schema)) ? [Ajv] : [Ajv2020, Ajv];
  let failure: unknown;
  for (const Draft of drafts) {
    try {
      // An instance for each schema, as two schemas may share an `$id`. Draft 4's `id` is only a label.
      const ajv = new Draft(LENIENT).removeKeyword("id");
      return (takesDigits ? withDigitKeywords(ajv) : ajv).compile(schema);
    } catch (error) {
      failure ??= error;
    }
  }
  throw new ErrandError("bad_schema", `The JSON Schema is not valid: ${messageOf(failure)}`);
}

/** A schema is JSON too, so a limit such as the largest 64-bit integer arrives as digits. */
function withNumericLimits(part: JsonObject): JsonObject {
  return mapValues(part, (rule, keyword) => (LIMIT_KEYWORD.test(keyword) && isLongInteger(rule) ? Number(rule) : rule));
}

/** A pattern from a caller or a model can backtrack for ever, and only a script's time-out can stop one. */
function withinTime(run: () => boolean): boolean {
  try {
    return runInNewContext("run()", { run }, { timeout: PATTERN_MS });
  } catch (cause) {
    if ((cause as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw cause;
    throw new ErrandError("bad_schema", `A pattern in the JSON Schema took over ${PATTERN_MS} ms to match.`);
  }
}

function problemsOf(validate: ValidateFunction): string {
  const errors = validate.errors ?? [];
  validate.errors = null;
  const shown = new Set(errors.slice(0, MAX_PROBLEMS).map(describeProblem));
  if (errors.length > MAX_PROBLEMS) shown.add(`and ${errors.length - MAX_PROBLEMS} more`);
  return [...shown].join("; ");
}

function describeProblem({ instancePath, keyword, params, message }: ErrorObject): string {
  const keys = keysOfPointer(instancePath);
  const extra = params.additionalProperty ?? params.unevaluatedProperty;
  if (keyword === "required") return `${pathOf([...keys, params.missingProperty])}: is required`;
  if (extra !== undefined) return `${pathOf([...keys, extra])}: is not a known field`;
  if (keyword === "enum")
    return `${pathOf(keys)}: must be one of ${JSON.stringify(params.allowedValues).slice(0, 400)}`;
  if (keyword === "const") return `${pathOf(keys)}: must be ${JSON.stringify(params.allowedValue)}`;
  return `${pathOf(keys)}: ${message}`;
}

function pathOf(keys: string[]): string {
  const path = keys.map((key) => (/^\d+$/.test(key) ? `[${key}]` : `.${key.slice(0, 100)}`)).join("");
  return path.replace(/^\./, "") || "the value";
}
