import type * as z from "zod";
import { isLongInteger, leavesOf, withChangesAt } from "../../../shared/util/json.ts";
import { describeIssues } from "../../../shared/util/validation.ts";

export type Parsed = { value: unknown; problem?: string };

type Issue = z.core.$ZodIssue;
/** Gives the value as the type that a schema expects, or nothing if it cannot be that type. */
type Convert = (value: unknown, expected: string) => bigint | number | string | undefined;

const MOST_PASSES = 4;

/** JSON has no BigInt, so an integer becomes one where the schema asks. No number in the outcome has lost a digit. */
export async function parseArguments(schema: z.ZodType, args: unknown): Promise<Parsed> {
  const parsed = await parseConverting(schema, args, toArgument);
  const long = leavesOf(args, isLongInteger).filter((digits) => !fitsNumber(digits));
  if (long.length === 0) return parsed;
  // A schema that coerces or transforms raises no issue, so only its output shows the rounding.
  const numbers = new Set(leavesOf(parsed.value, (leaf) => typeof leaf === "number"));
  const rounded = parsed.refused?.find(isLongInteger) ?? long.find((digits) => numbers.has(Number(digits)));
  if (rounded === undefined) return parsed;
  const problem = `${rounded} is past 2^53, and the tool takes a JavaScript number there, which would round it. The tool must declare z.bigint() or z.string().`;
  return { value: args, problem };
}

/** Only the verdict is used, so an integer in any form fits a schema for an integer in any other. */
export async function problemOfResult(schema: z.ZodType, returned: unknown): Promise<string | undefined> {
  return (await parseConverting(schema, returned, toStandIn)).problem;
}

function fitsNumber(digits: string): boolean {
  const number = Number(digits);
  return Number.isFinite(number) && String(number) === digits && BigInt(number) === BigInt(digits);
}

const toArgument: Convert = (value, expected) => {
  if (expected === "number") return isLongInteger(value) && fitsNumber(value) ? Number(value) : undefined;
  const isExact = Number.isSafeInteger(value) || (typeof value === "string" && /^-?(0|[1-9]\d*)$/.test(value));
  return expected === "bigint" && isExact ? BigInt(value as string | number) : undefined;
};

const toStandIn: Convert = (value, expected) => {
  if (typeof value !== "bigint" && !isLongInteger(value)) return toArgument(value, expected);
  if (expected === "number") return Math.max(Number.MIN_SAFE_INTEGER, Math.min(Number.MAX_SAFE_INTEGER, Number(value)));
  if (expected === "bigint") return BigInt(value);
  return expected === "string" && isLongInteger(String(value)) ? String(value) : undefined;
};

/** `refused` is the values that stand where the schema wants a number, and cannot be one. */
async function parseConverting(
  schema: z.ZodType,
  given: unknown,
  convert: Convert,
): Promise<Parsed & { refused?: unknown[] }> {
  let value = given;
  for (let pass = 1; ; pass++) {
    const parsed = await schema.safeParseAsync(value, { reportInput: true });
    if (parsed.success) return { value: parsed.data };
    const mismatches = mismatchesIn(parsed.error.issues, []);
    const changes = mismatches.flatMap(({ path, input, expected }) => {
      const converted = convert(input, expected);
      return converted === undefined ? [] : [{ path, change: (old: unknown) => (old === input ? converted : old) }];
    });
    if (changes.length === 0 || pass === MOST_PASSES) {
      const refused = mismatches.filter(({ expected }) => expected === "number").map(({ input }) => input);
      return { value: given, problem: describeIssues(parsed.error), refused };
    }
    value = withChangesAt(value, changes);
  }
}

function mismatchesIn(issues: Issue[], base: string[]): { path: string[]; input: unknown; expected: string }[] {
  return issues.flatMap((issue) => {
    const path = [...base, ...issue.path.map(String)];
    if (issue.code === "invalid_union") return mismatchesIn(issue.errors.flat(), path);
    return issue.code === "invalid_type" ? [{ path, input: issue.input, expected: issue.expected }] : [];
  });
}
